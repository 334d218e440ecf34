"""How many ranks can I trust? Estimates by depth, Hausman contrasts, scales and ability shares."""

from math import ceil

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import SubFigure
from matplotlib.ticker import MaxNLocator

from rankstudy.analysis.depths import contrast_level
from rankstudy.analysis.diagnose import LCROL, MIXED_LCROL, Diagnosis
from rankstudy.report import style
from rankstudy.report.chart import Chart
from rankstudy.report.figures.panels import LINE, NUMBER_WIDTH, text_width
from rankstudy.report.text import both_ends
from rankstudy.settings.parameter_names import SHARE_NAME

COLUMNS = 4
MAX_COEFFICIENTS = 16
SMALLEST_P = 1e-6
TITLE_SIZE = 7.5

CAPTION = (
    "Above: the ROL's estimates and 95% intervals when answers are cut to each depth; they stay "
    "level if all ranks follow one model. Below: the Hausman contrast of each depth with the one "
    "before (dashed: 5% over all contrasts); the scale of utility at each rank, which falls below "
    "1 as ranks get noisier; and the share of people who rank at least so many by preference."
)


def depth_plots(result: Diagnosis) -> list[Chart]:
    """One chart, or none if the answers have a single rank or no depth could be fitted."""
    estimates = result.by_depth.dropna(subset="estimate")
    if result.contrasts.empty or estimates.empty:
        return []
    names = _most_drifting(estimates)
    caption = CAPTION
    if len(names) < estimates["parameter"].nunique():
        caption += f" The {len(names)} coefficients that drift most are shown."
    with style.styled():
        titles = _titles(names)
        is_broken = any("\n" in title for title, _ in titles.values())
        height = (1.05 + LINE * is_broken) * ceil(len(names) / COLUMNS) + 0.4
        figure = style.new_figure(height + 2)
        grid = figure.add_gridspec(2, 1, height_ratios=[height, 2])
        above, below = map(figure.add_subfigure, (grid[0], grid[1]))
        _by_depth(above, estimates, titles)
        contrasts, scales, shares = below.subplots(1, 3)
        _contrasts(contrasts, result.contrasts)
        _scales(scales, result.scales)
        _shares(shares, result.coefficients)
        deepest = int(result.contrasts["depth"].max())
        for axes in figure.axes:
            axes.set_xlim(0.6, deepest + 0.4)
            axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
        return [style.render(figure, "ranks-to-trust", caption)]


def _most_drifting(estimates: pd.DataFrame) -> list[str]:
    by_name = estimates.groupby("parameter", sort=False)
    drift = (by_name["estimate"].max() - by_name["estimate"].min()) / by_name["se"].max()
    return [name for name in drift.index if name in drift.nlargest(MAX_COEFFICIENTS).index]


def _titles(names: list[str]) -> dict[str, tuple[str, float]]:
    """Each name's text and font size. The layout makes no room for a title wider than its panel."""
    room = style.WIDTH / min(len(names), COLUMNS) - NUMBER_WIDTH
    titles = {}
    for name in names:
        lines = [both_ends(name)]
        if text_width(lines[0], TITLE_SIZE) > room:
            term, bracket, rest = name.partition("[")
            lines = [both_ends(part, 26) for part in (term, bracket + rest) if part]
        widest = max(text_width(line, TITLE_SIZE) for line in lines)
        titles[name] = "\n".join(lines), TITLE_SIZE * room / max(widest, room)
    return titles


def _by_depth(
    part: SubFigure, estimates: pd.DataFrame, titles: dict[str, tuple[str, float]]
) -> None:
    columns = min(len(titles), COLUMNS)
    for index, (name, (title, size)) in enumerate(titles.items()):
        axes = part.add_subplot(ceil(len(titles) / columns), columns, index + 1)
        own = estimates[estimates["parameter"] == name]
        _band(axes, own["depth"], own)
        axes.set_title(title, fontsize=size)
        axes.locator_params(axis="y", nbins=4)
    part.supxlabel("Ranks used")


def _band(axes: Axes, x: pd.Series, rows: pd.DataFrame) -> None:
    look = style.series_style(0)
    axes.vlines(x, rows["lower"], rows["upper"], look["color"], lw=0.8)
    axes.plot(x, rows["estimate"], **look)


def _contrasts(axes: Axes, contrasts: pd.DataFrame) -> None:
    tested = contrasts.dropna()
    look = style.series_style(0)
    look["linestyle"] = "none"
    axes.plot(tested["depth"], tested["p_value"].clip(lower=SMALLEST_P), clip_on=False, **look)
    axes.axhline(contrast_level(contrasts), color=style.GUIDE, lw=0.7, linestyle="--")
    axes.set(yscale="log", ylim=(SMALLEST_P / 2, 1.5), title="Hausman p-value", xlabel="Rank added")
    axes.set_yticks([1, 1e-2, 1e-4, SMALLEST_P], ["1", "0.01", "0.0001", "≤10⁻⁶"])
    axes.minorticks_off()


def _scales(axes: Axes, scales: pd.DataFrame) -> None:
    axes.set(title="Hausman–Ruud scale", xlabel="Rank")
    if scales.empty:
        axes.text(0.5, 0.5, "no estimates", ha="center", transform=axes.transAxes)
        return
    rows = pd.concat([pd.DataFrame({"estimate": [1.0]}), scales])
    _band(axes, pd.Series(range(1, len(rows) + 1)), rows)
    axes.axhline(1, color=style.GUIDE, lw=0.7, linestyle="--")
    axes.set_ylim(bottom=min(0, axes.get_ylim()[0]))


def _shares(axes: Axes, coefficients: pd.DataFrame) -> None:
    axes.set(title="Share not yet guessing", xlabel="Rank", ylim=(0, 1.04))
    shares = coefficients[coefficients["parameter"].str.fullmatch(SHARE_NAME.pattern)].dropna(
        subset="estimate"
    )
    for index, label in enumerate((LCROL, MIXED_LCROL), start=1):
        if len(own := shares.loc[shares["model"] == label, "estimate"].to_numpy()):
            able = 1 - np.cumsum(own)[:-1]
            axes.plot(range(1, len(own)), able, label=label, **style.series_style(index))
    if axes.lines:
        axes.legend(loc="lower left", fontsize=7)

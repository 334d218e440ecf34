"""Estimates with their 95% intervals, all models together."""

from math import ceil

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from rankstudy.analysis.estimates import Fits, bounded_names
from rankstudy.report import style
from rankstudy.report.analysis.tables import parameter_order
from rankstudy.report.chart import Chart
from rankstudy.report.text import plain
from rankstudy.study.scores import Z95

MAX_PARAMETERS = 60
MAX_MODELS = 9
MAX_PANELS = 12
LONGEST_LABEL = 30
INCHES_PER_MARK = 0.07
INCHES_PER_PANEL = 0.4


def coefficient_plots(fits: Fits) -> list[Chart]:
    """One chart, or none if nothing was estimated."""
    successful = {label: fit for label, fit in fits.items() if fit.status.succeeded}
    shown = dict(list(successful.items())[:MAX_MODELS])
    names = parameter_order(shown)
    if not names:
        return []
    caption = "Estimates with 95% intervals."
    if len(names) > MAX_PARAMETERS or len(shown) < len(successful):
        caption += f" At most the first {MAX_PARAMETERS} parameters and {MAX_MODELS} models show."
    with style.styled():
        figure = _figure(shown, _columns(_panels(names[:MAX_PARAMETERS], shown)))
        return [style.render(figure, "coefficients", caption)]


def shortened(label: str) -> str:
    text, half = plain(label), LONGEST_LABEL // 2
    return text if len(text) <= LONGEST_LABEL else f"{text[:half]}…{text[1 - half :]}"


def _panels(names: list[str], fits: Fits) -> list[list[str]]:
    """A term's coefficients share an axis, as they share a unit. So do terms of like size."""
    bounded = set().union(*map(bounded_names, fits.values()))
    terms: dict[str, list[str]] = {}
    for name in names:
        inner = name.removeprefix("sd(").removesuffix(")") if name.startswith("sd(") else name
        is_share = name in bounded and inner == name
        terms.setdefault("" if is_share else inner.partition("[")[0], []).append(name)
    if len(terms) <= MAX_PANELS:
        return list(terms.values())
    by_size: dict[int, list[str]] = {}
    for own in terms.values():
        by_size.setdefault(ceil(np.log10(_reach(own, fits))), []).extend(own)
    return list(by_size.values())


def _reach(names: list[str], fits: Fits) -> float:
    """How far from zero these parameters' intervals go."""
    ends = [
        (np.abs(fit.estimates) + Z95 * np.nan_to_num(fit.se))[np.isin(fit.names, names)]
        for fit in fits.values()
    ]
    return np.nanmax(np.concatenate(ends), initial=1e-12)


def _columns(panels: list[list[str]]) -> list[list[list[str]]]:
    """Two columns of about equal height, unless all fits in one small panel."""
    if len(panels) == 1:
        return [panels]
    heights = np.cumsum([len(panel) + 1 for panel in panels])
    first = int(np.abs(heights[:-1] - heights[-1] / 2).argmin()) + 1
    return [panels[:first], panels[first:]]


def _figure(fits: Fits, columns: list[list[list[str]]]) -> Figure:
    row_height = max(0.18, INCHES_PER_MARK * (len(fits) + 1))
    height = max(sum(row_height * len(p) + INCHES_PER_PANEL for p in own) for own in columns)
    figure = style.new_figure(height + 0.25 + 0.18 * ceil(len(fits) / 3))
    grid = figure.add_gridspec(1, len(columns))
    for position, panels in enumerate(columns):
        cells = grid[position].subgridspec(len(panels), 1, height_ratios=list(map(len, panels)))
        for index, names in enumerate(panels):
            _draw(figure.add_subplot(cells[index]), names, fits)
    handles = [Line2D([], [], **_look(index)) for index in range(len(fits))]
    labels = [shortened(label) for label in fits]
    columns_of_legend = len(fits) if sum(map(len, labels)) + 8 * len(fits) < 110 else 3
    figure.legend(handles, labels, loc="outside upper center", ncols=columns_of_legend)
    return figure


def _look(index: int) -> dict[str, str]:
    return style.series_style(index) | {"linestyle": "none"}


def _draw(axes: Axes, names: list[str], fits: Fits) -> None:
    for index, fit in enumerate(fits.values()):
        rows = [row for row, name in enumerate(names) if name in fit.names]
        own = [fit.names.index(names[row]) for row in rows]
        y = np.array(rows) + (index - (len(fits) - 1) / 2) / (len(fits) + 1)
        estimates, half = fit.estimates[own], Z95 * fit.se[own]
        bounded = bounded_names(fit)
        least = [0 if names[row] in bounded else -np.inf for row in rows]
        look = _look(index)
        axes.hlines(y, np.maximum(estimates - half, least), estimates + half, look["color"], lw=0.9)
        axes.plot(estimates, y, markersize=3, **look)
    for row in range(1, len(names), 2):
        axes.axhspan(row - 0.5, row + 0.5, color="0.95", lw=0, zorder=0)
    axes.axvline(0, color=style.GUIDE, lw=0.6, zorder=1)
    axes.set_yticks(range(len(names)), [shortened(name) for name in names])
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.locator_params(axis="x", nbins=5)
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)

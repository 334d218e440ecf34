"""Figures of a single cell: lollipop plots, zip plots and distributions of estimates."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from rankstudy.data import Floats
from rankstudy.report.cell import CellFits
from rankstudy.report.chart import Chart
from rankstudy.report.figures.cube import MAX_PANELS, models_of, parameters_of, thinning_note
from rankstudy.report.figures.drawing import GUIDE_LINE, Drawing
from rankstudy.report.figures.panels import NothingToDraw, PanelLayout, Panels, Scale
from rankstudy.report.performance import evenly
from rankstudy.report.style import COLOURS
from rankstudy.study.ratios import Z95

ROW_HEIGHT = 0.19  # inches
MAX_ROWS = 30
ZIP_INTERVALS = 200  # more would be thinner than a printed line
COVERS, MISSES = COLOURS[5], COLOURS[3]


def lollipop(drawing: Drawing) -> Chart:
    performance, measure = drawing.performance, drawing.settings.shown
    cell, _, at = _chosen_cell(drawing)
    wanted = parameters_of(performance, drawing.settings)
    rows = performance.summary.query(f"cell == {cell}").dropna(subset=measure)
    rows = rows[rows["model"].isin(models_of(performance, drawing.settings))]
    present = [name for name in wanted if name in set(rows["parameter"])]
    names = evenly(present, MAX_ROWS)[::-1]
    rows = rows[rows["parameter"].isin(names)]
    by_model, thinning = _thinned(list(rows.groupby("model", sort=False)))
    if not by_model:
        raise NothingToDraw
    scale = Scale([drawing.label(name) for name in names])
    height = ROW_HEIGHT * (len(names) + 1)
    layout = PanelLayout(drawing.measure_title, "", 5, height=height, left=scale.label_width)
    panels = Panels([drawing.label(model) for model, _ in by_model], layout)
    origin, margins = drawing.ideal or 0, Z95 * rows[f"{measure}_mcse"].fillna(0)
    span = [(origin, 0), *((x, 0) for x in (*rows[measure] - margins, *rows[measure] + margins))]
    for axes, (model, frame) in zip(panels, by_model, strict=True):
        look: dict[str, Any] = drawing.look(model) | {"linestyle": "none"}
        y, value = [*map(names.index, frame["parameter"])], frame[measure]
        margin = margins[frame.index]
        axes.axvline(origin, **GUIDE_LINE)
        axes.hlines(y, origin, value, color=look["color"], linewidth=0.9)
        axes.plot([*value - margin, *value + margin], y * 2, "|", color="black", mew=0.6, ms=5)
        axes.plot(value, y, **look)
        axes.update_datalim(span)
        _name_rows(axes, scale, panels)
    caption = f"{drawing.measure_title} of each parameter. Ticks mark 95% Monte Carlo intervals."
    if len(names) < len(present):
        caption += f" Shows {len(names)} of {len(present):,} parameters."
    return drawing.finish(panels, caption + thinning, at)


def distributions(drawing: Drawing) -> Chart:
    _, fits, at = _chosen_cell(drawing)
    models = evenly(models_of(drawing.performance, drawing.settings), MAX_ROWS)[::-1]
    estimates = {
        name: found
        for name in parameters_of(drawing.performance, drawing.settings)
        if (found := {m: e for m in models if len((e := _estimates(fits, m, name))[0])})
    }
    names, thinning = _thinned(list(estimates))
    scale = Scale([drawing.label(model) for model in models])
    height = ROW_HEIGHT * (len(models) + 0.5)
    layout = PanelLayout("Estimate", height=height, left=scale.label_width, same_x=False)
    panels = Panels([*map(drawing.label, names)], layout)
    for axes, name in zip(panels, names, strict=True):
        for model, (estimate, _, _) in estimates[name].items():
            _violin(axes, models.index(model), estimate, drawing.look(model)["color"])
        for true in sorted({true for *_, true in estimates[name].values() if np.isfinite(true)}):
            axes.axvline(true, **GUIDE_LINE)
        _name_rows(axes, scale, panels)
    caption = (
        "The central 99% of each model's estimates. Black bars span the quartiles, with a dot at "
        "the median; dashed lines are true values."
    )
    return drawing.finish(panels, caption + thinning, at)


def _violin(axes: Axes, row: int, values: Floats, colour: str) -> None:
    low, lower, median, upper, high = np.percentile(values, [0.5, 25, 50, 75, 99.5])
    if len(values) >= 20 and high - low > 1e-9 * abs(high):
        counts, _ = np.histogram(values, 60, (low, high))
        # A histogram smoothed by a normal kernel: the cost of an exact density grows with n.
        width = np.clip(12 * len(values) ** -0.2, 1, 8)
        density = np.convolve(counts, np.exp(-0.5 * (np.arange(-24, 25) / width) ** 2), "same")
        half, x = 0.43 * density / density.max(), np.linspace(low, high, len(density))
        axes.fill(np.r_[x, x[::-1]], row + np.r_[half, -half[::-1]], color=colour, alpha=0.7, lw=0)
    else:
        axes.plot([low, high], [row, row], color=colour)
    bar: dict[str, Any] = {"color": "black", "mfc": "white", "ms": 2.6, "mew": 0.5}
    axes.plot([lower, median, upper], [row] * 3, marker="o", markevery=[1], **bar)


def zip_plot(drawing: Drawing) -> Chart:
    _, fits, at = _chosen_cell(drawing)
    models = models_of(drawing.performance, drawing.settings)
    intervals = {}
    for name in parameters_of(drawing.performance, drawing.settings):
        for model in models:
            estimate, se, true = _estimates(fits, model, name)
            if (usable := np.isfinite(se + true)).any():
                intervals[name, model] = estimate[usable], fits.z * se[usable], true
    if intervals and not drawing.settings.parameters:
        last, _ = list(intervals)[-1]
        intervals = {key: value for key, value in intervals.items() if key[0] == last}
    keys, thinning = _thinned(list(intervals))
    names = list(dict.fromkeys(name for name, _ in keys))
    level = drawing.performance.settings.level
    subject = f" for {drawing.label(names[0])}" if len(names) == 1 else ""
    titles = [
        drawing.title({"model": model} | ({} if subject else {"parameter": name}))
        + f"\n{_coverage(*intervals[name, model]):.1%} cover"
        for name, model in keys
    ]
    layout = PanelLayout(
        f"{100 * level:g}% interval{subject}",
        "Centile of |error| / SE",
        most_columns=min(len(models), 5),
        height=1.7,
        widest=3,
        left=0.3,
        same_x=bool(subject),
    )
    key = [
        (Patch(color=COVERS), "Covers"),
        (Patch(color=MISSES), "Misses"),
        (Line2D([], [], **GUIDE_LINE), "Nominal coverage"),
    ]
    panels = Panels(titles, layout, key)
    spans = [_zip(axes, *intervals[k], level) for axes, k in zip(panels, keys, strict=True)]
    for axes, (name, _) in zip(panels, keys, strict=True):
        same = [span for span, (other, _) in zip(spans, keys, strict=True) if other == name]
        low, high = np.min(same), np.max(same)
        axes.set_xlim(np.array([low, high]) + np.array([-1, 1]) * (0.04 * (high - low) or 1))
        panels.space_ticks(axes)
        axes.set(ylim=(0, 100), yticks=[0, 25, 50, 75, 100])
    caption = (
        f"Intervals{subject}, sorted by how far the estimate lies from the true value (the solid "
        f"line) in standard errors. At most {ZIP_INTERVALS} are drawn, at even centiles."
    )
    return drawing.finish(panels, caption + thinning, at)


def _coverage(estimate: Floats, margin: Floats, true: float) -> float:
    return float(np.mean(np.abs(estimate - true) <= margin))


def _zip(axes: Axes, estimate: Floats, margin: Floats, true: float, level: float) -> list[float]:
    """Draw the intervals, and return the range that they span."""
    distance = np.abs(estimate - true) / np.maximum(margin, 1e-300)
    count = min(len(distance), ZIP_INTERVALS)
    shown = np.argsort(distance)[((np.arange(count) + 0.5) * len(distance) / count).astype(int)]
    low, high = (estimate - margin)[shown], (estimate + margin)[shown]
    edges, covering = np.linspace(0, 100, count + 1), int((distance[shown] <= 1).sum())
    for colour, start, stop in ((COVERS, 0, covering), (MISSES, covering, count)):
        y = np.repeat(edges[start : stop + 1], 2)[1:-1]
        left, right = np.repeat(low[start:stop], 2), np.repeat(high[start:stop], 2)
        axes.fill_betweenx(y, left, right, color=colour, linewidth=0)
    axes.axvline(true, color="black", linewidth=0.7)
    axes.axhline(100 * level, **GUIDE_LINE)
    return [min(low.min(), true), max(high.max(), true)]


def _thinned(panels: list[Any]) -> tuple[list[Any], str]:
    return evenly(panels, MAX_PANELS), thinning_note(MAX_PANELS, len(panels))


def _name_rows(axes: Axes, scale: Scale, panels: Panels) -> None:
    if panels.axes.index(axes) % panels.columns:
        axes.set_yticks([])  # ticks are the slowest thing to draw
    else:
        scale.mark(axes.yaxis)
    axes.set_ylim(-0.6, len(scale.values) - 0.4)
    axes.autoscale_view(scaley=False)
    panels.space_ticks(axes)


def _chosen_cell(drawing: Drawing) -> tuple[int, CellFits, Mapping[str, Any]]:
    """The last cell with results that has the values asked for, and its grid values."""
    performance = drawing.performance
    matches = [
        cell for cell in performance.cells_at(drawing.settings.at) if cell in performance.kept
    ]
    if not matches:
        raise NothingToDraw
    return matches[-1], performance.kept[matches[-1]], performance.cells[matches[-1]]


def _estimates(fits: CellFits, model: str, parameter: str) -> tuple[Floats, Floats, float]:
    """The estimates of successful fits, their standard errors, and the true value."""
    if parameter not in fits.models[model].parameters:
        return np.empty(0), np.empty(0), np.nan
    found = fits.models[model].of([parameter])
    present = ~np.isnan(found.estimate)
    return found.estimate[present], found.se[present], float(found.true[0])

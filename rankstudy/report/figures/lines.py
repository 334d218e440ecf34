"""A measure as lines: against one grid variable, or through every cell in nested loops."""

from collections.abc import Sequence
from math import prod
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.transforms import blended_transform_factory

from rankstudy.data import Floats
from rankstudy.report.chart import Chart
from rankstudy.report.figures.cube import (
    Facet,
    columns_for,
    free_variables,
    groups_of,
    measure_cube,
)
from rankstudy.report.figures.drawing import GUIDE_LINE, Drawing
from rankstudy.report.figures.panels import PanelLayout, Panels, Scale, few_ticks
from rankstudy.report.style import COLOURS, GUIDE, series_style
from rankstudy.report.text import shortened
from rankstudy.study.ratios import Z95

FROM_0_TO_1 = ("rejection", "aic_selected", "bic_selected")
LOOP_HEIGHT = 0.3  # inches for each variable's staircase


def lines(drawing: Drawing) -> Chart:
    performance, measure = drawing.performance, drawing.settings.shown
    cube = measure_cube(performance, drawing.settings)
    x, *others = free_variables(performance, drawing.settings)
    # A lone model leaves the colours free for a second variable.
    by_variable = len(cube.levels["model"]) == 1 and others
    series = others[-1] if by_variable and len(cube.levels[others[-1]]) <= len(COLOURS) else "model"
    cube, thinning = cube.thinned(series, x)
    facets = cube.facets(series, x)
    looks, labels = _series(drawing, series, cube.levels[series])
    scale, drawn = Scale(cube.levels[x], even=len(cube.levels[x]) < 3), _drawn(facets)
    if not scale.is_numeric:  # a line would suggest results between words, or between on and off
        looks = [look | {"linestyle": "none"} for look in looks]
    key = [(Line2D([], [], **looks[index]), labels[index]) for index in drawn]
    shows_truth = measure == "mean" and any(np.isfinite(facet.true).any() for facet in facets)
    if shows_truth:
        key.append((Line2D([], [], **GUIDE_LINE), "True value"))
    same_y = measure in FROM_0_TO_1 or len(cube.levels.get("parameter", ())) < 2
    layout = PanelLayout(
        drawing.label(x),
        drawing.measure_title,
        most_columns=columns_for(facets),
        aspect=0.66 if len(facets) in (1, 2, 4) else 0.85,
        widest=5,
        below=scale.label_height,
        same_y=same_y,
        groups=groups_of(facets),
    )
    titles = [{k: v for k, v in facet.fixed.items() if k != "model"} for facet in facets]
    panels = Panels([*map(drawing.title, titles)], layout, key)
    for axes, facet in zip(panels, facets, strict=True):
        scale.mark(axes.xaxis, panels.ticks)
        axes.yaxis.set_major_locator(few_ticks(6 if len(facets) < 3 else 4))
        for position, index in enumerate(drawn):
            shift = 0.6 * ((position + 0.5) / len(drawn) - 0.5)
            _line(axes, scale, facet.value[index], Z95 * facet.mcse[index], looks[index], shift)
        if shows_truth:
            for true in np.unique(facet.true, axis=0):
                _truth(axes, scale, true)
        if drawing.ideal is not None:
            axes.axhline(drawing.ideal, zorder=1, **GUIDE_LINE)
    _same_limits(panels.axes, "x")
    if same_y:
        _same_limits(panels.axes, "y", (-0.03, 1.03) if measure in FROM_0_TO_1 else None)
    marks = "bands" if scale.is_numeric else "bars"
    caption = f"{drawing.measure_title} against {drawing.label(x)}"
    return drawing.finish(panels, f"{caption}, with 95% Monte Carlo {marks}.{thinning}")


def _series(drawing: Drawing, name: str, levels: Sequence[Any]) -> tuple[list[dict], list[str]]:
    if name == "model":
        return [*map(drawing.look, levels)], [*map(drawing.label, levels)]
    labels = [drawing.performance.describe({name: level}) for level in levels]
    return [*map(series_style, range(len(levels)))], labels


def _drawn(facets: Sequence[Facet]) -> list[int]:
    """The series that have a value in some panel."""
    return sorted({int(i) for facet in facets for i in np.isfinite(facet.value).nonzero()[0]})


def _line(
    axes: Axes, scale: Scale, value: Floats, margin: Floats, look: dict[str, Any], shift: float
) -> None:
    if np.isnan(value).all():
        return
    x, low, high = scale.positions, value - margin, value + margin
    if scale.is_numeric:
        axes.fill_between(x, low, high, color=look["color"], alpha=0.2, linewidth=0)
        axes.plot(x, value, markersize=3.2 if len(x) < 30 else 1.5, **look)
    else:
        axes.vlines(x + shift, low, high, color=look["color"], linewidth=1)
        axes.plot(x + shift, value, **look)
        axes.set_xlim(-0.5, len(x) - 0.5)


def _truth(axes: Axes, scale: Scale, true: Floats) -> None:
    if scale.is_numeric:
        axes.plot(scale.positions, true, zorder=1, **GUIDE_LINE)
    else:
        axes.hlines(true, scale.positions - 0.4, scale.positions + 0.4, zorder=1, **GUIDE_LINE)


def _same_limits(panels: Sequence[Axes], axis: str, limits: Sequence[float] | None = None) -> None:
    own = [getattr(axes, f"get_{axis}lim")() for axes in panels]
    for axes in panels:
        axes.set(**{f"{axis}lim": limits or (np.min(own), np.max(own))})


def nested_loop(drawing: Drawing) -> Chart:
    performance = drawing.performance
    cube = measure_cube(performance, drawing.settings)
    variables = free_variables(performance, drawing.settings)[::-1]  # `x` is the innermost loop
    cube, thinning = cube.thinned("model", *variables, most=3)
    facets = cube.facets("model", *variables)
    models, shape = cube.levels["model"], [len(cube.levels[name]) for name in variables]
    loops = LOOP_HEIGHT * len(variables)
    layout = PanelLayout("", drawing.measure_title, 1, height=2.4 + loops, widest=6, below=0)
    key = [drawing.key_entry(models[index], marker="") for index in _drawn(facets)]
    panels = Panels([drawing.title(facet.fixed) for facet in facets], layout, key)
    for axes, facet in zip(panels, facets, strict=True):
        values = facet.value.reshape(len(models), prod(shape))
        present = np.isfinite(values).any(axis=0)
        for model, value in zip(models, values[:, present], strict=True):
            thin = {"marker": "", "linewidth": 0.9 if len(value) < 100 else 0.6}
            _steps(axes, value, **drawing.look(model) | thin)
        if drawing.ideal is not None:
            axes.axhline(drawing.ideal, zorder=1, **GUIDE_LINE)
        names = [_loop_name(drawing.label(name), cube.levels[name]) for name in variables]
        positions = np.indices(shape).reshape(len(shape), -1)[:, present]
        _staircases(axes, names, positions / (np.array(shape)[:, None] - 1), loops / (2.4 + loops))
    caption = (
        f"{drawing.measure_title} in every cell, in nested loops. "
        "The grey steps show each variable's value."
    )
    return drawing.finish(panels, caption + thinning)


def _steps(axes: Axes, values: Floats, **look: Any) -> None:
    edges = np.repeat(np.arange(len(values) + 1), 2)[1:-1]
    axes.plot(edges, np.repeat(values, 2), **look)


def _loop_name(name: str, values: Sequence[Any]) -> str:
    listed = values if len(values) <= 6 else [*values[:3], "…", values[-1]]
    return shortened(f"{name}: {', '.join(map(str, listed))}", 110)


def _staircases(axes: Axes, names: Sequence[str], levels: Floats, share: float) -> None:
    """Draw each variable's level, from 0 to 1, in the lowest `share` of the axes."""
    low, high = axes.get_ylim()
    ticks = few_ticks(6).tick_values(low, high)
    axes.set_yticks([tick for tick in ticks if low <= tick <= high])
    axes.set(xticks=[], xlim=(0, levels.shape[1]), ylim=(high - (high - low) / (1 - share), high))
    axes.spines["left"].set_bounds(low, high)
    axes.spines["bottom"].set_visible(False)
    strip, place = share / len(names), blended_transform_factory(axes.transData, axes.transAxes)
    for index, (name, level) in enumerate(zip(names, levels, strict=True)):
        floor = share - (index + 1) * strip + 0.005
        _steps(axes, floor + 0.36 * strip * level, color=GUIDE, linewidth=0.6, transform=place)
        axes.text(0, floor + 0.5 * strip, name, size=7, color=GUIDE, transform=place)

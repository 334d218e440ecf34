"""A measure over two grid variables: contours per model, differences, and the best model."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import BoundaryNorm, ListedColormap, to_rgb
from matplotlib.lines import Line2D

from rankstudy.data import Flags, Floats, Ints
from rankstudy.report.chart import Chart
from rankstudy.report.figures.cube import (
    Cube,
    Facet,
    columns_for,
    difference_cube,
    free_variables,
    groups_of,
    measure_cube,
)
from rankstudy.report.figures.drawing import Drawing
from rankstudy.report.figures.panels import (
    Key,
    NothingToDraw,
    PanelLayout,
    Panels,
    Scale,
    few_ticks,
)
from rankstudy.report.style import DIVERGING, SEQUENTIAL
from rankstudy.settings.report import LOWER_IS_BETTER
from rankstudy.study.ratios import Z95

RING: dict[str, Any] = {"linestyle": "none", "marker": "o", "mfc": "white", "mec": "black"}


class Map:
    """The panels and the two axes that all maps have."""

    def __init__(self, drawing: Drawing, cube: Cube, *more: str, tiles: bool = False) -> None:
        self.drawing = drawing
        self.x_name, self.y_name, *_ = free_variables(drawing.performance, drawing.settings)
        x, y = cube.levels[self.x_name], cube.levels[self.y_name]
        # Contours interpolate, which needs numbers, and more than two of them.
        self.tiles = tiles or not all(Scale(v).is_numeric and len(v) > 2 for v in (x, y))
        self.x, self.y = Scale(x, even=self.tiles), Scale(y, even=self.tiles)
        cube, self.thinning = cube.thinned(*more, self.y_name, self.x_name)
        self.facets = cube.facets(*more, self.y_name, self.x_name)
        if not self.facets:
            raise NothingToDraw

    @property
    def subject(self) -> str:
        return f"over {self.drawing.label(self.x_name)} and {self.drawing.label(self.y_name)}"

    def panels(self, titles: Sequence[str], key: Key = (), colour_bar: bool = True) -> Panels:
        layout = PanelLayout(
            self.drawing.label(self.x_name),
            self.drawing.label(self.y_name),
            most_columns=columns_for(self.facets),
            aspect=np.clip(len(self.y.values) / len(self.x.values), 0.5, 1.2) if self.tiles else 1,
            widest=3.6 if len(titles) == 1 and len(self.x.values) > 4 else 2.4,
            left=max(self.y.label_width, 0.3),
            below=self.x.label_height,
            colour_bar=colour_bar,
            groups=groups_of(self.facets),
        )
        panels = Panels(titles, layout, key)
        for axes in panels:
            self.x.mark(axes.xaxis, panels.ticks)
            self.y.mark(axes.yaxis, panels.ticks)
            margin = np.array([-0.5, 0.5]) * self.tiles
            axes.set_xlim(self.x.positions[[0, -1]] + margin)
            axes.set_ylim(self.y.positions[[0, -1]] + margin)
        return panels

    def fill(self, panels: Panels, levels: Floats, colours: Floats, label: str) -> None:
        """Colour every panel on one scale. `colours` has one more at each end, for outliers."""
        palette = ListedColormap(colours[1:-1]).with_extremes(under=colours[0], over=colours[-1])
        norm = BoundaryNorm(levels, palette.N)
        for axes, facet in zip(panels, self.facets, strict=True):
            grid = self.x.positions, self.y.positions, np.ma.masked_invalid(facet.value)
            if self.tiles:
                axes.pcolormesh(*grid, cmap=palette, norm=norm, edgecolor="white", linewidth=0.5)
                continue
            # Missing cells are masked. Masking only their corner gives a clean diagonal edge.
            bands = axes.contourf(*grid, levels, colors=colours, extend="both", corner_mask=True)
            bands.set(edgecolor=(0, 0, 0, 0.35), linewidth=0.25, antialiased=True)
            if (alone := _outside_contours(facet.value)).any():
                shades = palette(norm(facet.value[alone]))
                axes.scatter(*self.points(alone), 16, shades, marker="s", clip_on=False)
        low, high = _range(self.facets)
        extend = ("neither", "min", "max", "both")[(low < levels[0]) + 2 * (high > levels[-1])]
        every = 1 if len(levels) <= 8 else 2 if len(levels) <= 14 else 4
        ticks = levels[(levels / (levels[1] - levels[0])).round() % every == 0]
        bar = panels.figure.colorbar(
            ScalarMappable(norm, palette), panels.bar, extend=extend, ticks=ticks
        )
        bar.minorticks_off()
        bar.set_label(label)
        bar.ax.yaxis.set_label_coords(5.2, 0.5)

    def points(self, where: Flags) -> tuple[Floats, Floats]:
        rows, columns = where.nonzero()
        return self.x.positions[columns], self.y.positions[rows]

    def mark(self, axes: Axes, where: Flags, size: float, **look: Any) -> None:
        if where.any():
            axes.plot(
                *self.points(where), markersize=size, mew=0.6, clip_on=False, zorder=3, **look
            )


def contour(drawing: Drawing) -> Chart:
    plot = Map(drawing, measure_cube(drawing.performance, drawing.settings))
    panels = plot.panels([drawing.title(facet.fixed) for facet in plot.facets])
    levels = _levels(plot.facets)
    colours = colormaps[SEQUENTIAL](np.linspace(0, 1, len(levels) + 1))
    plot.fill(panels, levels, colours, drawing.measure_title)
    caption = f"{drawing.measure_title} {plot.subject}. White areas have no result."
    return drawing.finish(panels, caption + plot.thinning)


def difference(drawing: Drawing) -> Chart:
    cube = difference_cube(drawing.performance, drawing.settings)
    versus = cube.levels["versus"][-1]
    levels_kept = {name: levels for name, levels in cube.levels.items() if name != "versus"}
    plot = Map(drawing, replace(cube, levels=levels_kept, numbers=cube.numbers[..., -1, :]))
    titles = [
        drawing.title(
            f.fixed | {"model": f"{drawing.label(f.fixed['model'])} − {drawing.label(versus)}"}
        )
        for f in plot.facets
    ]
    unclear = [np.isfinite(f.value) & ~(np.abs(f.value) > Z95 * f.mcse) for f in plot.facets]
    key = [(Line2D([], [], mew=0.6, **RING), "Within Monte Carlo error of zero")]
    panels = plot.panels(titles, key if np.any(unclear) else ())
    levels = _levels(plot.facets)
    middles = np.r_[levels[0], (levels[:-1] + levels[1:]) / 2, levels[-1]]
    # Shades start away from white, which would pass for a hole.
    size, nearest = np.abs(middles), 0 if levels[0] < 0 < levels[-1] else np.abs(levels).min()
    shades = np.sign(middles) * (0.06 + 0.42 * (size - nearest) / (size.max() - nearest))
    label = f"{drawing.measure_title}: difference"
    plot.fill(panels, levels, colormaps[DIVERGING](0.5 + shades), label)
    for axes, where in zip(panels, unclear, strict=True):
        plot.mark(axes, where, 2.8, **RING)
    caption = (
        f"{drawing.measure_title}: paired difference from {drawing.label(versus)}, {plot.subject}. "
        "White areas have no result."
    )
    return drawing.finish(panels, caption + plot.thinning)


def best(drawing: Drawing) -> Chart:
    cube = difference_cube(drawing.performance, drawing.settings)
    models = cube.levels["model"]
    plot = Map(drawing, cube, "model", "versus", tiles=True)
    sign = 1 if drawing.settings.shown in LOWER_IS_BETTER else -1
    verdicts = [leaders(sign * facet.value, facet.mcse) for facet in plot.facets]
    winners = sorted({int(index) for leader, _ in verdicts for index in leader[leader >= 0]})
    solid = {"linestyle": "none", "markersize": 6}
    key = [drawing.key_entry(models[index], **solid) for index in winners]
    key.append((Line2D([], [], markersize=6, mew=0.6, **RING), "Lead within Monte Carlo error"))
    panels = plot.panels([drawing.title(f.fixed) for f in plot.facets], key, colour_bar=False)
    tints = ListedColormap([0.6 + 0.4 * np.array(to_rgb(drawing.look(m)["color"])) for m in models])
    size = min(36 * panels.width / max(len(plot.x.values), len(plot.y.values)), 8)
    for axes, (leader, is_clear) in zip(panels, verdicts, strict=True):
        grid = plot.x.positions, plot.y.positions, np.ma.masked_less(leader, 0)
        axes.pcolormesh(*grid, cmap=tints, vmin=0, vmax=len(models), edgecolor="white", lw=0.5)
        for index in winners:
            look = drawing.look(models[index]) | {"linestyle": "none"}
            plot.mark(axes, (leader == index) & is_clear, size, **look)
            plot.mark(axes, (leader == index) & ~is_clear, size, mfc="white", mec="black", **look)
    caption = (
        f"{drawing.measure_title}: the best model {plot.subject}. A marker is hollow if the 95% "
        "Monte Carlo interval of a paired difference from some other model includes zero."
    )
    return drawing.finish(panels, caption + plot.thinning)


def leaders(excess: Floats, mcse: Floats) -> tuple[Ints, Flags]:
    """The best model (-1 if none), and whether it clearly beats each of the others.

    `excess[i, j]` is model i's loss minus model j's. Pairs may rest on different replications, so
    the best is the one that does best against its strongest rival.
    """
    against_strongest = np.fmax.reduce(excess, axis=1)
    leader = np.nan_to_num(against_strongest, nan=np.inf).argmin(axis=0)
    beats_all = ((excess < -Z95 * mcse) | np.isnan(excess)).all(axis=1)
    is_clear = np.take_along_axis(beats_all, leader[None], axis=0)[0]
    return np.where(np.isnan(against_strongest).all(axis=0), -1, leader), is_clear


def _range(facets: Sequence[Facet], percentiles: Sequence[float] = (0, 100)) -> list[float]:
    values = np.array([facet.value for facet in facets])
    return np.percentile(values[np.isfinite(values)], percentiles).tolist()


def _levels(facets: Sequence[Facet]) -> Floats:
    """Round numbers that span the values, except outliers that would flatten all the rest."""
    lowest, low, high, highest = _range(facets, (0, 5, 95, 100))
    reach = 1.5 * (high - low) or np.inf
    low, high = (
        (low if lowest < low - reach else lowest),
        (high if highest > high + reach else highest),
    )
    if np.isclose(low, high, rtol=1e-9, atol=1e-12):
        low, high = low - 0.01 * (abs(low) or 1), high + 0.01 * (abs(low) or 1)
    return np.asarray(few_ticks(20).tick_values(low, high)).round(14)


def _outside_contours(values: Floats) -> Flags:
    """The cells that are no corner of a triangle of cells with results, so no contour shows."""
    present = np.isfinite(values)
    padded = np.pad(present, 1).astype(int)
    filled = padded[:-1, :-1] + padded[1:, :-1] + padded[:-1, 1:] + padded[1:, 1:] >= 3
    return present & ~(filled[:-1, :-1] | filled[1:, :-1] | filled[:-1, 1:] | filled[1:, 1:])

"""Estimates with their 95% intervals, all models together."""

from math import ceil
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from rankstudy.analysis.estimates import Fits, bounded_names
from rankstudy.data import Floats
from rankstudy.report import style
from rankstudy.report.analysis.tables import parameter_roles
from rankstudy.report.chart import Chart
from rankstudy.report.text import both_ends
from rankstudy.settings.parameter_names import Role, term_of
from rankstudy.study.ratios import Z95

MAX_CHARTS = 4
MAX_MODELS = 9
MAX_PANELS = 8
# In inches.
MARK = 0.06
LEAST_ROW = 0.18
AXIS = 0.4
ROWS_OF_A_CHART = 14

Panel = list[str]  # the parameters that share an axis


def coefficient_plots(fits: Fits) -> list[Chart]:
    """As many charts as it takes for each to fit on a page."""
    successful = {label: fit for label, fit in fits.items() if fit.status.succeeded}
    shown = dict(list(successful.items())[:MAX_MODELS])
    names = list(parameter_roles(shown))
    if not names:
        return []
    ends = np.cumsum(_heights(names, shown))
    count = ceil(ends[-1] / ROWS_OF_A_CHART)
    breaks = np.searchsorted(ends, np.arange(1, count) * ends[-1] / count)
    pages = [part.tolist() for part in np.split(np.array(names, object), breaks)]
    caption = "Estimates with 95% intervals."
    if count > MAX_CHARTS or len(shown) < len(successful):
        caption += " The table has further models or parameters."
    with style.styled():
        figures = (
            _figure(shown, _columns(_panels(page, shown), shown)) for page in pages[:MAX_CHARTS]
        )
        return [style.render(figure, "coefficients", caption) for figure in figures]


def _heights(names: list[str], fits: Fits) -> Floats:
    """Of each parameter's row, which has a mark for each model that estimates it."""
    marks = np.sum([np.isin(names, fit.names) for fit in fits.values()], axis=0)
    return np.maximum(MARK * (marks + 1), LEAST_ROW)


def _panels(names: list[str], fits: Fits) -> list[Panel]:
    """A term's coefficients share a unit, and so an axis. Many terms are grouped by size."""
    roles = parameter_roles(fits)
    terms: dict[str | Role, Panel] = {}
    for name in names:
        has_term = roles[name] in (Role.COEFFICIENT, Role.SD)
        terms.setdefault(term_of(name) if has_term else roles[name], []).append(name)
    if len(terms) <= MAX_PANELS:
        return list(terms.values())
    by_size: dict[int, Panel] = {}
    for own in terms.values():
        by_size.setdefault(ceil(np.log10(_reach(own, fits))), []).extend(own)
    return list(by_size.values())


def _reach(names: Panel, fits: Fits) -> float:
    """How far from zero these parameters' intervals go."""
    ends = [
        (np.abs(fit.estimates) + Z95 * np.nan_to_num(fit.se))[np.isin(fit.names, names)]
        for fit in fits.values()
    ]
    return np.nanmax(np.concatenate(ends), initial=1e-12)


def _columns(panels: list[Panel], fits: Fits) -> list[list[Panel]]:
    """Two columns of about equal height. A tall panel may run on into the second."""
    names = [name for panel in panels for name in panel]
    if len(panels) == 1 and len(names) < 10:
        return [panels]
    last_rows = np.cumsum([len(panel) for panel in panels]) - 1
    heights = _heights(names, fits)
    heights[last_rows] += AXIS
    imbalance = np.abs(heights.cumsum()[:-1] - heights.sum() / 2)
    imbalance[last_rows[:-1]] -= heights.sum() / 5  # a break between panels is worth some imbalance
    left = set(names[: imbalance.argmin() + 1])
    return [
        [part for panel in panels if (part := [name for name in panel if (name in left) == side])]
        for side in (True, False)
    ]


def _figure(fits: Fits, columns: list[list[Panel]]) -> Figure:
    heights = [[_heights(panel, fits).sum() for panel in panels] for panels in columns]
    labels = [both_ends(label) for label in fits]
    per_line = len(labels) if sum(len(label) + 9 for label in labels) < 105 else 3
    legend = 0.1 + 0.18 * ceil(len(labels) / per_line)
    figure = style.new_figure(max(sum(own) + AXIS * len(own) for own in heights) + legend)
    grid = figure.add_gridspec(1, len(columns))
    for position, panels in enumerate(columns):
        cells = grid[position].subgridspec(len(panels), 1, height_ratios=heights[position])
        for index, names in enumerate(panels):
            _draw(figure.add_subplot(cells[index]), names, fits)
    handles = [Line2D([], [], **_look(index)) for index in range(len(fits))]
    figure.legend(handles, labels, loc="outside upper center", ncols=per_line, handlelength=1)
    return figure


def _look(index: int) -> dict[str, Any]:
    return style.series_style(index) | {"linestyle": "none"}


def _draw(axes: Axes, names: Panel, fits: Fits) -> None:
    edges = np.concatenate(([0], np.cumsum(_heights(names, fits))))
    middles = (edges[:-1] + edges[1:]) / 2
    present = np.array([np.isin(names, fit.names) for fit in fits.values()])
    places = middles + MARK * (present.cumsum(axis=0) - (present.sum(axis=0) + 1) / 2)
    for index, fit in enumerate(fits.values()):
        own = [fit.names.index(name) for name in names if name in fit.names]
        estimates, half, y = fit.estimates[own], Z95 * fit.se[own], places[index, present[index]]
        least = np.where(np.isin(fit.names, list(bounded_names(fit)))[own], 0, -np.inf)
        look = _look(index)
        axes.hlines(y, np.maximum(estimates - half, least), estimates + half, look["color"], lw=0.9)
        axes.plot(estimates, y, markersize=3, **look)
    for top, bottom in zip(edges[1::2], edges[2::2], strict=False):
        axes.axhspan(top, bottom, color="0.95", lw=0, zorder=0)
    axes.axvline(0, color=style.GUIDE, lw=0.6, zorder=1)
    axes.set_yticks(middles, [both_ends(name) for name in names])
    axes.set_ylim(edges[-1], 0)
    axes.locator_params(axis="x", nbins=5)
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)

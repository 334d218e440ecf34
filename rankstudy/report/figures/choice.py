"""Which figures suit a study, and drawing them."""

from collections.abc import Callable, Iterator
from typing import Any

from rankstudy.report.chart import Chart
from rankstudy.report.figures import lines, maps, one_cell
from rankstudy.report.figures.cube import free_variables, is_numeric
from rankstudy.report.figures.drawing import Drawing
from rankstudy.report.figures.panels import NothingToDraw
from rankstudy.report.page import Notice
from rankstudy.report.performance import Performance
from rankstudy.report.style import styled
from rankstudy.settings.report import FigureSettings

KINDS: dict[str, Callable[[Drawing], Chart]] = {
    "lines": lines.lines,
    "nested_loop": lines.nested_loop,
    "contour": maps.contour,
    "difference": maps.difference,
    "best": maps.best,
    "lollipop": one_cell.lollipop,
    "zip": one_cell.zip_plot,
    "distributions": one_cell.distributions,
}
MAX_PARAMETERS = 12


def draw_figures(performance: Performance) -> list[Chart | Notice]:
    """A figure that the user asked for and that has nothing to show gives a notice instead."""
    asked = performance.settings.figures
    drawn: list[Chart | Notice] = []
    with styled():
        for index, figure in enumerate(suitable_figures(performance) if asked is None else asked):
            try:
                drawn.append(KINDS[figure.kind](Drawing(performance, figure)))
            except NothingToDraw:
                if asked:
                    what = f"Figure {index + 1} ({figure.kind}, {figure.shown})"
                    drawn.append(
                        Notice(f"{what} is not drawn: no successful fit gives its values.")
                    )
    return drawn


def suitable_figures(performance: Performance) -> list[FigureSettings]:
    variables = free_variables(performance, FigureSettings(kind="lines"))
    choices = _over_grid(performance, variables) if variables else _of_one_cell(performance)
    return [FigureSettings(**choice) for choice in choices]


def _of_one_cell(performance: Performance) -> Iterator[dict[str, Any]]:
    yield from ({"kind": "lollipop"}, {"kind": "zip"})
    yield {"kind": "distributions", "parameters": _main_parameters(performance) or None}


def _over_grid(performance: Performance, variables: list[str]) -> Iterator[dict[str, Any]]:
    grid = performance.results.grid
    # The error in probabilities comes first: unlike coefficients, it compares across families.
    loss = next(filter(performance.has, ("probability_rmse", "mean_rmse")), None)
    is_surface = len(variables) > 1 and all(
        is_numeric(grid[name]) and len(grid[name]) > 3 for name in variables[:2]
    )
    kind = "contour" if is_surface and not performance.varies_design else "lines"
    if loss is None:
        yield {"kind": kind, "measure": "mean"}
        return
    yield {"kind": kind, "measure": loss}
    if len(variables) > 1 and len(ranking := _worst_first(performance, loss)) > 1:
        if kind == "contour":
            others = [model for model in performance.results.models if model in ranking[:-1]]
            yield {"kind": "difference", "measure": loss, "models": [*others, ranking[-1]]}
        yield {"kind": "best", "measure": loss}
    if len(variables) > 2:
        yield {"kind": "nested_loop", "measure": loss}
    if performance.varies_design:
        yield {"kind": "lines", "measure": "rejection"}
    elif len(variables) == 1:
        others = [name for name in performance.parameters if name not in performance.coefficients]
        if others:
            yield {"kind": "lines", "measure": "mean", "parameters": others[:MAX_PARAMETERS]}
        yield {"kind": "lines", "measure": "bias", "parameters": _main_parameters(performance)}
    if kind == "lines":
        for measure in ("bic_selected", "holdout_top_choice", "holdout_gmpca"):
            yield {"kind": kind, "measure": measure}


def _main_parameters(performance: Performance) -> list[str]:
    return list(performance.coefficients or performance.parameters)[:MAX_PARAMETERS]


def _worst_first(performance: Performance, loss: str) -> list[str]:
    typical = performance.models.groupby("model", sort=False)[loss].median().dropna()
    return list(typical.sort_values(ascending=False, kind="stable").index)

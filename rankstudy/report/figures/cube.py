"""A measure as an array over grid variables, parameters and models, to be cut into panels."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby, product
from math import prod
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rankstudy.data import Floats
from rankstudy.report.performance import Performance, evenly
from rankstudy.settings.report import PARAMETER_MEASURES, FigureSettings

MAX_PANELS = 25
MAX_GROUPS = 6


class Facet(NamedTuple):
    fixed: dict[str, Any]  # what sets this panel apart from the others
    value: Floats  # nan where there is no result
    mcse: Floats
    true: Floats


@dataclass(frozen=True, eq=False)
class Cube:
    levels: Mapping[str, Sequence[Any]]  # by dimension
    numbers: Floats  # an axis per dimension, then one for value, MCSE and truth

    def thinned(self, *kept: str, most: int = MAX_PANELS) -> tuple["Cube", str]:
        """Few enough facets for one figure, and a sentence for the caption if some had to go."""
        sizes = {name: len(levels) for name, levels in self.levels.items() if name not in kept}
        total = prod(sizes.values())
        while prod(sizes.values()) > most:
            others = [name for name, size in sizes.items() if size > 1 and name != "model"]
            sizes[max(others, key=sizes.__getitem__, default="model")] -= 1  # models go last
        picks = {n: evenly(range(len(v)), sizes.get(n, len(v))) for n, v in self.levels.items()}
        levels = {name: [self.levels[name][i] for i in picks[name]] for name in picks}
        note = thinning_note(prod(sizes.values()), total)
        return Cube(levels, self.numbers[np.ix_(*picks.values())]), note

    def facets(self, *kept: str) -> list[Facet]:
        """An array over `kept` for each combination of the other dimensions that has results."""
        others = [name for name in self.levels if name not in kept]
        sizes = [size for name in others if (size := len(self.levels[name])) > 1]
        if prod(sizes[:-1]) > MAX_GROUPS:  # each group starts a row, so make them few and long
            others.sort(key=lambda name: len(self.levels[name]))
        order = [list(self.levels).index(name) for name in (*others, *kept)]
        numbers = self.numbers.transpose(*order, -1)
        facets = []
        for index in product(*(range(len(self.levels[name])) for name in others)):
            value, mcse, true = np.moveaxis(numbers[index], -1, 0)
            fixed = {name: self.levels[name][i] for name, i in zip(others, index, strict=True)}
            if np.isfinite(value).any():
                facets.append(Facet(fixed, value, mcse, true))
        return facets


def thinning_note(shown: int, total: int) -> str:
    return f" Shows {shown} of {total:,} panels." if shown < total else ""


def groups_of(facets: Sequence[Facet]) -> list[int]:
    """The lengths of the runs of facets that differ only in the innermost dimension."""
    names = facets[0].fixed if facets else ()
    outer = [name for name in names if len({f.fixed[name] for f in facets}) > 1][:-1]
    return [len(list(run)) for _, run in groupby(facets, lambda f: [f.fixed[n] for n in outer])]


def columns_for(facets: Sequence[Facet]) -> int:
    """As many as keep each value of the innermost dimension in one column, where that fits."""
    groups = groups_of(facets)
    if len(groups) > 1 and max(groups) <= 5:
        return max(groups)
    return 2 if len(facets) == 4 else 3 if len(facets) <= 9 else 4


def measure_cube(performance: Performance, figure: FigureSettings) -> Cube:
    frame = performance.summary if figure.shown in PARAMETER_MEASURES else performance.models
    return _cube(performance, figure, frame, "model")


def difference_cube(performance: Performance, figure: FigureSettings) -> Cube:
    """Each `model` minus each `versus`."""
    of_parameters = figure.shown in PARAMETER_MEASURES
    frame = performance.differences if of_parameters else performance.model_differences
    frame = frame.reindex(columns=list(dict.fromkeys([*frame, "model", "versus", figure.shown])))
    mirrored = frame.rename(columns={"model": "versus", "versus": "model"})
    mirrored[figure.shown] *= -1
    return _cube(performance, figure, pd.concat([frame, mirrored]), "model", "versus")


def parameters_of(performance: Performance, figure: FigureSettings) -> list[str]:
    default = performance.coefficients or performance.parameters
    return list(dict.fromkeys(figure.parameters or default))


def models_of(performance: Performance, figure: FigureSettings) -> list[str]:
    return list(dict.fromkeys(figure.models or performance.results.models))


def free_variables(performance: Performance, figure: FigureSettings) -> list[str]:
    """Those for the axes first: the ones asked for, then numbers before text, long before short."""

    def priority(name: str) -> tuple[bool, bool]:
        values = performance.results.grid[name]
        return not is_numeric(values), len(values) < 3

    asked = (figure.x, figure.y)
    free = [name for name, values in performance.results.grid.items() if len(values) > 1]
    ordered = sorted((n for n in free if n not in figure.at and n not in asked), key=priority)
    for position, name in enumerate(asked):
        if name:
            ordered.insert(position, name)
    return ordered


def is_numeric(values: Sequence[Any]) -> bool:
    return not any(isinstance(value, str | bool) for value in values)


def _cube(
    performance: Performance, figure: FigureSettings, frame: pd.DataFrame, *model_columns: str
) -> Cube:
    frame = frame[frame["cell"].isin(performance.cells_at(figure.at))]
    cells = frame["cell"].to_numpy(int)
    levels: dict[str, Sequence[Any]] = {}
    positions = []
    for name in free_variables(performance, figure):
        values = performance.results.grid[name]
        levels[name] = sorted(values) if is_numeric(values) else values
        position = {value: index for index, value in enumerate(levels[name])}
        positions.append(np.array([position[cell[name]] for cell in performance.cells])[cells])
    named = dict.fromkeys(model_columns, models_of(performance, figure))
    if figure.shown in PARAMETER_MEASURES:
        named = {"parameter": parameters_of(performance, figure)} | named
    for column, names in named.items():
        levels[column] = names
        positions.append(pd.Index(names).get_indexer(frame[column]))
    index = np.array(positions)
    wanted = (index >= 0).all(axis=0)
    columns = frame.reindex(columns=[figure.shown, f"{figure.shown}_mcse", "true"])
    numbers = np.full((*map(len, levels.values()), 3), np.nan)
    numbers[tuple(index[:, wanted])] = columns.to_numpy(float)[wanted]
    return Cube(levels, numbers)

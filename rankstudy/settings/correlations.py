"""Correlations between named things, written `{a: {b: 0.5}}`."""

from collections.abc import Mapping, Sequence
from typing import Annotated

import numpy as np
from pydantic import Field

from rankstudy.data import Floats
from rankstudy.settings.base import Label, Number, SettingError, suggest

Correlations = dict[Label, dict[Label, Annotated[Number, Field(gt=-1, lt=1)]]]
Pairs = Mapping[tuple[str, str], float]


def check_pairs(given: Correlations, names: Sequence[str], kind: str, key: str) -> None:
    for first, partners in given.items():
        for second in partners:
            for name in (first, second):
                if name not in names:
                    message = f"there is no {kind} '{name}'. {suggest(name, names)}"
                    raise SettingError(message, key, first, second)
            if first in given.get(second, {}):
                message = "list each pair once, and pair nothing with itself"
                raise SettingError(message, key, first, second)


def pairs_of(given: Correlations) -> Pairs:
    """The correlations other than zero, with each pair's names in sorted order."""
    return {
        (min(first, second), max(first, second)): value
        for first, partners in given.items()
        for second, value in partners.items()
        if value
    }


def matrix_of(pairs: Pairs, names: Sequence[str]) -> Floats:
    matrix = np.eye(len(names))
    for (first, second), value in pairs.items():
        row, column = names.index(first), names.index(second)
        matrix[row, column] = matrix[column, row] = value
    return matrix


def check_possible(matrix: Floats, key: str) -> None:
    if not np.isfinite(matrix).all() or np.linalg.eigvalsh(matrix)[0] < 1e-10:
        message = "these distributions cannot have all these correlations. Move them towards 0"
        raise SettingError(message, key)


def square_root(matrix: Floats) -> Floats:
    """A lower-triangular factor. Fitted correlations may be ±1, so the matrix gets a nudge."""
    return np.linalg.cholesky(matrix + 1e-9 * np.eye(len(matrix))).astype(np.float64)

"""The results of a batch of replications, as the columns that a worker sends to the store."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from rankstudy.data import Floats, Ints

STATISTICS = ("loglik", "aic", "bic", "depth")


class FitRecord(NamedTuple):
    replication: int
    model: str
    status: str
    message: str
    statistics: Mapping[str, float]
    parameters: Sequence[str | None]
    values: Sequence[Floats]  # estimates, standard errors and true values

    @classmethod
    def error(cls, replication: int, model: str, message: str) -> Self:
        """A fit that failed before it had parameters still has a row."""
        return cls(replication, model, "error", message, {}, [None], [np.full(1, np.nan)] * 3)


class CountRecord(NamedTuple):
    replication: int
    items: tuple[str, ...]  # alternatives, or levels
    counts: Floats  # items × ranks, or one per level


@dataclass(frozen=True)
class Columns:
    """A long table in which the values that a record's rows share are kept once."""

    sizes: Ints  # rows per record
    per_record: Mapping[str, Sequence[object] | Floats]
    per_row: Mapping[str, Sequence[object] | Floats | Ints]


class Records(NamedTuple):
    estimates: Columns
    counts: Columns


def pack(fits: Sequence[FitRecord], counts: Sequence[CountRecord] = ()) -> Records:
    return Records(_estimate_columns(fits), _count_columns(counts))


def _estimate_columns(fits: Sequence[FitRecord]) -> Columns:
    replication, model, status, message, statistics, parameters, values = zip(*fits, strict=True)
    measured = {
        name: np.array([each.get(name, np.nan) for each in statistics], np.float64)
        for name in set().union(*statistics)
    }
    estimate, se, true = map(np.concatenate, zip(*values, strict=True))
    return Columns(
        np.array([*map(len, parameters)]),
        {"replication": replication, "model": model, "status": status, "message": message}
        | measured,
        {"parameter": _chained(parameters), "estimate": estimate, "se": se, "true": true},
    )


def _count_columns(records: Sequence[CountRecord]) -> Columns:
    layouts = [(record.items, record.counts.shape[1:]) for record in records]
    labels = {layout: _count_labels(*layout) for layout in set(layouts)}
    return Columns(
        np.array([record.counts.size for record in records], np.int64),
        {"replication": [record.replication for record in records]},
        {
            "_item": _chained(labels[layout][0] for layout in layouts),
            "_rank": _chained(labels[layout][1] for layout in layouts),
            "_count": np.concatenate([np.empty(0), *(record.counts.ravel() for record in records)]),
        },
    )


def _count_labels(items: Sequence[str], shape: tuple[int, ...]) -> tuple[list[str], list[int]]:
    ranks = range(1, shape[0] + 1) if shape else [0]  # the levels of an outcome have rank 0
    return [item for item in items for _ in ranks], [*ranks] * len(items)


def _chained(lists: Iterable[Sequence[object]]) -> list[object]:
    chain: list[object] = []
    for values in lists:
        chain += values
    return chain

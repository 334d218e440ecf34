"""Frozen arrays of rankings or ordered outcomes: what readers and simulators hand to models."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from rankstudy.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Flags = NDArray[np.bool_]

INTERCEPT = "intercept"
MAX_CHOICE_SET = 150


@dataclass(frozen=True, eq=False)
class People:
    """Who answered, and how much each counts. Every array has one entry per person."""

    ids: NDArray[Any]
    weights: Floats
    sampled: bool = False  # sampling weights, which sum to the head count, rather than frequencies
    clusters: Ints | None = None

    @classmethod
    def numbered(cls, count: int) -> People:
        return cls(np.arange(1, count + 1), np.ones(count))

    def __len__(self) -> int:
        return len(self.weights)

    @cached_property
    def sample_size(self) -> int:
        return round(float(self.weights.sum()))

    def copies(self) -> Ints:
        """Each person's index, as often as their frequency weight says."""
        counts = 1 if self.sampled else self.weights.round().astype(np.int64)
        return np.repeat(np.arange(len(self)), counts)

    def take(self, chosen: Ints) -> People:
        weights = self.weights[chosen]
        return People(
            self.ids[chosen],
            weights / weights.mean() if self.sampled else weights,
            self.sampled,
            None if self.clusters is None else self.clusters[chosen],
        )


@dataclass(frozen=True, eq=False)
class Rankings:
    """People have tasks, and a task has one row per alternative on offer, best first.

    A row's `rank` is one more than the number of rows that beat it, so tied rows share a rank:
    a top-2 answer over five items is 1, 2, 3, 3, 3 and a best-worst answer is 1, 2, 2, 2, 5.
    """

    alternatives: tuple[str, ...]
    base: int
    people: People
    person_start: Ints  # person i has the tasks person_start[i]:person_start[i + 1]
    task_start: Ints  # task t has the rows task_start[t]:task_start[t + 1]
    alternative: Ints  # per row, an index into `alternatives`
    rank: Ints
    covariates: Mapping[str, Floats]  # per row
    # A categorical term stands for its indicator covariates: region -> region=North, region=West.
    factors: Mapping[str, tuple[str, ...]] = field(default_factory=dict)

    @cached_property
    def task_sizes(self) -> Ints:
        return self.task_start[1:] - self.task_start[:-1]

    @cached_property
    def largest_task(self) -> int:
        return int(self.task_sizes.max())

    @cached_property
    def task_of_row(self) -> Ints:
        return owners(self.task_start)

    @cached_property
    def person_of_task(self) -> Ints:
        return owners(self.person_start)

    @cached_property
    def person_of_row(self) -> Ints:
        return self.person_of_task[self.task_of_row]

    @property
    def row_weights(self) -> Floats:
        first_row = self.task_start[self.person_start]
        return self.people.weights.repeat(first_row[1:] - first_row[:-1])

    @cached_property
    def tie_sizes(self) -> Ints:
        """Per row, how many rows of its task share its rank, itself included."""
        group = self.task_start[self.task_of_row] + self.rank
        return np.bincount(group)[group]

    @cached_property
    def depth(self) -> int:
        """The most logit stages that any answer informs: J - 1 if complete, k if top-k."""
        return int(self.rank.max()) - 1

    def tasks_by_size(self) -> Iterator[tuple[Ints, Ints]]:
        """The tasks of each size, and their rows as a matrix."""
        for size in np.flatnonzero(np.bincount(self.task_sizes)):
            tasks = np.flatnonzero(self.task_sizes == size)
            yield tasks, self.task_start[tasks, None] + np.arange(size)

    def take(self, chosen: Ints) -> Rankings:
        """The answers of some people, who may repeat."""
        tasks, person_start = gather_runs(self.person_start, chosen)
        rows, task_start = gather_runs(self.task_start, tasks)
        return replace(
            self.take_rows(rows),
            people=self.people.take(chosen),
            person_start=person_start,
            task_start=task_start,
        )

    def take_rows(self, rows: Ints) -> Rankings:
        """Rearranged rows. The caller replaces whatever else that changes."""
        return replace(
            self,
            alternative=self.alternative[rows],
            rank=self.rank[rows],
            covariates={name: values[rows] for name, values in self.covariates.items()},
        )

    def rank_counts(self) -> Floats:
        """Weighted counts by alternative and rank. A tie is spread evenly over its ranks."""
        shape = (len(self.alternatives), self.largest_task)
        share = self.row_weights
        cells = self.alternative * shape[1] + self.rank - 1
        if 2 * self.rank.sum() == self.task_sizes.dot(self.task_sizes) + len(cells):  # no ties
            return np.asarray(np.bincount(cells, share, shape[0] * shape[1]), float).reshape(shape)
        sizes, counts = self.tie_sizes, np.zeros(shape[0] * shape[1])
        for offset in range(sizes.max()):
            reach = sizes > offset
            counts += np.bincount(cells[reach] + offset, (share / sizes)[reach], len(counts))
        return counts.reshape(shape)

    def to_frame(self) -> pd.DataFrame:
        """The long layout: id, task (if anyone has several), alt, rank and the covariates."""
        columns: dict[str, Any] = {"id": self.people.ids[self.person_of_row]}
        if len(self.task_sizes) > len(self.people):
            columns["task"] = self.task_of_row - self.person_start[self.person_of_row] + 1
        columns["alt"] = np.array(self.alternatives)[self.alternative]
        columns["rank"] = self.rank
        rows = np.lexsort((self.alternative, self.task_of_row))
        return _frame(columns, self.covariates).take(rows).reset_index(drop=True)


@dataclass(frozen=True, eq=False)
class Outcomes:
    """One ordered outcome per person."""

    levels: tuple[str, ...]  # lowest first
    people: People
    level: Ints  # per person, an index into `levels`
    covariates: Mapping[str, Floats]
    factors: Mapping[str, tuple[str, ...]] = field(default_factory=dict)

    def take(self, chosen: Ints) -> Outcomes:
        return replace(
            self,
            people=self.people.take(chosen),
            level=self.level[chosen],
            covariates={name: values[chosen] for name, values in self.covariates.items()},
        )

    def level_counts(self) -> Floats:
        return np.bincount(self.level, self.people.weights, len(self.levels)).astype(np.float64)

    def to_frame(self) -> pd.DataFrame:
        outcome = np.array(self.levels)[self.level]
        return _frame({"id": self.people.ids, "outcome": outcome}, self.covariates)


Dataset = Rankings | Outcomes


def _frame(layout: Mapping[str, Any], covariates: Mapping[str, Floats]) -> pd.DataFrame:
    import pandas as pd

    if clash := layout.keys() & covariates.keys():
        raise InputError(f"the long layout needs the name '{min(clash)}' itself. Rename that term")
    return pd.DataFrame({**layout, **covariates})


def starts_of(lengths: Ints) -> Ints:
    """Where each of some consecutive runs starts, and where the last one ends."""
    return np.concatenate(([0], np.cumsum(lengths)))


def owners(starts: Ints) -> Ints:
    """For each element, the run that it belongs to."""
    return np.repeat(np.arange(len(starts) - 1), np.diff(starts))


def gather_runs(starts: Ints, chosen: Ints) -> tuple[Ints, Ints]:
    """The elements of the chosen runs, and where each run starts among them."""
    lengths = starts[chosen + 1] - starts[chosen]
    new_starts = starts_of(lengths)
    shift = np.repeat(starts[chosen] - new_starts[:-1], lengths)
    return np.arange(new_starts[-1]) + shift, new_starts

"""Sort entries into tasks, best first, and settle what the unranked ones mean."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from rankstudy.data import MAX_CHOICE_SET, Flags, Ints, owners
from rankstudy.readers.labels import encode, filled_labels, first_places, first_repeat
from rankstudy.readers.layouts import MAX_RANK, Entries
from rankstudy.readers.missing_codes import refuse_codes_in_ranks
from rankstudy.readers.roster import Roster
from rankstudy.settings.source import DataSource
from rankstudy.wording import listing


@dataclass(frozen=True, eq=False)
class Tasks:
    """Task t has the entries `entry[start[t]:start[t + 1]]`, best first."""

    entry: Ints
    rank: Ints  # as in `Rankings`
    start: Ints

    @classmethod
    def of(cls, entry: Ints, task: Ints, order: np.ndarray) -> Tasks:
        """From entries that are sorted by `task` and then by `order`, in which equals are tied."""
        opens_task = _changes(task)
        start = np.append(np.flatnonzero(opens_task), len(task))
        rank = np.arange(len(task))
        rank *= opens_task | _changes(order)
        np.maximum.accumulate(rank, out=rank)
        rank -= np.repeat(start[:-1] - 1, np.diff(start))
        return cls(entry, rank, start)

    @cached_property
    def sizes(self) -> Ints:
        return np.diff(self.start)

    @property
    def is_informative(self) -> Flags:
        return self.rank[self.start[1:] - 1] > 1

    @property
    def tie_sizes(self) -> Ints:
        group = self.per_entry(self.start[:-1]) + self.rank
        return np.bincount(group)[group]

    def per_entry(self, per_task: np.ndarray) -> np.ndarray:
        return np.repeat(per_task, self.sizes)

    def count(self, entries: Flags) -> Ints:
        return np.add.reduceat(entries, self.start[:-1], dtype=np.int64)

    def keep(self, entries: Flags) -> Tasks:
        if entries.all():
            return self
        return Tasks.of(self.entry[entries], owners(self.start)[entries], self.rank[entries])


def _changes(values: np.ndarray) -> Flags:
    return np.append(True, values[1:] != values[:-1])[: len(values)]


def sort_into_tasks(entries: Entries, roster: Roster, source: DataSource) -> Tasks:
    task = _task_of_row(roster, source)[entries.row]
    tasks = _sorted(entries, task, source)
    if source.layout in ("long", "ranks"):
        refuse_codes_in_ranks(entries, task, tasks.sizes.max(initial=0), source)
    del task  # to lower the peak of memory
    _refuse_lone_halves(entries, tasks)
    tasks = _settle_unranked(entries, tasks, source)
    if (large := tasks.sizes > MAX_CHOICE_SET).any():
        raise entries.error(
            tasks.entry[tasks.start[large.argmax()]],
            f"this answer ranks more than {MAX_CHOICE_SET} alternatives. Check `id` and `task`.",
        )
    return tasks


def _sorted(entries: Entries, task: Ints, source: DataSource) -> Tasks:
    """By task, rank and alternative, with the unranked last."""
    _refuse_repeats(entries, task, source)
    unranked = 2 * MAX_RANK + 2
    order = np.nan_to_num(2 * entries.rank, nan=unranked, copy=False).astype(np.int32)
    entry = np.argsort(
        (task * (unranked + 1) + order) * len(entries.alternatives) + entries.alternative,
        kind="stable",
    )
    return Tasks.of(entry, task[entry], order[entry])


def _task_of_row(roster: Roster, source: DataSource) -> Ints:
    """Numbers that rise with the person, and for one person in the order of the file."""
    person = roster.person_of_row
    if source.task is None:
        task = person
    else:
        column = roster.table.column(source.task, "task")
        names = filled_labels(column, encode(column.cells))
        seen, _ = pd.factorize(person * len(names.names) + names.codes)
        task = np.argsort(np.argsort(person[first_places(seen)], kind="stable"))[seen]
    if source.layout != "long" and (repeat := first_repeat(task)):
        column = roster.table.column(source.id or "id", "id")
        raise column.error(
            repeat[1],
            f"{column.quote(repeat[1])} has already answered in {column.origin.place(repeat[0])}. "
            "Delete one row, or name the column that tells them apart under `task`.",
        )
    return task


def _refuse_repeats(entries: Entries, task: Ints, source: DataSource) -> None:
    if not (repeat := first_repeat(task * len(entries.alternatives) + entries.alternative)):
        return
    first, second = repeat
    origin = entries.table.origin
    if source.layout == "long":
        raise origin.error(
            entries.row[second],
            f"{entries.name(second)} is listed twice in one answer, first in "
            f"{origin.place(entries.row[first])}. Delete one row or, if people gave several "
            "rankings, name the column that tells them apart under `task`.",
            source.alternative or "",
        )
    raise entries.error(
        second,
        f"{entries.name(second)} is listed twice in one answer. "
        "Correct it, or list it under `missing` if it stands for no item.",
    )


def _refuse_lone_halves(entries: Entries, tasks: Tasks) -> None:
    is_half = (entries.rank > np.floor(entries.rank))[tasks.entry]
    if is_half.any() and (lone := is_half & (tasks.tie_sizes == 1)).any():
        entry = tasks.entry[lone.argmax()]
        raise entries.error(
            entry, f"the rank {entries.rank[entry]} is neither whole nor tied. Correct it."
        )


def _settle_unranked(entries: Entries, tasks: Tasks, source: DataSource) -> Tasks:
    """The unranked are sorted last so far. A task with no rank at all is left as one tie."""
    blank = np.isnan(entries.rank)[tasks.entry]
    if not blank.any():
        return tasks
    blanks = tasks.count(blank)
    partial = tasks.per_entry((blanks > 0) & (blanks < tasks.sizes))
    if not partial.any():
        return tasks
    if source.unranked is None:
        entry = tasks.entry[np.argmax(partial & blank)]
        raise entries.error(
            entry,
            f"{entries.name(entry)} has no rank. Say what that means under `data`: "
            "`unranked: last` (people ranked their top few), `unranked: middle` (they picked "
            "the best and the worst) or `unranked: absent` (it was not on offer). "
            f"Or is an item misspelt? The file has: {listing(entries.alternatives)}.",
        )
    if source.unranked == "absent":
        return tasks.keep(~(partial & blank))
    given = entries.rank[tasks.entry]
    after_gap = partial & (given > tasks.rank + (tasks.tie_sizes - 1) / 2)
    if source.unranked == "middle":
        if not after_gap.any():
            raise entries.error(
                tasks.entry[partial.argmax()],
                "under `unranked: middle` the worst item has the last rank, as in 1,,,,5, but no "
                "answer has such a gap. Recode the worst, or use `unranked: last`.",
            )
        return _blanks_into_gap(entries, tasks, blank, after_gap)
    if after_gap.any():
        entry = tasks.entry[after_gap.argmax()]
        raise entries.error(
            entry,
            f"{entries.name(entry)} has rank {entries.rank[entry]:g}, but a better rank is not "
            "given, so this is no top-k answer. If people picked the best and the worst, "
            "use `unranked: middle`; otherwise correct the answer.",
        )
    return tasks


def _blanks_into_gap(entries: Entries, tasks: Tasks, blank: Flags, after_gap: Flags) -> Tasks:
    first_below = np.where(after_gap | blank, tasks.rank, MAX_RANK)
    gap = tasks.per_entry(np.minimum.reduceat(first_below, tasks.start[:-1]))
    worst = ~blank & (tasks.rank >= gap)
    rank = np.where(blank, gap, tasks.rank + worst * tasks.per_entry(tasks.count(blank)))
    if (too_good := worst & (entries.rank[tasks.entry] < rank)).any():
        entry = tasks.entry[too_good.argmax()]
        raise entries.error(
            entry,
            f"{entries.name(entry)} has rank {entries.rank[entry]:g}, which leaves unranked items "
            "both above and below it. Under `unranked: middle` an answer has one gap. Correct it.",
        )
    task = owners(tasks.start)
    order = np.lexsort((rank, task))
    return Tasks.of(tasks.entry[order], task, rank[order])

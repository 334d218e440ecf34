"""From a table to `Rankings`."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np
import pyarrow as pa

from rankstudy.data import Flags, Ints, Rankings, starts_of
from rankstudy.readers.covariates import Cells, read_covariates
from rankstudy.readers.labels import natural_order, positions
from rankstudy.readers.layouts import Entries, read_entries
from rankstudy.readers.reading import Content, FactorLevels
from rankstudy.readers.request import Request
from rankstudy.readers.roster import Roster
from rankstudy.readers.rowless import unranked_have_no_rows, with_rowless
from rankstudy.readers.table import Columns, Table
from rankstudy.readers.tasks import Tasks, sort_into_tasks
from rankstudy.settings.base import suggest
from rankstudy.settings.model import Term
from rankstudy.settings.source import DataSource
from rankstudy.wording import listing

_UNRANKED = {
    "last": "tied below the ranked ones",
    "middle": "tied between the best and the worst",
    "absent": "not on offer",
}


def read_rankings(
    roster: Roster,
    request: Request,
    columns: Columns,
    terms: Sequence[Term],
    base: str | None,
    earlier: FactorLevels | None,
) -> Content:
    """`earlier` is given for new data, in which people need not have answered."""
    source = request.source
    entries = read_entries(roster.table, source, columns)
    roster.leave_out(~roster.owners_of(entries.row), "with no answer")
    pa.default_memory_pool().release_unused()  # or Arrow holds on to what parsing needed
    tasks = sort_into_tasks(entries, roster, source)
    if rowless := request.may_add_rows and unranked_have_no_rows(entries, tasks, source):
        entries = with_rowless(entries, tasks, roster, source, terms)
        tasks = sort_into_tasks(entries, roster, source)
    notes = _unranked_notes(entries, tasks, source, rowless)
    tasks, skipped = _usable(tasks, entries, roster, need_answers=earlier is None)
    cells = Cells(entries.row[tasks.entry], entries.alternative[tasks.entry], entries.alternatives)
    covariates = read_covariates(roster, source, terms, cells, earlier)

    kept = roster.kept[roster.person_of_row][cells.row]
    del cells  # to lower the peak of memory
    tasks = tasks.keep(kept)
    alternative = entries.alternative[tasks.entry]
    offered = np.bincount(alternative, minlength=len(entries.alternatives)) > 0
    offered |= earlier is not None
    alternatives = _chosen(entries.alternatives, offered)
    person = _person_of_task(tasks, entries, roster)
    data = Rankings(
        alternatives=alternatives,
        base=_base(roster.table, source, alternatives, base),
        people=roster.people(),
        person_start=starts_of(np.bincount(person, minlength=len(roster.kept))[roster.kept]),
        task_start=tasks.start,
        alternative=(np.cumsum(offered) - 1)[alternative],
        rank=tasks.rank,
        covariates=covariates.values,
        factors=covariates.factors,
    )
    notes.insert(0, ("Alternatives", listing(alternatives)))
    if not offered.all():
        notes.append(("Never on offer", listing(_chosen(entries.alternatives, ~offered))))
    if skipped or len(person) > len(data.people):
        notes.append(("Tasks", f"{len(person):,} used; {skipped:,} without a ranking left out"))
    return Content(data, _first_answer(data), covariates.levels, (*notes, *covariates.notes()))


def _chosen(names: Sequence[str], flags: Flags) -> tuple[str, ...]:
    return tuple(name for name, flag in zip(names, flags, strict=True) if flag)


def _person_of_task(tasks: Tasks, entries: Entries, roster: Roster) -> Ints:
    return roster.person_of_row[entries.row[tasks.entry[tasks.start[:-1]]]]


def _usable(
    tasks: Tasks, entries: Entries, roster: Roster, need_answers: bool
) -> tuple[Tasks, int]:
    """Without the tasks that say nothing, and how many of those belong to people who stay."""
    person = _person_of_task(tasks, entries, roster)
    checks = {"with a single item on offer": tasks.sizes > 1}
    if need_answers:
        checks = {
            "with no answer": tasks.count(~np.isnan(entries.rank)[tasks.entry]) > 0,
            **checks,
            "with all items tied": tasks.is_informative,
        }
    usable = np.ones(len(person), bool)
    for reason, passes in checks.items():
        usable &= passes
        roster.leave_out(np.bincount(person[usable], minlength=len(roster.kept)) == 0, reason)
    stays = roster.kept[person]
    return tasks.keep(tasks.per_entry(usable & stays)), int(np.sum(stays & ~usable))


def _base(table: Table, source: DataSource, alternatives: tuple[str, ...], base: str | None) -> int:
    if base is None:
        # Other layouts have their alternatives in the order that gives the default.
        by_name = source.layout == "preflib" and not source.alternatives
        return alternatives.index(natural_order(alternatives)[-1] if by_name else alternatives[-1])
    if base not in alternatives:
        base = table.alternatives.get(base, base)
    if (index := positions([base], alternatives)[0]) < 0:
        raise table.fault(f"`base` {base!r} is not an alternative. {suggest(base, alternatives)}")
    return int(index)


def _unranked_notes(
    entries: Entries, tasks: Tasks, source: DataSource, rowless: bool
) -> list[tuple[str, str]]:
    notes = [("Unranked items", _UNRANKED[source.unranked])] if source.unranked else []
    if rowless:
        notes.append(("Choice sets", "all alternatives; an item without a row was left unranked"))
    elif source.layout == "long" and tasks.sizes.min() < len(entries.alternatives):
        notes.append(("Choice sets", "they vary; an item without a row was not on offer"))
    return notes


def _first_answer(data: Rankings) -> str:
    """Such as `A > {B, C} > D`."""
    rows = range(data.task_start[1])
    ties = [
        [data.alternatives[data.alternative[row]] for row in tie]
        for _, tie in groupby(rows, key=lambda row: data.rank[row])
    ]
    return " > ".join(tie[0] if len(tie) == 1 else f"{{{', '.join(tie)}}}" for tie in ties)

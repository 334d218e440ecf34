"""Long files that have rows only for the items that were ranked."""

from collections.abc import Sequence

import numpy as np

from rankstudy.data import MAX_CHOICE_SET, Ints
from rankstudy.readers.labels import first_repeat, read_labels
from rankstudy.readers.layouts import MAX_ENTRIES, Entries
from rankstudy.readers.roster import Roster
from rankstudy.readers.tasks import Tasks
from rankstudy.settings.model import Term
from rankstudy.settings.source import DataSource


def unranked_have_no_rows(entries: Entries, tasks: Tasks, source: DataSource) -> bool:
    """With no blanks or ties for `unranked` to speak of, it is meant for items without a row."""
    if source.layout != "long" or source.unranked not in ("last", "middle"):
        return False
    blanks = tasks.count(np.isnan(entries.rank)[tasks.entry])
    answered = blanks == 0
    # A lone row without a rank only stands for someone who gave no answer.
    if (tasks.sizes[~answered] > 1).any():
        return False
    short = answered & (tasks.sizes < len(entries.alternatives))
    return bool(short.any() and (tasks.count(tasks.tie_sizes > 1) > 0).mean() <= 0.5)


def with_rowless(
    entries: Entries, tasks: Tasks, roster: Roster, source: DataSource, terms: Sequence[Term]
) -> Entries:
    """Add each answer's other alternatives without a rank, with the values of its first row."""
    first_row = entries.row[tasks.entry[tasks.start[:-1]]]
    count = len(entries.alternatives)
    if obstacle := _obstacle(entries, tasks, first_row, roster, source, terms):
        raise entries.table.origin.error(
            first_row[np.argmax(tasks.sizes < count)],
            f"this answer lacks rows for some alternatives, and {obstacle}. Add a row with an "
            "empty rank, and the terms' values, for each that was on offer. If none was, remove "
            f"`unranked: {source.unranked}`.",
        )
    rowless = np.ones((len(first_row), count), bool)
    rowless[tasks.per_entry(np.arange(len(first_row))), entries.alternative[tasks.entry]] = False
    task, alternative = np.nonzero(rowless)
    return entries.with_blanks(first_row[task], alternative)


def _obstacle(
    entries: Entries,
    tasks: Tasks,
    first_row: Ints,
    roster: Roster,
    source: DataSource,
    terms: Sequence[Term],
) -> str | None:
    """Why the missing rows cannot be made up."""
    count = len(entries.alternatives)
    if count > MAX_CHOICE_SET or count * len(first_row) > MAX_ENTRIES:
        return f"{count:,} are too many to offer in every answer"
    if source.unranked == "middle" or first_repeat(roster.person_of_row[first_row]):
        return "best-worst or repeated tasks often offer only some"
    if tasks.tie_sizes.max() > 1:
        return "the file's ties may already stand for the unranked ones"
    if terms and tasks.sizes.max() == 1:
        return f"one row per answer does not show whether {terms[0].name!r} differs between them"
    for term in terms:
        values = read_labels([entries.table.column(term.name, "terms")]).codes
        if (values[entries.row[tasks.entry]] != tasks.per_entry(values[first_row])).any():
            return f"the term {term.name!r} differs between alternatives, so it needs their values"
    return None

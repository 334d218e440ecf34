"""Each layout as the same thing: one entry per row of the table and alternative on offer."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from rankstudy.data import MAX_CHOICE_SET, Flags, Floats, Ints, owners, starts_of
from rankstudy.errors import InputError
from rankstudy.readers.column_names import holds_the_worst
from rankstudy.readers.headers import SURVEYMONKEY
from rankstudy.readers.labels import (
    Labels,
    as_text,
    encode,
    filled_labels,
    natural_order,
    positions,
    read_labels,
    without_no_value,
)
from rankstudy.readers.numbers import parse_numbers, read_numbers
from rankstudy.readers.table import Columns, Table
from rankstudy.settings.base import suggest
from rankstudy.settings.source import DataSource
from rankstudy.wording import listing

MAX_ALTERNATIVES = 10_000
MAX_RANK = 10_000
MAX_ENTRIES = 100_000_000
LIST_SEPARATORS = ";>|,"
_PICKS = (1, 0, -1)


@dataclass(frozen=True, eq=False)
class Entries:
    table: Table
    alternatives: tuple[str, ...]
    row: Ints
    alternative: Ints
    rank: NDArray[np.floating]  # as given; nan if there is none
    columns: Columns  # those that hold the answers
    column: Ints | None = None  # per entry, which of them; None if there is just one

    def error(self, entry: int, message: str) -> InputError:
        index = 0 if self.column is None else self.column[entry]
        name = self.columns[index].name if 0 <= index < len(self.columns) else ""
        return self.table.origin.error(self.row[entry], message, name)

    def name(self, entry: int) -> str:
        return repr(self.alternatives[self.alternative[entry]])

    def with_blanks(self, row: Ints, alternative: Ints) -> Self:
        """With further entries, which have no rank and no cell."""
        return replace(
            self,
            row=np.append(self.row, row),
            alternative=np.append(self.alternative, alternative),
            rank=np.append(self.rank, np.full(len(row), np.nan)),
            column=None if self.column is None else np.append(self.column, np.full(len(row), -1)),
        )


def read_entries(table: Table, source: DataSource, columns: Columns) -> Entries:
    """Without `columns`, as in new data, nothing has a rank."""
    if source.layout == "long":
        return _long(table, source, columns)
    if not columns:
        none = np.empty(0, np.int64)
        ranked = Entries(table, source.alternatives or (), none, none, np.empty(0), (), none)
        return _with_unranked(ranked, source)
    if source.layout == "ranks":
        return _ranks(table, source, columns)
    read = {"ordering": _ordering, "list": _list, "preflib": _preflib}[str(source.layout)]
    return _with_unranked(read(table, source, columns), source)


def _long(table: Table, source: DataSource, columns: Columns) -> Entries:
    column = table.column(source.alternative or "alt", "alternative")
    items = filled_labels(column, read_labels([column]))
    rows = np.arange(len(table))
    ranks = _read_ranks(columns, source)[:, 0] if columns else np.full(len(table), np.nan)
    entries = _identified(Entries(table, (), rows, items.codes, ranks, (column,)), items, source)
    return replace(entries, columns=columns)


def _ranks(table: Table, source: DataSource, columns: Columns) -> Entries:
    items = tuple(column.heading.item for column in columns)
    alternatives = source.alternatives or items
    indices = positions(items, alternatives)
    for place, (column, index) in enumerate(zip(columns, indices, strict=True)):
        if index < 0:
            raise column.fault(_unknown(column.heading.item, alternatives))
        if index in indices[:place]:
            raise column.fault(f"a second column for {items[place]!r}. Rename or delete one.")
    ranks = _read_ranks(columns, source)
    offered = np.ones(ranks.shape, bool)
    if table.tool == SURVEYMONKEY:
        offered = read_labels(columns).positions_in(["N/A"]).reshape(len(columns), -1).T < 0
    row, place_in_row = np.nonzero(offered)
    return Entries(
        table, alternatives, row, indices[place_in_row], ranks[offered], columns, place_in_row
    )


def _read_ranks(columns: Columns, source: DataSource) -> Floats:
    """Rows by columns, with nan for no rank."""
    remedy = ", or list it under `missing` if it means no rank"
    ranks = np.column_stack(
        [read_numbers(c, source.missing, f"{remedy}; and check `layout`") for c in columns]
    )
    if are_picks(ranks):
        return _ranks_of_picks(ranks, columns, source)
    # Halves are the averaged ranks of ties.
    if (wrong := (ranks < 1) | (ranks > MAX_RANK) | (2 * ranks > np.floor(2 * ranks))).any():
        row, place = np.argwhere(wrong)[0]
        cell = columns[place].quote(row)
        raise columns[place].error(
            row, f"{cell} is no rank, as ranks count from 1. Correct it{remedy}."
        )
    return ranks


def are_picks(cells: Floats) -> bool:
    """Whether they mark the best with 1, and the others with 0 or, if worst, with -1."""
    has_both = (cells < 1).any() and (cells == 1).any()
    return bool(has_both and (np.isin(cells, _PICKS) | np.isnan(cells)).all())


def _ranks_of_picks(picks: Floats, columns: Columns, source: DataSource) -> Floats:
    """From 1 for the best, -1 for the worst and 0 for the others."""
    if not (picks == -1).any():
        raise columns[0].fault(
            "0 and 1 are choices, not ranks. If 1 marks the chosen item, "
            "add `missing: [0]` and `unranked: last` under `data`."
        )
    if source.unranked != "middle":
        raise columns[0].fault(
            "1 and -1 are not ranks. If they mark the best and the worst item, "
            "set `unranked: middle` under `data`. Otherwise recode them as ranks from 1."
        )
    cells = np.column_stack([parse_numbers(column)[0] for column in columns])
    if (unclear := (cells == 0).any(axis=1) & np.isnan(cells).any(axis=1)).any():
        raise columns[0].origin.error(
            int(unclear.argmax()),
            "this answer has both zeros and blanks, so some items may not have been on offer. "
            "Use the long layout, with a row for each item shown, or put 0 in the blanks.",
        )
    return np.select([picks == 1, picks == -1], [1, MAX_RANK], np.nan)


def _ordering(table: Table, source: DataSource, columns: Columns) -> Entries:
    items = without_no_value(read_labels(columns, source.missing))
    codes = items.codes.reshape(len(columns), -1).T
    row, place = np.nonzero(codes >= 0)
    entries = Entries(table, (), row, codes[row, place], place + 1.0, columns, place)
    entries = _identified(entries, items, source)
    if all(name.isdecimal() for name in items.names):
        _refuse_ranks_as_items(entries, source)
    ends_in_worst = holds_the_worst(columns[-1]) and not holds_the_worst(columns[0])
    if ends_in_worst and source.unranked == "last" and len(columns) < len(entries.alternatives):
        raise columns[-1].fault(
            "under `unranked: last` this pick would beat every item that was not picked. "
            "If it is the worst, set `unranked: middle`; if not, rename the column."
        )
    return _from_both_ends(entries, np.full(len(table), len(columns)), source)


def _refuse_ranks_as_items(entries: Entries, source: DataSource) -> None:
    """Numbered items that cannot be an ordering, as when the cells hold ranks."""
    cells = np.column_stack([parse_numbers(c, source.missing)[0] for c in entries.columns])
    filled, items = ~np.isnan(cells), len(entries.alternatives)
    counts_from_1 = np.nanmax(cells, axis=1, initial=0) == filled.sum(axis=1)
    has_gap = (filled[:, 1:] & ~filled[:, :-1]).any(axis=1) & counts_from_1
    if (past := entries.rank > items).any():
        entry = int(past.argmax())
        problem = f"this is position {entries.rank[entry]:.0f}, but there are too few items"
    elif source.unranked != "middle" and has_gap.sum() > filled.any(axis=1).sum() / 4:
        entry = int(np.flatnonzero(entries.row == has_gap.argmax())[-1])
        problem = "this position is filled after an empty one, as in many answers"
    else:
        return
    raise entries.error(
        entry,
        f"{problem} ({listing(entries.alternatives, 5)} would be the items). "
        "If each column is an item and holds its rank, set `layout: ranks`.",
    )


def _list(table: Table, source: DataSource, columns: Columns) -> Entries:
    text = as_text(columns[0].cells)
    used = (mark for mark in LIST_SEPARATORS if pc.any(pc.match_substring(text, mark)).as_py())
    separator = next(used, ";")
    pieces, row, place = _split(pc.utf8_rtrim(text, separator + " \t\r\n"), separator)
    items = encode(pieces)
    items = without_no_value(items.without(positions(items.names, source.missing) >= 0))
    named = items.codes >= 0
    entries = Entries(table, (), row[named], items.codes[named], place[named] + 1.0, columns)
    entries = _identified(entries, items, source)
    return _from_both_ends(entries, np.bincount(row), source)


def _preflib(table: Table, source: DataSource, columns: Columns) -> Entries:
    pieces, row, place = _split(columns[0].cells, ",")
    opens, closes = (pc.match_substring(pieces, brace).to_numpy() for brace in "{}")
    joins_a_tie = np.cumsum(opens) - opens > np.cumsum(closes) - closes
    leader = np.maximum.accumulate(np.where(joins_a_tie, 0, np.arange(len(row))))
    numbers = encode(pc.utf8_trim(pieces, "{}"))
    named = numbers.codes >= 0
    entries = Entries(table, (), row[named], numbers.codes[named], place[leader][named] + 1.0, ())
    if not table.alternatives:
        return _identified(entries, numbers, source)
    entries = _among(entries, numbers, tuple(table.alternatives))
    names = tuple(table.alternatives.values())
    items = Labels(entries.alternative, np.array(names, object))
    return _among(entries, items, source.alternatives or names)


def _split(text: pa.ChunkedArray, separator: str) -> tuple[pa.ChunkedArray, Ints, Ints]:
    """The pieces of all cells, with the row of each and its place there."""
    lists = pc.split_pattern(text, separator)
    starts = starts_of(pc.list_value_length(lists).to_numpy())
    row = owners(starts)
    return pc.list_flatten(lists), row, np.arange(len(row)) - starts[row]


def _identified(entries: Entries, items: Labels, source: DataSource) -> Entries:
    """From codes of `items` to places among the alternatives."""
    if len(items.names) > MAX_ALTERNATIVES:
        raise entries.table.fault(
            f"more than {MAX_ALTERNATIVES:,} different alternatives ({listing(items.names, 5)}). "
            "Check `layout` and the columns that it reads."
        )
    return _among(entries, items, source.alternatives or natural_order(items.names))


def _among(entries: Entries, items: Labels, alternatives: tuple[str, ...]) -> Entries:
    indices = positions(items.names, alternatives)[entries.alternative]
    if (indices < 0).any():
        entry = int(np.argmax(indices < 0))
        raise entries.error(entry, _unknown(items.names[entries.alternative[entry]], alternatives))
    return replace(entries, alternatives=alternatives, alternative=indices)


def _unknown(item: str, alternatives: Sequence[str]) -> str:
    return f"{item!r} is not one of the alternatives. {suggest(item, alternatives)}"


def _from_both_ends(entries: Entries, places: Ints, source: DataSource) -> Entries:
    """In a best-worst answer with fewer places than items, the second half are the worst."""
    if source.unranked != "middle":
        return entries
    places = places[entries.row]
    skipped = np.maximum(len(entries.alternatives) - places, 0)
    if (unclear := (skipped > 0) & (places % 2 == 1) & (places > 1)).any():
        raise entries.error(
            int(unclear.argmax()),
            "an odd number of places does not split into best and worst. "
            "Give a place for every rank, with those in the middle empty.",
        )
    return replace(entries, rank=entries.rank + skipped * (entries.rank > (places + 1) / 2))


def _with_unranked(ranked: Entries, source: DataSource) -> Entries:
    """Add the items that an answer does not name, unless they were not on offer."""
    table, count = ranked.table, len(ranked.alternatives)
    completed: Flags = np.full(len(table), count <= MAX_CHOICE_SET)
    if source.unranked == "absent":
        completed[ranked.row] = False
    elif count > MAX_CHOICE_SET or count * len(table) > MAX_ENTRIES:
        raise table.fault(
            f"{len(table):,} answers over {count:,} alternatives pass the limit of "
            f"{MAX_CHOICE_SET} on offer at once, or {MAX_ENTRIES:,} in all. "
            "If people ranked only the items that they were shown, set `unranked: absent`."
        )
    rows = np.flatnonzero(completed)
    unnamed = np.ones((len(rows), count), bool)
    among = completed[ranked.row]
    unnamed[(np.cumsum(completed) - 1)[ranked.row[among]], ranked.alternative[among]] = False
    row, alternative = np.nonzero(unnamed)
    return ranked.with_blanks(rows[row], alternative)

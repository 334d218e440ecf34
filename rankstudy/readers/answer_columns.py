"""Which columns of a wide file hold the answers. In doubt, ask."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from rankstudy.data import Ints
from rankstudy.errors import InputError
from rankstudy.readers.column_names import (
    families_of,
    holds_the_worst,
    position_of,
    stem_of,
)
from rankstudy.readers.item_names import refuse_labelled_items, with_items
from rankstudy.readers.labels import as_text, read_labels, without_no_value
from rankstudy.readers.layouts import LIST_SEPARATORS
from rankstudy.readers.lost_columns import (
    refuse_foreign_labels,
    refuse_lost_item,
    refuse_lost_pick,
    refuse_lost_position,
)
from rankstudy.readers.rank_columns import FEW_ROWS, rank_column_options, rank_values
from rankstudy.readers.request import Request
from rankstudy.readers.table import Column, Columns, Table, name_key
from rankstudy.wording import listing

_SAMPLE_ROWS = 300


def answer_columns(table: Table, request: Request) -> Columns:
    """In the ranks layout each heading has its item; in an ordering, the best comes first."""
    source = request.source
    if len(source.rank) > 1:
        columns = tuple(table.column(name, "rank") for name in source.rank)
    elif source.rank:
        columns = _named(table, source.rank[0], request)
    else:
        unclaimed = _unclaimed(table, request)
        sample = _sample(replace(table, columns=unclaimed))
        find = {"ranks": _find_ranks, "ordering": _find_positions, "list": _find_list}
        found = find[str(source.layout)](sample, source.missing)
        columns = tuple(unclaimed[sample.columns.index(column)] for column in found)
    if len(source.rank) < 2 and source.layout != "list":
        _refuse_lost_columns(table, columns, request)
    if source.layout == "ordering":
        if len(source.rank) < 2:
            return _worst_last(table, _by_position(columns))
        if [name_key(columns[end].name) for end in (0, -1)] == ["worst", "best"]:
            raise table.fault("`rank` lists the columns from worst to best. List the best first.")
    if source.layout == "ranks":
        refuse_labelled_items(columns, source)
        return with_items(table, columns, request)
    return columns


def _sample(table: Table, also: Sequence[int] = ()) -> Table:
    spread = np.linspace(0, len(table) - 1, _SAMPLE_ROWS)
    return table.take(np.union1d(spread.astype(int), np.array(also, int)))


def _rare_rows(table: Table, missing: Sequence[str]) -> list[int]:
    """A few rows with a value for each column that has none in the sample."""
    rows: list[int] = []
    for column, sampled in zip(table.columns, _sample(table).columns, strict=True):
        if len(table) > _SAMPLE_ROWS and np.isnan(rank_values(sampled, missing, 1)).all():
            rows += np.flatnonzero(~np.isnan(rank_values(column, missing, 1)))[:5].tolist()
    return rows


def _refuse_lost_columns(table: Table, columns: Columns, request: Request) -> None:
    missing = request.source.missing
    sample = _sample(table, _rare_rows(table, missing) if request.source.layout == "ranks" else ())
    sampled = dict(zip(table.columns, sample.columns, strict=True))
    chosen = tuple(sampled.pop(column) for column in columns)
    roles = {*request.role_keys, "id"}
    others = tuple(column for column in sampled.values() if name_key(column.name) not in roles)
    if request.source.layout == "ordering":
        numbers = {number for stem, number in map(position_of, columns) if stem}
        has_hole = bool(numbers) and len(numbers) < max(numbers)
        refuse_lost_position(sample, chosen, others, missing, has_hole)
    elif len(columns) > 1:
        refuse_lost_item(sample, chosen, others, missing)
        refuse_lost_pick(sample, chosen, others, missing)
        if table.tool:
            refuse_foreign_labels(columns)


def _named(table: Table, name: str, request: Request) -> Columns:
    """The columns of the question or prefix `name`, or else the column itself."""
    key = name_key(name)
    if request.source.layout != "list":
        for group in families_of(table.columns, request.source.layout == "ordering"):
            heading = group[0].heading
            text = heading.alias.removesuffix(heading.item)
            if key in map(name_key, (stem_of(group[0]), text)):
                return group
        prefixed = tuple(c for c in table.columns if re.match(_prefix(key), name_key(c.name)))
        if len(prefixed) > 1:
            return prefixed
    return (table.column(name, "rank"),)


def _prefix(key: str) -> str:
    """`Q1` leads `Q1_2` but not `Q12`, while `rank` leads `rank2`."""
    return re.escape(key) + (" " if key[-1:].isdigit() else r"[ \d]")


def _unclaimed(table: Table, request: Request) -> Columns:
    roles = {*request.role_keys, *request.term_keys, "", "id"}
    return tuple(
        column
        for column in table.columns
        if name_key(column.name) not in roles
        and name_key(column.heading.alias) not in roles - {""}
        and not (
            request.source.layout == "ranks" and name_key(stem_of(column)) in request.term_keys
        )
    )


def _by_position(columns: Columns) -> Columns:
    if len({position_of(column)[0] for column in columns}) > 1:
        return columns
    return tuple(sorted(columns, key=lambda column: position_of(column)[1]))


def _worst_last(table: Table, columns: Columns) -> Columns:
    worst = tuple(filter(holds_the_worst, columns))
    if worst in ((), columns, columns[-1:]):
        return columns
    if len(columns) == 2:
        return columns[::-1]
    raise table.fault(
        f"the order of the columns [{listing(column.name for column in columns)}] is unclear. "
        "List them under `rank`, from the best to the very worst."
    )


def _find_ranks(sample: Table, missing: Sequence[str]) -> Columns:
    families = families_of(sample.columns)
    if sample.tool:
        families = [family for family in families if family[0].heading.question]
    options = rank_column_options(sample, families, missing)
    if len(options) != 1:
        _refuse_hiding_code(sample, families, missing)
        raise _ask(sample, "ranks", options)
    return options[0]


def _refuse_hiding_code(sample: Table, families: list[Columns], missing: Sequence[str]) -> None:
    """The commonest cell that is no rank, if the ranks are found once it counts as blank."""
    strays: dict[str, list[tuple[Column, int]]] = {}
    for column in sample.columns:
        values = rank_values(column, missing, len(sample.columns))
        is_stray = np.isin(values, (0, 9)) & (values >= 1).any()
        for row in np.flatnonzero(is_stray).tolist():
            strays.setdefault(column.quote(row)[1:-1], []).append((column, row))
    if not strays:
        return
    code = max(strays, key=lambda cell: len(strays[cell]))
    options = rank_column_options(sample, families, [*missing, code])
    for column, row in strays[code]:
        if len(options) == 1 and column in options[0]:
            raise column.error(
                row,
                f"{code!r} keeps the columns of ranks from being found. If it means no rank, "
                "list it under `missing`. Otherwise name the columns under `rank`.",
            )


def _find_positions(sample: Table, missing: Sequence[str]) -> Columns:
    if len(sample.columns) < 2:
        raise _ask(sample, "positions", [])
    labels = without_no_value(read_labels(sample.columns, (*missing, "0")))
    codes = dict(zip(sample.columns, labels.codes.reshape(-1, len(sample)), strict=True))
    numbered = [
        group
        for group in families_of(sample.columns, numbered=True)
        if _is_ordering(np.column_stack([codes[column] for column in group]))
    ]
    if len(numbered) > 1:
        raise _ask(sample, "positions", numbered)
    if numbered:
        others = (c for c in sample.columns if c not in numbered[0] and holds_the_worst(c))
        drawn_on = {column: codes[column] for column in numbered[0]}
        return (*numbered[0], *(c for c in others if _shares_items(c, {c: codes[c], **drawn_on})))
    # Names that give no hint are safe only if every other column draws on the same items.
    related = tuple(column for column in sample.columns if _shares_items(column, codes))
    if len(labels.names) <= len(sample.columns):
        related = tuple(column for column in sample.columns if (codes[column] >= 0).any())
    if len(related) > 1 and _is_ordering(np.column_stack([codes[c] for c in related])):
        return related
    raise _ask(sample, "positions", [])


def _is_ordering(codes: Ints) -> bool:
    """Whether answers seldom repeat an item, while the columns have items in common."""
    codes = np.sort(codes[(codes >= 0).any(axis=1)], axis=1)
    repeats = ((np.diff(codes) == 0) & (codes[:, 1:] >= 0)).any(axis=1)
    items = len(np.unique(codes[codes >= 0]))
    few_items = len(codes) < FEW_ROWS or items < (codes >= 0).sum() / 2
    return bool(len(codes) and few_items and repeats.mean() <= 0.5)


def _shares_items(column: Column, codes: dict[Column, Ints]) -> bool:
    own = codes[column][codes[column] >= 0]
    others = np.concatenate([cells for other, cells in codes.items() if other is not column])
    return bool(np.isin(own, others).sum() > len(own) / 4)


def _find_list(sample: Table, missing: Sequence[str]) -> Columns:
    if len(sample.columns) == 1:
        return sample.columns
    for separator in LIST_SEPARATORS:
        lists = [(column,) for column in sample.columns if _often_holds(column, separator)]
        if len(lists) == 1:
            return lists[0]
        if lists:
            raise _ask(sample, "lists", lists)
    raise _ask(sample, "lists", [])


def _often_holds(column: Column, separator: str) -> bool:
    text = as_text(column.cells)
    holding = np.count_nonzero(pc.match_substring(text, separator))
    return bool(holding > np.count_nonzero(pc.utf8_length(text)) / 4)


def _ask(sample: Table, what: str, options: Sequence[Columns]) -> InputError:
    def names(columns: Columns) -> str:
        return f"[{listing(column.name for column in columns)}]"

    if options:
        problem = f"the {what} could be in {' or in '.join(map(names, options[:5]))}"
    elif not sample.columns:
        problem = f"no column is left to hold the {what}"
    else:
        problem = f"cannot tell which of the columns {names(sample.columns)} hold the {what}"
    also = ", and that the header's rows line up" if sample.tool and not options else ""
    return sample.lacks(
        f"{problem}. Name the columns, or their prefix, under `rank`; and check `layout`{also}."
    )

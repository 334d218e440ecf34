"""Cells as numbers, with a decimal point or a decimal comma."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rankstudy.data import Flags, Floats
from rankstudy.readers.labels import NO_VALUE, distinct_cells, with_codes
from rankstudy.readers.table import Column

_GROUP_MARKS = {".": "[, ']", ",": "[. ']"}


def _plain(text: pa.Array) -> pa.Array:
    """Without capitals, outer spaces, or typographic digits, spaces and minus signs."""
    text = pc.utf8_lower(pc.utf8_trim_whitespace(pc.utf8_normalize(text, "NFKD")))
    return pc.replace_substring(text, "−", "-")


def _under_mark(text: pa.Array, mark: str) -> Floats:
    """The numbers that `text` spells with this decimal mark, and nan elsewhere."""
    whole = rf"(\d+|[1-9]\d?\d?({_GROUP_MARKS[mark]}\d\d\d)+)"
    pattern = rf"^[-+]?({whole}([{mark}]\d*)?|[{mark}]\d+)(e[-+]?\d+)?$"
    valid = pc.if_else(pc.match_substring_regex(text, pattern), text, "nan")
    digits = pc.replace_substring_regex(valid, _GROUP_MARKS[mark] + r"|^\+", "")
    return pc.replace_substring(digits, mark, ".").cast(pa.float64()).to_numpy()


def _shown_mark(with_point: Floats, with_comma: Floats) -> str | None:
    """The mark that more cells need: 1.5 needs a point, while 1.500 could have either."""
    balance = np.isnan(with_comma).sum() - np.isnan(with_point).sum()
    return None if balance == 0 else "." if balance > 0 else ","


def decimal_marks(cells: Iterable[str]) -> set[str]:
    """The marks that any of the cells need."""
    text = _plain(pa.array(list(cells), pa.string()))
    point, comma = (~np.isnan(_under_mark(text, mark)) for mark in ".,")
    return {mark for mark, needs in ((".", point & ~comma), (",", comma & ~point)) if needs.any()}


def parse_numbers(column: Column, missing: Sequence[str] = ()) -> tuple[Floats, Flags]:
    """The numbers, with nan for any other cell, and which of those cells are not just blank."""
    missing = with_codes(column, missing)
    values, unreadable = _parse(column, missing)
    codes = _under_mark(pa.array(missing, pa.string()), ".") if missing else np.empty(0)
    infinite = np.isinf(values)
    if (unusable := infinite | np.isin(values, codes)).any():
        values = np.where(unusable, np.nan, values)
    return values, unreadable | infinite


def glance_at_numbers(column: Column, missing: Sequence[str] = ()) -> tuple[Floats, Flags]:
    """For a column that may go unused, whose decimal mark must therefore raise no question."""
    return parse_numbers(replace(column, origin=replace(column.origin, decimal=".")), missing)


def _parse(column: Column, missing: Sequence[str]) -> tuple[Floats, Flags]:
    if column.origin.decimal == "." or not column.holds_text:
        with suppress(pa.ArrowInvalid):
            values = column.cells.cast(pa.float64(), safe=False).to_numpy()
            return values, np.zeros(len(values), bool)
    distinct, which = distinct_cells(column.cells)
    text = _plain(distinct)
    readings = {mark: _under_mark(text, mark) for mark in ".,"}
    mark = column.origin.decimal or _shown_mark(*readings.values())
    if mark is None:
        _refuse_ambiguous(column, (np.abs(readings["."] - readings[","]) > 0)[which])
    values = readings[mark or "."].copy()
    for word, value in (("false", 0), ("true", 1)):
        values[_among(text, [word])] = value
    blank = _among(text, [*NO_VALUE, *(code.lower() for code in missing)])
    return values[which], (np.isnan(values) & ~blank)[which]


def _among(text: pa.Array, words: list[str]) -> Flags:
    return pc.is_in(text, pa.array(words)).to_numpy(zero_copy_only=False)


def _refuse_ambiguous(column: Column, ambiguous: Flags) -> None:
    if ambiguous.any():
        row = int(ambiguous.argmax())
        raise column.error(
            row,
            f"the mark in {column.quote(row)} could set off decimals or thousands. "
            'Add `decimal: "."` or `decimal: ","` under `data`.',
        )


def read_numbers(column: Column, missing: Sequence[str] = (), remedy: str = "") -> Floats:
    """The numbers, with nan for blanks. Any other cell is an error."""
    values, unreadable = parse_numbers(column, missing)
    if unreadable.any():
        row = int(unreadable.argmax())
        cell = column.quote(row)
        may_be_the_mark = column.origin.decimal == "," and any(map(str.isdigit, cell))
        style = " with a decimal comma (see `decimal`)" if may_be_the_mark else ""
        raise column.error(row, f"{cell} is not a number{style}. Correct it{remedy}.")
    return values

"""Find the header among the first rows of a sheet, be it one row or a survey tool's several."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate

import numpy as np

from rankstudy.readers.labels import NO_VALUE
from rankstudy.readers.table import Heading, name_key, shared_start

HEAD_ROWS = 100
QUALTRICS = "Qualtrics"
SURVEYMONKEY = "SurveyMonkey"
_SURVEYMONKEY_ID = "respondent id"

Row = Sequence[str]


@dataclass(frozen=True)
class Header:
    headings: tuple[Heading, ...]
    start: int
    stop: int  # the data are rows[stop:]
    tool: str | None = None
    guessed: bool = False

    def in_words(self) -> str:
        if self.tool:
            return f"{self.tool} header in rows {self.start + 1} to {self.stop}"
        return f"header in row {self.stop}"

    def columns_among(self, keys: Collection[str]) -> list[int]:
        return [
            index
            for index, heading in enumerate(self.headings)
            if name_key(heading.name) in keys or name_key(heading.alias) in keys
        ]


def find_header(rows: Sequence[Row], keys: Collection[str], declared: int | None) -> Header | None:
    """`keys` are those of column names to expect. None if the rows hold no header."""
    width = max(map(len, rows), default=0)
    rows = [[cell.strip() for cell in row] + [""] * (width - len(row)) for row in rows]
    if not any(map(any, rows)) or (declared or 0) > len(rows):
        return None
    if declared:
        return header_at(rows, declared - 1)
    start = _first_row_of_table(rows, keys)
    if start is None:
        return None
    above = header_at(rows, start - 1) if start else None
    return replace(above if above and above.tool else header_at(rows, start), guessed=True)


def _first_row_of_table(rows: Sequence[Row], keys: Collection[str]) -> int | None:
    """The row with most of the expected names, or else the first that spans the table."""
    expected = {*keys, _SURVEYMONKEY_ID}
    named = [len({name_key(cell) for cell in row} & expected) for row in rows[: HEAD_ROWS // 4]]
    if max(named):
        return named.index(max(named))
    filled = np.array([[bool(cell) for cell in row] for row in rows])
    uses = filled.sum(axis=0)
    in_table = np.flatnonzero(uses > uses.max() / 4)
    # A title fills the first column, and the header over a column of row names does not.
    spans = filled[:, in_table[1:] if len(in_table) > 1 else in_table].mean(axis=1)
    # A header with gaps spans less than the data below it.
    upwards = range(int(np.argmax(spans > 2 / 3 * spans.max())), -1, -1)
    return next((i for i in upwards if any(rows[i]) and not _is_data(rows[i], rows[i + 1 :])), None)


def _is_data(row: Row, below: Sequence[Row]) -> bool:
    """Whether most cells look like others in their column, and none is a word above numbers."""
    others = [other for other in below if other != row]  # joined files repeat their header
    alike = []
    for cell, *column in zip(row, *others, strict=True):
        if cell.lower() in NO_VALUE:
            continue
        shapes = {_shape(other) for other in column if other.lower() not in NO_VALUE}
        if cell[0].isalpha() and shapes and not any(shape[0].isalpha() for shape in shapes):
            return False
        alike.append(_shape(cell) in shapes)
    return sum(alike) > len(alike) / 2


def _shape(cell: str) -> str:
    """A word as it is; a number or a date without its particular digits."""
    return cell if cell[0].isalpha() else re.sub(r"\d", "0", cell)


def header_at(rows: Sequence[Row], start: int) -> Header:
    top, second, third = (rows[i] if i < len(rows) else [] for i in range(start, start + 3))
    has_import_ids = any(cell.startswith('{"ImportId"') for cell in third)
    if has_import_ids or ("ResponseId", "Response ID") in zip(top, second, strict=False):
        return Header(labelled_headings(top, second), start, start + 2 + has_import_ids, QUALTRICS)
    if _is_surveymonkey(top, second):
        return Header(_surveymonkey_headings(top, second), start, start + 2, SURVEYMONKEY)
    return Header(tuple(Heading(name) for name in top), start, start + 1)


def labelled_headings(tags: Row, texts: Row) -> tuple[Heading, ...]:
    """Columns `Q3_1` and `Q3_7` with the texts `Rank these - Bus` and `Rank these - Car`."""
    questions = [
        match[1] if " - " in text and (match := re.fullmatch(r"(.+)_\d+", tag)) else ""
        for tag, text in zip(tags, texts, strict=True)
    ]
    lead_ins = {
        question: _lead_in([t for q, t in zip(questions, texts, strict=True) if q == question])
        for question, columns in Counter(questions).items()
        if question and columns > 1
    }
    return tuple(
        Heading(tag, text, question, text.removeprefix(lead_ins[question]).strip())
        if question in lead_ins
        else Heading(tag, text)
        for tag, text, question in zip(tags, texts, questions, strict=True)
    )


def _lead_in(texts: list[str]) -> str:
    # Not each text's last " - ", since an item's name may hold one too.
    question, dash, _ = shared_start(texts).rpartition(" - ")
    return question + dash


def _is_surveymonkey(top: Row, second: Row) -> bool:
    """The second row has labels under the gaps that follow a question, and none under the id."""
    pairs = list(zip(top, second, strict=False))
    first = next(((upper, lower) for upper, lower in pairs if upper or lower), ("", ""))
    if not first[0] or first[1]:
        return False
    labels = [lower for upper, lower in pairs if not upper and re.search(r"[^\d\s.,-]", lower)]
    return name_key(first[0]) == _SURVEYMONKEY_ID or (sum(map(bool, top)) > 1 and bool(labels))


def _surveymonkey_headings(top: Row, second: Row) -> tuple[Heading, ...]:
    """A question stands above its first column only. It has items if a later one has a label."""
    firsts = accumulate((index if upper else 0 for index, upper in enumerate(top)), max)
    columns = list(zip(firsts, top, second, strict=True))
    with_items = {first for first, upper, lower in columns if lower and not upper}
    return tuple(
        Heading(f"{top[first]} - {lower}", lower, top[first], lower)
        if lower and first in with_items
        else Heading(upper, lower)
        for first, upper, lower in columns
    )

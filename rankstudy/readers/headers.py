"""Find the header among the first rows of a sheet, be it one row or a survey tool's several."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import zip_longest

import numpy as np

from rankstudy.readers.table import Heading, name_key, shared_start

HEAD_ROWS = 100
QUALTRICS = "Qualtrics"
SURVEYMONKEY = "SurveyMonkey"

Row = Sequence[str]


@dataclass(frozen=True)
class Header:
    headings: tuple[Heading, ...]
    start: int
    stop: int  # the data are rows[stop:]
    tool: str | None = None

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
    """`keys` are those of column names to expect. None if there is nothing in the rows."""
    width = max(map(len, rows), default=0)
    rows = [[cell.strip() for cell in row] + [""] * (width - len(row)) for row in rows]
    if not any(map(any, rows)) or (declared or 0) > len(rows):
        return None
    if declared:
        return header_at(rows, declared - 1)
    start = _first_row_of_table(rows, keys)
    above = header_at(rows, start - 1) if start else None
    return above if above and above.tool else header_at(rows, start)


def _first_row_of_table(rows: Sequence[Row], keys: Collection[str]) -> int:
    """The row with most of the expected names, or else the first that spans the table."""
    named = [len({name_key(cell) for cell in row} & set(keys)) for row in rows[: HEAD_ROWS // 4]]
    if max(named):
        return named.index(max(named))
    filled = np.array([[bool(cell) for cell in row] for row in rows])
    uses = filled.sum(axis=0)
    in_table = np.flatnonzero(uses > uses.max() / 4)
    # A title fills the first column, and the header over a column of row names does not.
    spans = filled[:, in_table[1:] if len(in_table) > 1 else in_table].mean(axis=1)
    return int(np.argmax(spans > 2 / 3 * spans.max()))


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
    return name_key(first[0]) == "respondent id" or (sum(map(bool, top)) > 1 and bool(labels))


def _surveymonkey_headings(top: Row, second: Row) -> tuple[Heading, ...]:
    headings = []
    question = ""
    for upper, lower, following in zip_longest(top, second, top[1:], fillvalue="end"):
        question = upper or question
        if lower and not (upper and following):
            headings.append(Heading(f"{question} - {lower}", lower, question, lower))
        else:
            headings.append(Heading(upper, lower))
    return tuple(headings)

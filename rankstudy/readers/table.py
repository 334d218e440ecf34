"""Columns of raw cells that know where in the file they came from."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import takewhile
from typing import Any

import pyarrow as pa
from numpy.typing import NDArray

from rankstudy.data import Ints
from rankstudy.errors import InputError
from rankstudy.settings.base import suggest

MAX_COLUMNS = 20_000


def name_key(name: str) -> str:
    """What `own.Xbox`, `OWN_XBOX` and `own [Xbox]` have in common."""
    folded = unicodedata.normalize("NFKC", name).casefold()
    return re.sub(r"[\s_.\[\]-]+", " ", folded).strip()


def shared_start(texts: list[str]) -> str:
    same = takewhile(lambda letters: len(set(letters)) == 1, zip(*texts, strict=False))
    return "".join(letters[0] for letters in same)


@dataclass(frozen=True)
class Heading:
    name: str  # "" for a column without one
    alias: str = ""  # a second name, such as the text of the question
    question: str = ""  # where a survey tool spreads one question over a column per item
    item: str = ""


@dataclass(frozen=True, eq=False)
class Origin:
    file: str
    rows: NDArray[Any]  # per row of the table, the number by which the user knows it
    unit: str = "row"
    decimal: str | None = "."  # None if the file leaves it open

    def place(self, row: int) -> str:
        return f"{self.unit} {self.rows[row]}"

    def error(self, row: int, message: str, column: str = "") -> InputError:
        in_column = f", column {column!r}" if column else ""
        return InputError(f"{self.file}, {self.place(row)}{in_column}: {message}")


@dataclass(frozen=True, eq=False)
class Column:
    heading: Heading
    cells: pa.ChunkedArray  # text or numbers
    origin: Origin
    value_labels: Mapping[str, str] = field(default_factory=dict)  # by code, in order
    ordered: bool = False  # an ordered categorical, whose value labels are its levels

    @property
    def name(self) -> str:
        return self.heading.name

    @property
    def holds_text(self) -> bool:
        return bool(pa.types.is_string(self.cells.type))

    def quote(self, row: int) -> str:
        cell = self.cells[int(row)].as_py()
        return repr(f"{cell:g}" if isinstance(cell, float) else str(cell).strip()[:80])

    def error(self, row: int, message: str) -> InputError:
        return self.origin.error(row, message, self.name)

    def fault(self, message: str) -> InputError:
        """An error about the column as a whole."""
        return InputError(f"{self.origin.file}, column {self.name!r}: {message}")


Columns = tuple[Column, ...]


@dataclass(frozen=True, eq=False)
class Table:
    columns: Columns
    origin: Origin
    form: tuple[str, ...]  # what was found out about the file, in words
    tool: str | None = None  # the survey tool that wrote it
    unread: tuple[str, ...] = ()  # names of a large file's other columns
    alternatives: Mapping[str, str] = field(default_factory=dict)  # PrefLib's names, by number
    guessed_header_row: int | None = None

    def __len__(self) -> int:
        return len(self.origin.rows)

    @cached_property
    def _by_key(self) -> dict[str, list[Column]]:
        found: dict[str, list[Column]] = {}
        for column in self.columns:
            for key in {name_key(column.name), name_key(column.heading.alias)} - {""}:
                found.setdefault(key, []).append(column)
        return found

    def find(self, name: str) -> Column | None:
        """The column of exactly this name, or else the one that differs in case or punctuation."""
        near = self._by_key.get(name_key(name), [])
        matches = [column for column in near if column.name == name] or near
        if len(matches) > 1:
            raise self.fault(f"{len(matches)} columns are named {name!r}. Rename all but one.")
        return matches[0] if matches else None

    def column(self, name: str, key: str) -> Column:
        """The column that the config names under `key`."""
        if (column := self.find(name)) is None:
            names = [column.name for column in self.columns if column.name]
            advice = suggest(name, [*names, *self.unread])
            raise self.lacks(f"there is no column {name!r} for `{key}`. {advice}")
        return column

    def take(self, rows: Ints) -> Table:
        if len(rows) == len(self):
            return self
        origin = replace(self.origin, rows=self.origin.rows[rows])
        columns = (replace(c, cells=c.cells.take(rows), origin=origin) for c in self.columns)
        return replace(self, columns=tuple(columns), origin=origin)

    def fault(self, message: str) -> InputError:
        return InputError(f"{self.origin.file}: {message}")

    def lacks(self, message: str) -> InputError:
        """An error about a column that was not found, as happens under the wrong header."""
        if (row := self.guessed_header_row or 1) > 1:
            message += f" Row {row} was taken for the header; if it is not, set `header_row`."
        return self.fault(message)

"""What reading a file gives: the data, and an account of how they were read."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from rankstudy.data import Dataset, Ints

FactorLevels = Mapping[str, tuple[str, ...]]  # each with its reference level first


@dataclass(frozen=True)
class LeftOut:
    reason: str
    people: int
    first_place: str  # where the first of them is in the file, such as "row 7"


@dataclass(frozen=True)
class Account:
    """People are counted with their frequency weights. Any text here may come from the file."""

    file: str
    form: tuple[str, ...]  # what was found: the separator, the header row, the answers' columns
    people: int
    left_out: tuple[LeftOut, ...]
    first_answer: str
    base: str | None  # None for ordered outcomes
    notes: tuple[tuple[str, str], ...]  # topic and text: alternatives, reference levels, weights

    def lines(self) -> list[tuple[str, str]]:
        """The whole account as pairs of a topic and plain text, for any report to lay out."""
        return [
            ("Data", self.file),
            ("Read as", "; ".join(self.form)),
            ("People used", f"{self.people:,}"),
            ("People left out", self._left_out_in_words()),
            ("First answer", self.first_answer),
            *([("Base", self.base)] if self.base else []),
            *self.notes,
        ]

    def _left_out_in_words(self) -> str:
        groups = [f"{g.people:,} {g.reason} (first: {g.first_place})" for g in self.left_out]
        return "; ".join(groups) or "none"


@dataclass(frozen=True, eq=False)
class Content:
    """The part of a `Reading` that depends on the kind of answer."""

    data: Dataset
    first_answer: str
    factor_levels: FactorLevels
    notes: tuple[tuple[str, str], ...]


@dataclass(frozen=True, eq=False)
class Reading:
    """Every array has one entry per person of `data`."""

    data: Dataset
    account: Account
    markers: Mapping[str, NDArray[Any]]  # the text of each marker column, "" where blank
    data_rows: Ints  # each person's first data row, counted from 1 as `exclude` counts
    factor_levels: FactorLevels
    answer_columns: Mapping[str, str]  # each with its item, in the ranks layout

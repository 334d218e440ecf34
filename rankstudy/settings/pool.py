"""Real people's covariates and choice sets, for a DGP to draw from.

The hash of the file's text seeds the streams. So a plain CSV file that fits the DGP is taken
literally, and any other is first tidied by the readers and hashed as the plain file it stands for.
"""

import csv
import hashlib
import io
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import isfinite
from pathlib import Path

import numpy as np

from rankstudy.data import INTERCEPT, MAX_CHOICE_SET, Floats, Ints, People, Rankings, starts_of
from rankstudy.settings.base import suggest

MAX_BYTES = 200 * 2**20
NOT_COVARIATES = ("id", "task", "alt", "rank")

NumberedRow = tuple[int, Sequence[str]]
# By id, task and alternative: the line in the file, and the numbers on it.
Records = dict[str, dict[str, dict[str, tuple[int, list[float]]]]]


@dataclass(frozen=True, eq=False)
class Pool:
    rows: Rankings  # the ranks mean nothing, and the weights are chances of being drawn
    sha256: str

    @cached_property
    def varying(self) -> frozenset[str]:
        """The covariates that differ between the alternatives of some task."""
        first = self.rows.task_start[self.rows.task_of_row]
        return frozenset(name for name, x in self.rows.covariates.items() if (x != x[first]).any())


@dataclass(frozen=True)
class PoolRequest:
    """A file, and the names that a DGP expects in it, as the config spells them."""

    path: Path
    file: str
    weight: str | None
    alternatives: frozenset[str]
    covariates: tuple[str, ...]

    def is_met_by(self, rows: Rankings) -> bool:
        has_covariates = set(self.covariates) <= set(rows.covariates)
        return has_covariates and set(rows.alternatives) == self.alternatives


# Gives the header and the rows as a plain file would have them. The readers lie in a higher layer.
Tidier = Callable[[PoolRequest], Sequence[NumberedRow]]


def read_pool(request: PoolRequest, tidy: Tidier | None) -> Pool:
    if request.path.stat().st_size > MAX_BYTES:
        raise ValueError(f"larger than {MAX_BYTES >> 20} MB. Keep a random sample of the people")
    try:
        # Universal newlines, so that a checkout with other line ends is still the same DGP.
        text = request.path.read_text(encoding="utf-8-sig")
        columns, records = _parse(_plain_rows(text), request.weight)
        rows = _arrange(columns, records, request.weight)
    except (ValueError, csv.Error):
        if tidy is None:
            raise
        return _tidied(request, tidy)
    if tidy and not request.is_met_by(rows):
        return _tidied(request, tidy)
    _refuse_two_meanings(columns, records)
    return Pool(rows, _sha256(text))


def _tidied(request: PoolRequest, tidy: Tidier) -> Pool:
    numbered = tidy(request)
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(cells for _, cells in numbered)
    rows = _arrange(*_parse(iter(numbered), request.weight), request.weight)
    return Pool(rows, _sha256(text.getvalue()))


def _sha256(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def _plain_rows(text: str) -> Iterator[NumberedRow]:
    reader = csv.reader(io.StringIO(text))
    return ((reader.line_num, cells) for cells in reader)


def _refuse_two_meanings(columns: Sequence[str], records: Records) -> None:
    """Where the literal reading works, but would group the rows otherwise than a tidied one."""
    _refuse_padding("id", records)
    for person in records.values():
        _refuse_padding("task", person)
    for index, name in enumerate(columns):
        if name.strip().casefold() == "task" and any(
            len({values[index] for _, values in task.values()}) > 1
            for person in records.values()
            for task in person.values()
        ):
            raise ValueError(
                f"the column '{name}' could be the task or a covariate. "
                "Name it 'task', or something else altogether"
            )


def _refuse_padding(column: str, labels: Iterable[str]) -> None:
    seen: dict[str, str] = {}
    for label in labels:
        if (other := seen.setdefault(label.strip(), label)) != label:
            raise ValueError(
                f"column '{column}' holds both '{other}' and '{label}'. Remove the spaces"
            )


def _parse(rows: Iterator[NumberedRow], weight: str | None) -> tuple[list[str], Records]:
    _, names = next(rows, (1, ()))
    header = [unguarded(name) for name in names]
    for name in ("id", "alt", *([weight] if weight else [])):
        if name not in header:
            raise ValueError(f"no column '{name}'. {suggest(name, header)}")
    for name, count in Counter([INTERCEPT, *header]).items():
        if count > 1:
            raise ValueError(f"the name '{name}' is taken. Rename the column")
    columns = [name for name in header if name not in NOT_COVARIATES]
    records: Records = {}
    for line, cells in rows:
        if not any(cells):
            continue
        if len(cells) != len(header):
            raise ValueError(f"row {line} has {len(cells)} cells. Give it {len(header)}")
        row = dict(zip(header, cells, strict=True))
        task = records.setdefault(row["id"], {}).setdefault(row.get("task", ""), {})
        if (alternative := unguarded(row["alt"])) in task:
            raise ValueError(f"row {line} repeats '{alternative}'. Remove it, or add a task column")
        task[alternative] = line, [_number(row, name, line) for name in columns]
    if not records:
        raise ValueError("no rows. Add one for each person, task and alternative")
    return columns, records


def unguarded(label: str) -> str:
    """Without the apostrophe that keeps a spreadsheet from running a label as a formula."""
    return re.sub(r"^'(?=\s*[=+@-])", "", label)


def _number(row: Mapping[str, str], column: str, line: int) -> float:
    try:
        if isfinite(number := float(row[column])):
            return number
    except ValueError:
        pass
    raise ValueError(f"row {line}, column '{column}' holds '{row[column]}'. Give a number")


def _arrange(columns: Sequence[str], records: Records, weight: str | None) -> Rankings:
    tasks = [task for person in records.values() for task in person.values()]
    for task in tasks:
        if not 2 <= len(task) <= MAX_CHOICE_SET:
            line, _ = next(iter(task.values()))
            raise ValueError(f"the task in row {line} needs 2 to {MAX_CHOICE_SET} alternatives")
    labels, alternative = np.unique([name for task in tasks for name in task], return_inverse=True)
    numbers = np.array([values for task in tasks for _, values in task.values()])
    covariates = dict(zip(columns, np.ascontiguousarray(numbers.T), strict=True))
    person_start = starts_of(np.array([len(person) for person in records.values()]))
    task_start = starts_of(np.array([len(task) for task in tasks]))
    chances = np.ones(len(records))
    if weight:
        chances = _per_person(covariates.pop(weight, None), task_start[person_start])
    people = People(np.arange(len(records)), chances / chances.sum())
    ranks = np.ones_like(alternative)
    return Rankings(
        tuple(labels.tolist()), 0, people, person_start, task_start, alternative, ranks, covariates
    )


def _per_person(weights: Floats | None, row_start: Ints) -> Floats:
    if weights is not None and weights.min() >= 0 and weights.any():
        own = weights[row_start[:-1]]
        if np.array_equal(np.repeat(own, np.diff(row_start)), weights):
            return own
    raise ValueError("give each person one weight, of 0 or more, on all of their rows")

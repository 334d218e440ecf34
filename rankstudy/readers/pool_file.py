"""The file of real people that a DGP resamples."""

import re
from collections import Counter
from collections.abc import Collection
from itertools import compress

import numpy as np

from rankstudy.data import INTERCEPT, MAX_CHOICE_SET, Floats, Ints, People, Rankings, starts_of
from rankstudy.errors import InputError
from rankstudy.readers.files import open_table
from rankstudy.readers.labels import encode, filled_labels, first_repeat, positions
from rankstudy.readers.numbers import parse_numbers
from rankstudy.readers.request import Request
from rankstudy.readers.table import Column, Table
from rankstudy.settings.base import suggest
from rankstudy.settings.pool import NOT_COVARIATES, Pool, PoolRequest
from rankstudy.settings.source import DataSource

MAX_BYTES = 200 * 2**20  # every worker gets a copy
MAX_SPELLINGS = 10_000  # of all alternatives together

_SAVE_PLAINLY = (
    "Save it as a comma-separated UTF-8 file with a header row, decimal points "
    "and no marks between thousands."
)


def read_pool(request: PoolRequest) -> Pool:
    if not request.path.is_file():
        raise InputError(f"{request.file}: no such file. Paths are relative to the config")
    if request.path.stat().st_size > MAX_BYTES:
        raise InputError(
            f"{request.file}: larger than {MAX_BYTES >> 20} MB. Keep a random sample of the people"
        )
    # Without a layout that names its columns, none of a large file's is skipped.
    source = DataSource(layout="ranks", id="id", task="task", weight=request.weight)
    try:
        table = open_table(request.path, request.file, Request(source, (), ("alt",)))
        return Pool(_arrange(_columns(table, request), request))
    except InputError as error:
        cause, _, remedy = str(error).rpartition(". ")
        if "`" not in remedy:
            raise
        # That remedy names a key of an analysis, which `resample` does not have.
        raise InputError(f"{cause}. {_SAVE_PLAINLY}") from None


def _columns(table: Table, request: PoolRequest) -> dict[str, Column]:
    """By the config's spelling. A nameless column, such as one of row numbers, is left out."""
    names = {column: _unguarded(column.name) for column in table.columns if column.name}
    as_written, weight = set(names.values()), [request.weight] if request.weight else []
    expected = [*request.covariates, *weight]
    for name in (*NOT_COVARIATES, *expected):
        column = None if name in as_written else table.find(name)
        if column and column.name not in expected:
            names[column] = name
    for name in ("id", "alt", *weight):
        if name not in names.values():
            raise table.fault(f"no column '{name}'. {suggest(name, names.values())}")
    for name, count in Counter([INTERCEPT, *names.values()]).items():
        if count > 1:
            raise table.fault(f"the name '{name}' is taken. Rename the column.")
    return {name: column for column, name in names.items()}


def _unguarded(label: str) -> str:
    """Without the apostrophe that keeps a spreadsheet from running a label as a formula."""
    return re.sub(r"^'(?=\s*[=+@-])", "", label)


def _arrange(columns: dict[str, Column], request: PoolRequest) -> Rankings:
    """People, their tasks and those tasks' rows, each in order of first appearance."""
    person = filled_labels(columns["id"], encode(columns["id"].cells, keep_case=True)).codes
    task = _tasks(person, columns.get("task"))
    alternatives, alternative = _alternatives(columns["alt"], request.alternatives)
    if repeat := first_repeat(task * len(alternatives) + alternative):
        name = alternatives[alternative[repeat[1]]]
        raise columns["alt"].error(repeat[1], f"repeats '{name}'. Remove it, or add a task column.")
    sizes = np.bincount(task)
    if (wrong := ((sizes < 2) | (sizes > MAX_CHOICE_SET))[task]).any():
        message = f"this task needs 2 to {MAX_CHOICE_SET} alternatives."
        raise columns["alt"].error(int(wrong.argmax()), message)
    order = np.lexsort((task, person))
    first_rows = np.flatnonzero(np.diff(task[order], prepend=-1))
    chances = _chances(columns.get(request.weight or ""), person)
    others = (name for name in columns if name not in (*NOT_COVARIATES, request.weight))
    return Rankings(
        alternatives=alternatives,
        base=0,
        people=People(np.arange(len(chances)), chances / chances.sum()),
        person_start=starts_of(np.bincount(person[order[first_rows]])),
        task_start=np.append(first_rows, len(order)),
        alternative=alternative[order],
        rank=np.ones_like(order),
        covariates={name: _numbers(columns[name])[order] for name in others},
    )


def _tasks(person: Ints, column: Column | None) -> Ints:
    """Per row, the first row of its task."""
    label = filled_labels(column, encode(column.cells)).codes if column else 0
    _, first, task = np.unique(person * len(person) + label, return_index=True, return_inverse=True)
    return first[task]


def _alternatives(column: Column, listed: Collection[str]) -> tuple[tuple[str, ...], Ints]:
    labels = filled_labels(column, encode(column.cells, keep_case=True))
    if len(labels.names) > MAX_SPELLINGS:
        raise column.fault(f"{len(labels.names):,} different labels. Is this the right column?")
    spelt = [_as_listed(_unguarded(label), listed) for label in labels.names]
    names, codes = np.unique(spelt, return_inverse=True)
    return tuple(names.tolist()), codes[labels.codes]


def _as_listed(label: str, alternatives: Collection[str]) -> str:
    """The one alternative that the label can mean, or else the label."""
    if label in alternatives:
        return label
    matches = list(compress(alternatives, positions(alternatives, [label]) == 0))
    return matches[0] if len(matches) == 1 else label


def _chances(column: Column | None, person: Ints) -> Floats:
    chances = np.ones(person.max() + 1)
    if column:
        chances[person] = weights = _numbers(column)
        if weights.min() < 0 or not weights.any() or (chances[person] != weights).any():
            raise column.fault("give each person one weight, of 0 or more, on all of their rows.")
    return chances


def _numbers(column: Column) -> Floats:
    values, _ = parse_numbers(column)
    if (unusable := np.isnan(values)).any():
        row = int(unusable.argmax())
        cell = column.quote(row) if column.cells[row].is_valid else "''"
        raise column.error(
            row,
            f"{cell} is not a number. Give one, with the same decimal mark as the others, "
            "or delete the column if it is no covariate.",
        )
    return values

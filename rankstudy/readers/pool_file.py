"""A file that a DGP resamples, however it was saved, as the rows of a plain CSV file."""

from collections.abc import Collection
from contextlib import suppress
from itertools import compress

import numpy as np

from rankstudy.errors import InputError
from rankstudy.readers.files import open_table
from rankstudy.readers.labels import as_text, encode, filled_labels, positions
from rankstudy.readers.numbers import parse_numbers
from rankstudy.readers.request import Request
from rankstudy.readers.table import Column, Table
from rankstudy.settings.base import suggest
from rankstudy.settings.pool import NOT_COVARIATES, NumberedRow, PoolRequest, unguarded
from rankstudy.settings.source import DataSource

_SAVE_PLAINLY = (
    "Save it as a comma-separated UTF-8 file with a header row, decimal points "
    "and no marks between thousands."
)


def tidy_pool(request: PoolRequest) -> list[NumberedRow]:
    """The header and then the rows, with names spelt as in the config."""
    try:
        return _rows(request)
    except InputError as error:
        cause, _, remedy = str(error).rpartition(". ")
        if "`" not in remedy:
            raise
        # That remedy names a key of an analysis, which `resample` does not have.
        raise InputError(f"{cause}. {_SAVE_PLAINLY}") from None


def _rows(request: PoolRequest) -> list[NumberedRow]:
    # Without a layout that names its columns, none of a large file's is skipped.
    source = DataSource(layout="ranks", id="id", task="task", weight=request.weight)
    table = open_table(request.path, request.file, Request(source, (), ("alt",)))
    names = _names(table, request)
    cells = [_cells(column, name, request) for column, name in names.items()]
    rows = zip(table.origin.rows.tolist(), zip(*cells, strict=True), strict=True)
    return [(0, list(names.values())), *rows]


def _names(table: Table, request: PoolRequest) -> dict[Column, str]:
    """A column without a name, such as one of row numbers, is left out."""
    names = {column: column.name for column in table.columns if column.name}
    as_written = {unguarded(name) for name in names.values()}
    expected = [*request.covariates, *([request.weight] if request.weight else [])]
    for name in (*NOT_COVARIATES, *expected):
        column = None if name in as_written else table.find(name)
        if column and column.name not in expected:
            names[column] = name
    for name in ("id", "alt"):
        if name not in names.values():
            raise table.fault(f"no column '{name}'. {suggest(name, names.values())}")
    return names


def _cells(column: Column, name: str, request: PoolRequest) -> list[str]:
    if name == "rank":
        return [cell.strip() for cell in as_text(column.cells).to_pylist()]
    if name not in NOT_COVARIATES:
        return _numbers(column)
    labels = filled_labels(column, encode(column.cells, keep_case=name != "task"))
    if name != "alt":
        return list(labels.per_cell())
    spelt = [_as_listed(label, request.alternatives) for label in labels.names]
    return [spelt[code] for code in labels.codes]


def _as_listed(label: str, alternatives: Collection[str]) -> str:
    """The one alternative that the label can mean, or else the label."""
    if unguarded(label) in alternatives:
        return label
    matches = list(compress(alternatives, positions(alternatives, [unguarded(label)]) == 0))
    return matches[0] if len(matches) == 1 else label


def _numbers(column: Column) -> list[str]:
    values, _ = parse_numbers(column)
    if (unusable := np.isnan(values)).any():
        row = int(unusable.argmax())
        cell = column.quote(row) if column.cells[row].is_valid else "''"
        raise column.error(
            row,
            f"{cell} is not a number. Give one, with the same decimal mark as the others, "
            "or delete the column if it is no covariate.",
        )
    return list(map(_with_point, as_text(column.cells).to_pylist(), values.tolist()))


def _with_point(cell: str, value: float) -> str:
    """With the cell's own digits where it can, since the text is hashed."""
    text = cell.strip().replace(",", ".").replace("−", "-")
    with suppress(ValueError):
        if float(text) == value:
            return text
    return repr(value).removesuffix(".0")

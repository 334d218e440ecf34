"""Open any supported file as a table."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pyarrow.compute as pc

from rankstudy.errors import InputError
from rankstudy.readers.delimited import read_delimited
from rankstudy.readers.frames import read_frame, read_labelled, read_parquet
from rankstudy.readers.headers import QUALTRICS, SURVEYMONKEY
from rankstudy.readers.lost_columns import refuse_misaligned_labels
from rankstudy.readers.preflib import read_preflib
from rankstudy.readers.request import Request
from rankstudy.readers.sheets import without_empty_rows
from rankstudy.readers.table import Column, Table

MAX_FILE_BYTES = 4 * 2**30

Reader = Callable[[Path, str, Request], Table]


def _read_workbook(path: Path, file: str, request: Request) -> Table:
    from rankstudy.readers.workbooks import read_workbook  # openpyxl is slow to import

    return read_workbook(path, file, request)


_BINARY_READERS: dict[str, Reader] = {
    ".xlsx": _read_workbook,
    ".xlsm": _read_workbook,
    ".parquet": read_parquet,
    ".pq": read_parquet,
    ".dta": read_labelled,
    ".sav": read_labelled,
    ".zsav": read_labelled,
}
_NOT_READ = {
    **dict.fromkeys((".zip", ".gz", ".bz2", ".xz", ".zst", ".7z"), "Unpack it first."),
    **dict.fromkeys(
        (".xls", ".xlsb", ".ods", ".numbers", ".json", ".rds", ".rda", ".rdata", ".sas7bdat"),
        "Save the data as CSV, xlsx, Parquet, Stata or SPSS.",
    ),
}


def open_table(data: Path | pd.DataFrame, file: str, request: Request) -> Table:
    """A table with at least one row, and no empty ones."""
    table = _read_file(data, file, request) if isinstance(data, Path) else read_frame(data, request)
    table = without_empty_rows(table)
    if not len(table):
        raise table.fault("there are no rows of data below the header. Export the data again.")
    if table.tool == SURVEYMONKEY:
        refuse_misaligned_labels(table)
    if table.tool == QUALTRICS:
        table = replace(table, columns=tuple(map(_blank_if_unanswered, table.columns)))
    return table


def _blank_if_unanswered(column: Column) -> Column:
    """Qualtrics writes -99 for any question that was seen but not answered."""
    if not column.holds_text:
        return column
    return replace(column, cells=pc.replace_substring_regex(column.cells, r"^\s*-99(\.0)?\s*$", ""))


def _read_file(path: Path, file: str, request: Request) -> Table:
    suffix = path.suffix.lower()
    if suffix in _NOT_READ:
        raise InputError(f"{file}: {suffix} files cannot be read. {_NOT_READ[suffix]}")
    try:
        if not path.is_file():
            raise InputError(f"{file}: there is no such file. Check `path`, or pass `--data FILE`.")
        if path.stat().st_size > MAX_FILE_BYTES:
            raise InputError(f"{file}: the file is over 4 GB. Keep only the columns you need.")
        if suffix in _BINARY_READERS:
            return _read_binary(path, file, request)
        reader = read_preflib if request.source.layout == "preflib" else read_delimited
        return reader(path, file, request)
    except OSError as error:
        raise InputError(f"{file}: cannot be opened ({error.strerror}). Check the path.") from None
    except UnicodeError as error:
        raise InputError(f"{file}: {error}. Set `encoding` to the file's own.") from None


def _read_binary(path: Path, file: str, request: Request) -> Table:
    suffix = path.suffix.lower()
    try:
        return _BINARY_READERS[suffix](path, file, request)
    except (InputError, MemoryError, PermissionError):
        raise
    except Exception as error:  # these libraries report damage with errors of any type
        raise InputError(
            f"{file}: this is not a readable {suffix} file ({error}). "
            "Export it again, or correct the end of its name."
        ) from None

"""Excel workbooks."""

import warnings
import zipfile
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import Any

import openpyxl

from rankstudy.errors import InputError
from rankstudy.readers.headers import HEAD_ROWS, Header, Row, find_header
from rankstudy.readers.labels import positions
from rankstudy.readers.request import Request
from rankstudy.readers.sheets import cells_by_column, check_size, no_table, sheet_table
from rankstudy.readers.table import Table
from rankstudy.settings.base import suggest
from rankstudy.wording import listing

MAX_UNPACKED_BYTES = 2**30


def read_workbook(path: Path, file: str, request: Request) -> Table:
    decimal = request.source.decimal
    with zipfile.ZipFile(path) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
            raise InputError(f"{file}: the workbook unpacks to over 1 GB. Save the data as CSV.")
    with (
        warnings.catch_warnings(action="ignore"),  # about styles, which do not matter here
        path.open("rb") as stream,
        closing(openpyxl.load_workbook(stream, read_only=True, data_only=True)) as book,
    ):
        title, header = _choose_sheet(book, file, request)
        width = len(header.headings)
        rows = []
        for row in book[title].iter_rows(header.stop + 1, max_col=width, values_only=True):
            rows.append(_as_text(row, decimal))
            check_size(file, width, len(rows))
    form = ["Excel workbook", f"sheet {title!r}"]
    return sheet_table(file, header, cells_by_column(rows, width), form, decimal)


def _as_text(row: tuple[Any, ...], decimal: str | None = None) -> Row:
    return [_spell(cell, decimal or ".") for cell in row]


def _spell(cell: Any, decimal: str) -> str:
    if not isinstance(cell, float):
        return "" if cell is None else str(cell)
    # A stored 1.234 is written 1.2340, so that it cannot pass for text that means 1234.
    text = str(cell)
    return (text + "0" if text[-4:-3] == "." and "e" not in text else text).replace(".", decimal)


def _choose_sheet(book: Any, file: str, request: Request) -> tuple[str, Header]:
    """The sheet that is named, or else the one with the expected columns, or with any table."""
    sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
    if name := request.source.sheet:
        titles = [sheet.title for sheet in book.worksheets]
        if (index := positions([name], titles)[0]) < 0:
            raise InputError(f"{file}: there is no sheet {name!r}. {suggest(name, titles)}")
        sheets = [book.worksheets[index]]
    headers = {sheet.title: header for sheet in sheets if (header := _header(sheet, request))}
    if not headers:
        raise no_table(file)
    keys = request.role_keys | request.term_keys
    merits = {
        title: (len(header.columns_among(keys)), sum(bool(h.name) for h in header.headings) > 1)
        for title, header in headers.items()
    }
    best = [title for title, merit in merits.items() if merit == max(merits.values())]
    if len(best) > 1:
        raise InputError(f"{file}: the sheets {listing(best)} could each be meant. Set `sheet`.")
    return best[0], headers[best[0]]


def _header(sheet: Any, request: Request) -> Header | None:
    sheet.reset_dimensions()  # some programs record them wrongly
    declared = request.source.header_row
    head = islice(sheet.iter_rows(values_only=True), HEAD_ROWS + (declared or 0))
    return find_header([_as_text(row) for row in head], request.role_keys, declared)

"""Tables from grids of text, which is what text files and workbooks hold."""

from collections.abc import Mapping, Sequence
from itertools import zip_longest

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rankstudy.errors import InputError
from rankstudy.readers.headers import Header, Row
from rankstudy.readers.table import MAX_COLUMNS, Column, Origin, Table

MAX_CELLS = 20_000_000


def no_table(file: str) -> InputError:
    return InputError(
        f"{file}: there is no header row, or it looks like a row of data. Add a row of column "
        "names or, if there is one, give its number as `header_row`."
    )


def check_size(file: str, columns: int, rows: int = 0) -> None:
    """Limits on files that are read cell by cell, and on the width of any."""
    if columns > MAX_COLUMNS:
        raise InputError(f"{file}: more than {MAX_COLUMNS:,} columns. Keep only those you need.")
    if columns * rows > MAX_CELLS:
        raise InputError(
            f"{file}: more than {MAX_CELLS:,} cells. "
            "Save the data as Parquet, or as CSV with rows of equal length."
        )


def cells_by_column(rows: Sequence[Row], width: int) -> dict[int, pa.ChunkedArray]:
    columns = zip_longest([""] * width, *rows, fillvalue="")
    return {
        index: pa.chunked_array([cells[1:]], pa.string())
        for index, cells in zip(range(width), columns, strict=False)
    }


def sheet_table(
    file: str,
    header: Header,
    cells: Mapping[int, pa.ChunkedArray],
    form: Sequence[str],
    decimal: str | None,
) -> Table:
    """`cells` hold everything below the header, by the position of the column."""
    count = len(next(iter(cells.values())))
    origin = Origin(file, np.arange(count, dtype=np.int32) + header.stop + 1, decimal=decimal)
    return Table(
        tuple(Column(header.headings[index], cells[index], origin) for index in cells),
        origin,
        (*form, header.in_words()),
        header.tool,
        tuple(heading.name for index, heading in enumerate(header.headings) if index not in cells),
        guessed_header_row=header.start + 1 if header.guessed else None,
    )


def without_empty_rows(table: Table) -> Table:
    empty = np.ones(len(table), bool)
    for column in table.columns:
        cells = column.cells
        if column.holds_text:
            blank = pc.or_(pc.equal(cells, ""), pc.utf8_is_space(cells)).fill_null(True)
        else:
            blank = pc.is_null(cells, nan_is_null=True)
        empty &= blank.to_numpy()
        if not empty.any():
            return table
    return table.take(np.flatnonzero(~empty))


def refuse_totals(table: Table) -> None:
    """A last row of sums would pass for one more answer."""
    first = table.columns[0]
    last = first.cells[-1]
    is_total = str(last).strip().lower() in ("total", "totals", "grand total", "sum")
    if is_total and pc.index(first.cells, last).as_py() == len(table) - 1:
        raise first.error(
            len(table) - 1,
            "this looks like a row of totals. Delete it, or list it under `exclude`.",
        )

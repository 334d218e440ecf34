"""CSV and its relatives, whatever the separator, decimal mark and encoding."""

import csv
import math
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

import charset_normalizer
import pyarrow as pa
import pyarrow.csv

from rankstudy.errors import InputError
from rankstudy.readers.headers import HEAD_ROWS, Header, Row, find_header
from rankstudy.readers.numbers import decimal_marks
from rankstudy.readers.request import Request
from rankstudy.readers.sheets import cells_by_column, check_size, no_table, sheet_table
from rankstudy.readers.table import Table, name_key

SEPARATORS = {",": "commas", "\t": "tabs", ";": "semicolons", "|": "bars"}
LARGE_FILE_BYTES = 2**24
_NO_SEPARATOR = "\x1f"
# Strictest first: nearly any bytes are valid Windows-1252, but few are valid UTF-8 by chance.
_ENCODINGS = ["utf_32", "utf_16", "utf_8", "cp1252"]


def find_encoding(path: Path, file: str) -> str:
    with path.open("rb") as stream:
        sample = stream.read(LARGE_FILE_BYTES)
    if len(sample) == LARGE_FILE_BYTES:
        sample = sample.rpartition(b"\n")[0]
    matches = charset_normalizer.from_bytes(sample, cp_isolation=_ENCODINGS, threshold=math.inf)
    match = min(matches, key=lambda match: _ENCODINGS.index(match.encoding), default=None)
    if match is None or "\0" in str(match)[:20]:
        raise InputError(
            f"{file}: this is not text in a known encoding. Save it as UTF-8, or set `encoding`."
        )
    return "utf-8-sig" if match.encoding == "utf_8" else match.encoding.replace("_", "-")


@dataclass(frozen=True)
class _Text:
    path: Path
    file: str
    encoding: str
    separator: str

    def records(self, strict: bool = False) -> Iterator[tuple[Row, int]]:
        """Each row, and how many lines the file has up to its end."""
        with self.path.open(encoding=self.encoding, newline="") as stream:
            reader = csv.reader(
                stream, delimiter=self.separator, skipinitialspace=True, strict=strict
            )
            lines = 0
            try:
                for row in reader:
                    check_size(self.file, len(row))
                    lines = reader.line_num
                    yield row, lines
            except csv.Error as error:
                raise InputError(
                    f"{self.file}, line {lines + 1}: a cell does not end as it should ({error}). "
                    "Check its quotation marks."
                ) from None

    def head(self, count: int) -> list[Row]:
        return [row for row, _ in islice(self.records(), count)]


def read_delimited(path: Path, file: str, request: Request) -> Table:
    source = request.source
    encoding = source.encoding or find_encoding(path, file)
    texts = [_Text(path, file, encoding, each) for each in source.separator or SEPARATORS]
    text = max(texts, key=_regularity)
    head = text.head(HEAD_ROWS + (source.header_row or 0))
    header = find_header(head, request.role_keys, source.header_row)
    if header and source.layout == "list" and _is_one_column(head, header):
        text = _Text(path, file, encoding, _NO_SEPARATOR)
        head = text.head(len(head))
        header = find_header(head, request.role_keys, source.header_row)
    if header is None:
        raise no_table(file)
    # Cells beyond the header's own are a fault, not a column without a name.
    width = max(map(len, head[header.start : header.stop]))
    header = replace(header, headings=header.headings[:width])

    decimal = source.decimal or _decimal_mark(head[header.stop :], text.separator)
    cells = _regular_cells(text, header, request, decimal) or _ragged_cells(text, header, request)
    form = [f"{encoding.removesuffix('-sig').upper()} text"]
    if len(header.headings) > 1:
        form.append(f"separated by {SEPARATORS.get(text.separator, repr(text.separator))}")
    if decimal == ",":
        form.append("decimal commas")
    return sheet_table(file, header, cells, form, decimal)


def _regularity(text: _Text) -> tuple[int, int]:
    """How many rows split into the commonest number of cells, and that number."""
    try:
        widths = [len(row) for row in text.head(HEAD_ROWS) if len(row) > 1]
    except InputError:
        widths = []
    return max(((widths.count(width), width) for width in set(widths)), default=(0, 0))


def _decimal_mark(rows: list[Row], separator: str) -> str | None:
    """None leaves it to each column, since `1,3` may also be two ticked boxes."""
    marks = decimal_marks(cell for row in rows for cell in row)
    if separator == ",":
        return None if "," in marks else "."
    return marks.pop() if len(marks) == 1 else None


def _is_one_column(head: list[Row], header: Header) -> bool:
    """A lone column of `B;A;C` splits evenly too, but its header is one name, or else data."""
    names = {heading.name for heading in header.headings} - {""}
    above = [row for row in head[: header.start] if any(row)]
    below = {cell.strip() for row in head[header.stop :] for cell in row}
    is_data = not below or len(names & below) > len(names) / 2
    return len(names) == 1 or (bool(above) and is_data)


def _regular_cells(
    text: _Text, header: Header, request: Request, decimal: str | None
) -> dict[int, pa.ChunkedArray] | None:
    """The quick way, for rows as long as the header. None for any other file."""
    wanted, numeric = list(range(len(header.headings))), set()
    if request.names_every_column and text.path.stat().st_size > LARGE_FILE_BYTES:
        # To save memory, skip other columns and read plain numbers straight into floats.
        roles = {0, *header.columns_among(request.role_keys)}
        terms = set(header.columns_among(request.term_keys))
        wanted = sorted(roles | terms)
        if decimal == "." and not header.tool:
            categorical = header.columns_among(set(map(name_key, request.source.categorical)))
            numeric = _plain_numbers(text, header, terms - roles - set(categorical))
    for floats in [numeric, set()] if numeric else [numeric]:
        with suppress(pa.ArrowInvalid):
            types = {str(i): pa.float64() if i in floats else pa.string() for i in wanted}
            cells = _read_columns(text, header, types)
            return None if _needs_care(cells) else dict(zip(wanted, cells, strict=True))
    return None


def _plain_numbers(text: _Text, header: Header, columns: set[int]) -> set[int]:
    """Those of the columns that start with nothing but numbers."""
    rows = text.head(header.stop + HEAD_ROWS)[header.stop :]
    others = {
        index
        for row in rows
        for index, cell in enumerate(row)
        if not re.fullmatch(r"[-+.\deE]*|NA", cell)
    }
    return columns - others


def _read_columns(
    text: _Text, header: Header, types: dict[str, pa.DataType]
) -> list[pa.ChunkedArray]:
    *_, (_, header_lines) = islice(text.records(), header.stop)
    return pyarrow.csv.read_csv(
        text.path,
        pyarrow.csv.ReadOptions(
            skip_rows=header_lines,
            column_names=[str(index) for index in range(len(header.headings))],
            encoding="utf8" if text.encoding == "utf-8-sig" else text.encoding,
        ),
        pyarrow.csv.ParseOptions(
            delimiter=text.separator, newlines_in_values=True, ignore_empty_lines=False
        ),
        pyarrow.csv.ConvertOptions(
            column_types=types, include_columns=list(types), null_values=["", "NA"]
        ),
    ).columns


def _needs_care(columns: list[pa.ChunkedArray]) -> bool:
    """Arrow keeps the quotes in `1, "A"`, and lets an open quote swallow the rest of the file."""
    texts = [cells for cells in columns if pa.types.is_string(cells.type) and len(cells)]
    return any(str(cells[0]).startswith(' "') or str(cells[-1]).endswith("\n") for cells in texts)


def _ragged_cells(text: _Text, header: Header, request: Request) -> dict[int, pa.ChunkedArray]:
    width = _named_width(header)
    rows: list[Row] = []
    for row, _ in islice(text.records(strict=True), header.stop, None):
        filled = [index for index, cell in enumerate(row) if cell.strip()]
        # Orderings are often typed without their empty last positions.
        too_short = len(row) < width and request.source.layout != "ordering"
        if filled and (too_short or filled[-1] >= width):
            also = " Check too that the header's rows line up." if header.tool else ""
            raise InputError(
                f"{text.file}, row {header.stop + len(rows) + 1}: {len(row)} cells, where the "
                f"header has {width}. Complete or delete the row, and put quotation marks around "
                f"any cell that holds the separator.{also}"
            )
        rows.append(row)
        check_size(text.file, width, len(rows))
    return cells_by_column(rows, width)


def _named_width(header: Header) -> int:
    return max((i + 1 for i, heading in enumerate(header.headings) if heading.name), default=1)

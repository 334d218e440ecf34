"""Sources whose columns have types: DataFrames, and Parquet, Stata and SPSS files."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from rankstudy.readers.headers import header_at, labelled_headings
from rankstudy.readers.labels import as_text
from rankstudy.readers.request import Request
from rankstudy.readers.sheets import check_size
from rankstudy.readers.table import Column, Heading, Origin, Table, name_key

# What pandas calls a column or an index that has no name.
_UNNAMED = re.compile(r"Unnamed: \d+|__index_level_\d+__")


def read_frame(frame: pd.DataFrame, request: Request) -> Table:
    has_labels = frame.index.is_unique and frame.index.nlevels == 1
    rows = frame.index.to_numpy() if has_labels else np.arange(len(frame))
    unit = "index" if has_labels else "position"
    origin = Origin("the DataFrame", rows, unit, request.source.decimal or ".")
    if in_index := [name for name in frame.index.names if name and name not in frame.columns]:
        frame = frame.reset_index(in_index)
    names = [".".join(map(str, n)) if isinstance(n, tuple) else str(n) for n in frame.columns]
    table = _typed_table(names, _arrays(frame), origin, "DataFrame")
    return _under_survey_header(table)


def read_parquet(path: Path, file: str, request: Request) -> Table:
    import pyarrow.parquet

    with pyarrow.parquet.ParquetFile(path) as parquet:
        names = parquet.schema_arrow.names
        keys = request.role_keys | request.term_keys
        unread = [n for n in names[1:] if request.names_every_column and name_key(n) not in keys]
        data = parquet.read([name for name in names if name not in unread])
    origin = _numbered_rows(file, len(data), request)
    table = _typed_table(data.column_names, data.columns, origin, "Parquet file")
    return replace(table, unread=tuple(unread))


def read_labelled(path: Path, file: str, request: Request) -> Table:
    """A Stata or SPSS file, with its value labels."""
    import pyreadstat

    is_stata = path.suffix.lower() == ".dta"
    read = pyreadstat.read_dta if is_stata else pyreadstat.read_sav
    frame, about = read(path, encoding=request.source.encoding)
    origin = _numbered_rows(file, len(frame), request)
    texts = [text or "" for text in about.column_labels]
    headings = labelled_headings(about.column_names, texts)
    columns = (
        replace(
            _column(heading, cells, origin),
            value_labels=_by_code(about.variable_value_labels.get(heading.name, {})),
        )
        for heading, cells in zip(headings, _arrays(frame), strict=True)
    )
    return Table(tuple(columns), origin, ("Stata file" if is_stata else "SPSS file",))


def _numbered_rows(file: str, count: int, request: Request) -> Origin:
    return Origin(file, np.arange(count) + 1, decimal=request.source.decimal or ".")


def _by_code(labels: Mapping[Any, str]) -> dict[str, str]:
    codes = sorted(labels, key=lambda code: (isinstance(code, str), code))
    return {str(code).removesuffix(".0"): labels[code].strip() for code in codes}


def _arrays(frame: pd.DataFrame) -> list[pa.Array | pa.ChunkedArray]:
    arrays = []
    for _, series in frame.items():
        try:
            arrays.append(pa.array(series, from_pandas=True))
        except (pa.ArrowException, OverflowError):  # cells of several types
            arrays.append(pa.array(series.map(str, na_action="ignore"), from_pandas=True))
    return arrays


def _typed_table(names: Sequence[str], arrays: Sequence[Any], origin: Origin, kind: str) -> Table:
    check_size(origin.file, len(names))
    headings = [Heading("" if _UNNAMED.fullmatch(name) else name.strip()) for name in names]
    columns = (_column(*pair, origin) for pair in zip(headings, arrays, strict=True))
    return Table(tuple(columns), origin, (kind,))


def _column(heading: Heading, array: pa.Array | pa.ChunkedArray, origin: Origin) -> Column:
    cells = array if isinstance(array, pa.ChunkedArray) else _chunked(array)
    if not pa.types.is_dictionary(cells.type):
        return Column(heading, _text_or_numbers(cells), origin)
    categorical = cells.combine_chunks()
    categories = _text_or_numbers(_chunked(categorical.dictionary))
    labels = {label: label for label in as_text(categories).to_pylist()}
    return Column(heading, categories.take(categorical.indices), origin, labels, cells.type.ordered)


def _chunked(array: pa.Array) -> pa.ChunkedArray:
    return pa.chunked_array([array])


def _text_or_numbers(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    kind = cells.type
    if pa.types.is_integer(kind):
        return cells
    if pa.types.is_floating(kind):
        numbers = cells.cast(pa.float64())
        return pc.if_else(pc.is_nan(numbers), None, numbers)
    try:
        if pa.types.is_list(kind) or pa.types.is_large_list(kind):
            return pc.binary_join(cells.cast(pa.list_(pa.string())), ";")
        return cells.cast(pa.string())
    except pa.ArrowException:  # intervals, nested records and the like
        return _chunked(pa.array(cells.to_pandas().map(str, na_action="ignore"), pa.string()))


def _under_survey_header(table: Table) -> Table:
    """pandas takes the further header rows of a survey tool's export for data."""
    first_rows = zip(*(as_text(c.cells[:2]).to_pylist() for c in table.columns), strict=True)
    header = header_at([[column.name for column in table.columns], *first_rows], 0)
    if not header.tool:
        return table
    columns = (replace(c, heading=h) for c, h in zip(table.columns, header.headings, strict=True))
    form = (*table.form, f"{header.tool} header")
    table = replace(table, columns=tuple(columns), form=form, tool=header.tool)
    return table.take(np.arange(header.stop - 1, len(table)))

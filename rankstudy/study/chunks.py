"""The Parquet files of a store. A chunk is a file in estimates/ and its namesake in counts/.

A chunk grows by being replaced, in one step, with a longer copy of itself. So a stop at any moment
leaves whole files and no row twice, and a long run leaves few files.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from time import monotonic
from typing import NamedTuple
from uuid import uuid4

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from rankstudy.data import Ints
from rankstudy.settings.base import GridValue
from rankstudy.settings.report import SCORES
from rankstudy.study.records import STATISTICS, Columns, Records

ESTIMATES, COUNTS = "estimates", "counts"
CHUNK_NAME = re.compile(r"part-[0-9a-f]{16}\.parquet")
LEFTOVER_NAME = re.compile(rf"\.{CHUNK_NAME.pattern}\.(tmp|damaged)")

SAVE_SECONDS = 2
MAX_ROWS, MAX_CELLS, MAX_SECONDS = 100_000, 100, 300  # then the next chunk begins

CellKey = tuple[float | str, ...]  # the grid values, as stored


class StoreLayout(NamedTuple):
    """The columns, which are the same in every file of a store."""

    grid: Mapping[str, str]  # each variable is a "number" or "text"
    scored: bool

    def key(self, values: Mapping[str, GridValue]) -> CellKey:
        return tuple(
            float(values[name]) if kind == "number" else str(values[name])
            for name, kind in self.grid.items()
        )

    def schemas(self) -> dict[str, pa.Schema]:
        number, text = pa.float64(), pa.string()
        first = [(name, number if kind == "number" else text) for name, kind in self.grid.items()]
        first.append(("replication", pa.int64()))
        estimates = [("model", text), ("parameter", text), ("estimate", number), ("se", number)]
        estimates += [("true", number), ("status", text), ("message", text)]
        estimates += [(name, number) for name in STATISTICS + (SCORES if self.scored else ())]
        counts = [("_item", text), ("_rank", pa.int64()), ("_count", number)]
        return {COUNTS: pa.schema(first + counts), ESTIMATES: pa.schema(first + estimates)}


def write_atomically(path: Path, content: bytes | pa.Buffer) -> None:
    """Readers see the old file or the new one. Parquet readers skip the hidden one in between."""
    temporary = path.with_name(f".{path.name}.tmp")
    try:
        with temporary.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        temporary.replace(path)
    finally:
        with suppress(OSError):
            temporary.unlink()


def chunk_names(folder: Path) -> list[str]:
    return sorted(path.name for path in files_like(CHUNK_NAME, folder / ESTIMATES))


def files_like(pattern: re.Pattern[str], folder: Path) -> list[Path]:
    return [path for path in folder.glob("*") if pattern.fullmatch(path.name)]


@dataclass
class Chunk:
    name: str = field(default_factory=lambda: f"part-{uuid4().hex[-16:]}.parquet")
    cells: dict[CellKey, list[dict[str, pa.Table]]] = field(default_factory=dict)
    rows: int = 0
    begun: float = field(default_factory=monotonic)

    def add(self, cell: CellKey, records: Records, schemas: Mapping[str, pa.Schema]) -> None:
        tables = {
            COUNTS: _table(cell, records.counts, schemas[COUNTS]),
            ESTIMATES: _table(cell, records.estimates, schemas[ESTIMATES]),
        }
        self.cells[cell] = [*self.cells.get(cell, ()), tables]
        self.rows += sum(map(len, tables.values()))

    @property
    def is_full(self) -> bool:
        age = monotonic() - self.begun
        return self.rows >= MAX_ROWS or len(self.cells) >= MAX_CELLS or age >= MAX_SECONDS

    def encode(self, part: str, schema: pa.Schema) -> pa.Buffer:
        """One row group for each cell, so that a cell can be read alone."""
        sink = pa.BufferOutputStream()
        with pq.ParquetWriter(
            sink, schema, compression="zstd", write_statistics=False, write_page_checksum=True
        ) as writer:
            for batches in self.cells.values():
                table = pa.concat_tables(tables[part] for tables in batches)
                writer.write_table(table, row_group_size=max(len(table), 1))
        return sink.getvalue()


def _table(cell: CellKey, columns: Columns, schema: pa.Schema) -> pa.Table:
    record_of_row = pa.array(np.repeat(np.arange(len(columns.sizes)), columns.sizes))
    rows = len(record_of_row)
    arrays = [pa.repeat(value, rows) for value in cell]
    for column in list(schema)[len(cell) :]:
        if column.name in columns.per_row:
            arrays.append(pa.array(columns.per_row[column.name], column.type))
        elif column.name in columns.per_record:
            values = pa.array(columns.per_record[column.name], column.type)
            arrays.append(values.take(record_of_row))
        else:
            arrays.append(pa.repeat(np.nan, rows))
    return pa.Table.from_arrays(arrays, schema=schema)


class ChunkWriter:
    def __init__(self, folder: Path, layout: StoreLayout) -> None:
        self._folder, self._schemas = folder, layout.schemas()
        self._chunk = Chunk()
        self._saved_at = monotonic()
        self._unsaved = False

    def add(self, cell: CellKey, records: Records, seconds: float) -> None:
        """`seconds` is the work that the records took, which is too much to risk if long."""
        self._chunk.add(cell, records, self._schemas)
        self._unsaved = True
        if self._chunk.is_full or max(seconds, monotonic() - self._saved_at) >= SAVE_SECONDS:
            self.save()

    def save(self) -> None:
        """Safe to repeat after an interruption."""
        if not self._unsaved:
            return
        # Counts first: only the estimates say what is done.
        for part, schema in self._schemas.items():
            path = self._folder / part / self._chunk.name
            try:
                write_atomically(path, self._chunk.encode(part, schema))
            except OSError as error:
                raise OSError(
                    f"{path.parent}: cannot write ({error.strerror}). What is stored is intact. "
                    "Free some space or restore access, then run the same command to continue."
                ) from error
        self._unsaved, self._saved_at = False, monotonic()
        if self._chunk.is_full:
            self._chunk = Chunk()


def open_part(folder: Path, part: str, name: str) -> pq.ParquetFile:
    """Text columns come dictionary-encoded. The file is read at once, as a run may replace it."""
    texts = ["_item"] if part == COUNTS else ["model", "parameter", "status", "message"]
    return pq.ParquetFile(
        pa.BufferReader((folder / part / name).read_bytes()),
        read_dictionary=texts,
        page_checksum_verification=True,
    )


def row_groups(file: pq.ParquetFile) -> Iterator[pa.Table]:
    return (file.read_row_group(group, use_threads=False) for group in range(file.num_row_groups))


def coded(column: pa.ChunkedArray) -> tuple[list[str], Ints]:
    """The distinct texts of a column, and each row's index among them: -1 for a null."""
    array = column.combine_chunks()
    return array.dictionary.to_pylist(), array.indices.fill_null(-1).to_numpy()


def split_by_model(table: pa.Table) -> Iterator[tuple[str, Ints]]:
    labels, codes = coded(table["model"])
    return ((label, np.flatnonzero(codes == code)) for code, label in enumerate(labels))

"""Which fits a store holds, which it lacks, and whose turn they are."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from rankstudy.data import Flags, Ints
from rankstudy.errors import InputError
from rankstudy.study import chunks
from rankstudy.study.chunks import COUNTS, ESTIMATES, CellKey, Layout

MAX_SHARDS = 100_000


class Shard(NamedTuple):
    """Replications are dealt out to the shards in turn, cell after cell."""

    number: int = 1
    of: int = 1

    @classmethod
    def parse(cls, text: str | None) -> Shard:
        if text is None:
            return cls()
        found = re.fullmatch(r"\s*(\d{1,9})\s*/\s*(\d{1,9})\s*", text)
        if not found or not 1 <= int(found[1]) <= int(found[2]) <= MAX_SHARDS:
            raise InputError(
                f"--shard {text}: write I/N, such as 2/8, where I counts from 1 up to N "
                f"and N is at most {MAX_SHARDS:,}."
            )
        return cls(int(found[1]), int(found[2]))


def shard_numbers(cell_position: int, replications: int, shards: int) -> Ints:
    """The shard of each of a cell's replications."""
    return (cell_position * replications + np.arange(replications)) % shards + 1


class Piece(NamedTuple):
    """The rows of one cell in one chunk."""

    chunk: str
    group: int


@dataclass(frozen=True)
class Inventory:
    pieces: dict[CellKey, list[Piece]] = field(default_factory=lambda: defaultdict(list))
    fits: dict[tuple[CellKey, str], list[Ints]] = field(default_factory=lambda: defaultdict(list))
    damaged: list[str] = field(default_factory=list)

    def stored(self, cell: CellKey, models: Sequence[str], replications: int) -> Flags:
        """Models × replications."""
        stored = np.zeros((len(models), replications), bool)
        for row, model in zip(stored, models, strict=True):
            for numbers in self.fits.get((cell, model), ()):
                row[numbers[numbers <= replications] - 1] = True
        return stored


def take_inventory(folder: Path, layout: Layout) -> Inventory:
    """Reads every chunk in full, so that damage is found here and nowhere later."""
    inventory = Inventory()
    for name in chunks.chunk_names(folder):
        try:
            groups = _read_chunk(folder, name)
        except (pa.ArrowException, OSError) as error:
            if isinstance(error, MemoryError):
                raise
            if isinstance(error, OSError) and error.errno:  # the file may well be sound
                raise InputError(
                    f"{error.filename}: cannot read it ({error.strerror}). Restore access to it."
                ) from error
            inventory.damaged.append(name)
            continue
        for group, table in enumerate(groups):
            cell = tuple(table[variable][0].as_py() for variable in layout.grid)
            inventory.pieces[cell].append(Piece(name, group))
            for model, rows in split_by_model(table):
                numbers = table["replication"].to_numpy()[rows]
                inventory.fits[cell, model].append(numbers[np.diff(numbers, prepend=0) != 0])
    return inventory


def _read_chunk(folder: Path, name: str) -> list[pa.Table]:
    try:
        estimates = list(chunks.row_groups(chunks.open_part(folder, ESTIMATES, name)))
        counts = list(chunks.row_groups(chunks.open_part(folder, COUNTS, name)))
    except FileNotFoundError as error:
        raise pa.ArrowInvalid("half of the chunk is gone") from error
    if len(counts) < len(estimates):
        raise pa.ArrowInvalid("the counts are older than the estimates")
    return estimates


def coded(column: pa.ChunkedArray) -> tuple[list[str], Ints]:
    """The distinct texts of a column, and each row's index among them: -1 for a null."""
    array = column.combine_chunks()
    return array.dictionary.to_pylist(), array.indices.fill_null(-1).to_numpy()


def split_by_model(table: pa.Table) -> Iterator[tuple[str, Ints]]:
    labels, codes = coded(table["model"])
    return ((label, np.flatnonzero(codes == code)) for code, label in enumerate(labels))

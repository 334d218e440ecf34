"""Which fits a store holds, and in which chunks."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from rankstudy.data import Flags, Ints
from rankstudy.errors import InputError
from rankstudy.study import chunks
from rankstudy.study.chunks import COUNTS, ESTIMATES, CellKey, StoreLayout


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


def take_inventory(folder: Path, layout: StoreLayout) -> Inventory:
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
            for model, rows in chunks.split_by_model(table):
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

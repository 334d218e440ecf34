"""Read a stored study, one cell at a time. Nothing is fitted, and no user's code is imported."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import lru_cache, partial
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from rankstudy.data import Floats, Ints
from rankstudy.estimation.result import Status
from rankstudy.settings.report import SCORES
from rankstudy.study.chunks import COUNTS, ESTIMATES, coded, open_part, split_by_model
from rankstudy.study.inventory import Inventory, take_inventory
from rankstudy.study.manifest import Manifest, StoredCell, read_manifest
from rankstudy.study.missing import describe_missing
from rankstudy.study.records import STATISTICS
from rankstudy.study.results import CellResults, ModelResults, StudyResults

OPEN_FILES = 32
STATUSES = [status.value for status in Status]


def open_results(folder: Path) -> StudyResults:
    """The cells, models and replications of the config that was last run there."""
    manifest = read_manifest(folder)
    inventory = take_inventory(folder, manifest.layout)
    return StudyResults(
        name=manifest.name,
        config=manifest.config,
        versions=manifest.versions,
        grid=manifest.grid,
        models=manifest.models,
        replications=manifest.replications,
        cells_left_out=manifest.cells_left_out,
        missing=describe_missing(manifest, inventory),
        cells=partial(_cells, folder, manifest, inventory),
    )


def _cells(folder: Path, manifest: Manifest, inventory: Inventory) -> Iterator[CellResults]:
    opened = lru_cache(OPEN_FILES)(partial(open_part, folder))
    for cell in manifest.cells:
        yield _read_cell(cell, manifest, inventory, opened)


def _read_cell(
    cell: StoredCell, manifest: Manifest, inventory: Inventory, opened: Callable[[str, str], Any]
) -> CellResults:
    key = manifest.layout.key(cell.values)
    stored = inventory.stored(key, manifest.models, manifest.replications)
    models = {
        label: _ModelReader(np.flatnonzero(has) + 1)
        for label, has in zip(manifest.models, stored, strict=True)
    }

    def tables(part: str) -> Iterator[pa.Table]:
        for chunk, group in inventory.pieces.get(key, ()):
            yield opened(part, chunk).read_row_group(group, use_threads=False)

    counts = _mean_counts(_read_counts(np.flatnonzero(stored.any(axis=0)) + 1, tables(COUNTS)))
    for table in tables(ESTIMATES):
        for label, rows in split_by_model(table):
            if label in models:
                models[label].read(table, rows)
    results = {label: reader.results() for label, reader in models.items()}
    return CellResults(cell.values, results, cell.coefficients, *counts)


def _positions(replications: Ints, numbers: Ints) -> tuple[Ints, Ints]:
    """Which of the numbers are among the sorted replications, and where."""
    where = np.searchsorted(replications, numbers)
    inside = np.flatnonzero(where < len(replications))
    found = inside[replications[where[inside]] == numbers[inside]]
    return found, where[found]


class _Matrix:
    """Replications × labelled columns, filled from long tables in any order."""

    def __init__(self, replications: Ints) -> None:
        self.replications = replications
        self.columns: dict[Any, int] = {}
        self.values = np.empty((len(replications), 0))

    def fill(self, rows: Ints, labels: Sequence[Hashable], codes: Ints, values: Floats) -> None:
        column_of_code = np.zeros(len(labels), np.int64)
        for code in pd.unique(codes):
            column_of_code[code] = self.columns.setdefault(labels[code], len(self.columns))
        if extra := len(self.columns) - self.values.shape[1]:
            self.values = np.pad(self.values, ((0, 0), (0, extra)), constant_values=np.nan)
        self.values[rows, column_of_code[codes]] = values


class _ModelReader:
    def __init__(self, replications: Ints) -> None:
        self._replications = replications
        self._matrices = {name: _Matrix(replications) for name in ("estimate", "se")}
        self._true: dict[str, float] = {}
        self._status = np.zeros(len(replications), np.int8)
        self._message = np.zeros(len(replications), np.int32)
        self._messages: dict[str, int] = {}
        self._statistics: dict[str, Floats] = {}

    def read(self, table: pa.Table, rows: Ints) -> None:
        found, where = _positions(self._replications, table["replication"].to_numpy()[rows])
        rows = rows[found]
        first = np.diff(where, prepend=-1) != 0
        self._read_fits(table, rows[first], where[first])
        names, codes = coded(table["parameter"])
        named = codes[rows] >= 0
        rows, where = rows[named], where[named]
        for column, matrix in self._matrices.items():
            matrix.fill(where, names, codes[rows], table[column].to_numpy()[rows])
        true = np.empty(len(names))
        true[codes[rows]] = table["true"].to_numpy()[rows]
        self._true |= {names[code]: true[code] for code in pd.unique(codes[rows])}

    def _read_fits(self, table: pa.Table, rows: Ints, where: Ints) -> None:
        statuses, codes = coded(table["status"])
        self._status[where] = np.array([*map(STATUSES.index, statuses)])[codes[rows]]
        messages, codes = coded(table["message"])
        numbers = [self._messages.setdefault(text, len(self._messages)) for text in messages]
        self._message[where] = np.array(numbers)[codes[rows]]
        for name in set(STATISTICS + SCORES).intersection(table.column_names):
            if name not in self._statistics:
                self._statistics[name] = np.full(len(self._replications), np.nan)
            self._statistics[name][where] = table[name].to_numpy()[rows]

    def results(self) -> ModelResults:
        failed = ~np.array([status.succeeded for status in Status])[self._status]
        texts = list(self._messages)
        blank = np.full(len(failed), np.nan)
        statistics = {name: self._statistics.get(name, blank) for name in STATISTICS + SCORES}
        estimate, se = self._matrices["estimate"].values, self._matrices["se"].values
        # A covariate that happens not to vary gives its failed fit other parameter names.
        kept = ~np.isnan(estimate).all(axis=0) | failed.all() | ~np.isnan([*self._true.values()])
        return ModelResults(
            replications=self._replications,
            status=np.array(STATUSES)[self._status],
            failure_messages=Counter(texts[number] for number in self._message[failed]),
            parameters=tuple(compress(self._true, kept)),
            true=np.array([*self._true.values()])[kept],
            estimate=estimate if kept.all() else estimate[:, kept],
            se=se if kept.all() else se[:, kept],
            statistics={
                name: values
                for name, values in statistics.items()
                if name in STATISTICS or not np.isnan(values).all()
            },
        )


def _read_counts(replications: Ints, tables: Iterable[pa.Table]) -> _Matrix:
    counts = _Matrix(replications)
    for table in filter(len, tables):
        rows, where = _positions(replications, table["replication"].to_numpy())
        items, codes = coded(table["_item"])
        ranks = table["_rank"].to_numpy()
        width = int(ranks.max()) + 1
        labels = [(item, rank) for item in items for rank in range(width)]
        counts.fill(where, labels, (codes * width + ranks)[rows], table["_count"].to_numpy()[rows])
    return counts


def _mean_counts(counts: _Matrix) -> tuple[pd.DataFrame | None, pd.DataFrame | None]:
    """Over the replications that had data. An item or a rank that one of them lacks counts 0."""
    if not counts.columns:
        return None, None
    had_data = ~np.isnan(counts.values).all(axis=1)
    items = list(dict.fromkeys(item for item, _ in counts.columns))
    ranks = sorted({rank for _, rank in counts.columns})
    tables = np.zeros((2, len(items), len(ranks)))
    for (item, rank), column in counts.columns.items():
        values = np.nan_to_num(counts.values[had_data, column])
        error = values.std(ddof=1) / np.sqrt(len(values)) if len(values) > 1 else np.nan
        tables[:, items.index(item), ranks.index(rank)] = values.mean(), error
    mean, mcse = (pd.DataFrame(each, items, ranks if ranks[0] else ["count"]) for each in tables)
    return mean, mcse

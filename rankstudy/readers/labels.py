"""Cells as labels: text stays text, whatever its letter case and the spaces around it."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from rankstudy.data import Flags, Ints
from rankstudy.readers.table import Column

NO_VALUE = ("", "na", "n/a", "nan", "null", "none", "<na>", "#n/a", "#null!", ".")


@dataclass(frozen=True, eq=False)
class Labels:
    codes: Ints  # per cell, an index into `names`, or -1 if blank
    names: NDArray[Any]  # in order of first appearance

    def per_cell(self) -> NDArray[Any]:
        return np.append(self.names, "")[self.codes]

    def positions_in(self, known: Iterable[str]) -> Ints:
        """Per cell, the place of its label among `known`; -1 if it is blank or not among them."""
        return np.append(positions(self.names, known), -1)[self.codes]

    def without(self, unwanted: Flags) -> Labels:
        """With some names turned into blanks."""
        new_code = np.where(unwanted, -1, np.cumsum(~unwanted) - 1)
        return Labels(np.append(new_code, -1)[self.codes], self.names[~unwanted])


def as_text(cells: pa.Array | pa.ChunkedArray) -> Any:
    """Cells as text, with "" for a blank, and whole numbers written out in full."""
    text = cells.cast(pa.string())
    if pa.types.is_floating(cells.type):
        whole = pc.and_(pc.equal(pc.floor(cells), cells), pc.less(pc.abs(cells), 2.0**62))
        digits = pc.if_else(whole, cells, 0).cast(pa.int64()).cast(pa.string())
        text = pc.if_else(whole, digits, text)
    return text.fill_null("") if text.null_count else text


def _tidy(text: pa.Array) -> pa.Array:
    return pc.replace_substring_regex(pc.utf8_trim_whitespace(text), r"^(-?\d+)\.0+$", r"\1")


def _folded(text: pa.Array) -> pa.Array:
    """Without capitals, a closing full stop, or differences in how accents are stored."""
    lower = pc.utf8_lower(pc.utf8_normalize(text, "NFKD"))
    return pc.replace_substring_regex(lower, r"([\pL\pM])\.$", r"\1")


def positions(names: Iterable[str], known: Iterable[str]) -> Ints:
    """Where each name is among `known`, in any letter case, or -1."""
    wanted, offered = (_folded(_tidy(pa.array(list(x), pa.string()))) for x in (names, known))
    return pc.index_in(wanted, offered).fill_null(-1).to_numpy().astype(np.int64)


def distinct_cells(cells: pa.ChunkedArray) -> tuple[pa.Array, Ints]:
    """Each different cell once, as text, and which of them each cell is."""
    encoded = pc.dictionary_encode(cells, null_encoding="encode").combine_chunks()
    return as_text(encoded.dictionary), encoded.indices.to_numpy()


def encode(cells: pa.ChunkedArray, keep_case: bool = False) -> Labels:
    """Cells that differ only in spelling are one label, spelt as most of them are."""
    distinct, which = distinct_cells(cells)
    spellings = _tidy(distinct)
    merged = pc.dictionary_encode(spellings if keep_case else _folded(spellings))
    label = merged.indices.to_numpy().astype(np.int64)
    if len(merged.dictionary) < len(spellings):
        commonest_first = np.argsort(-np.bincount(which), kind="stable")
        _, first = np.unique(label[commonest_first], return_index=True)
        spellings = spellings.take(commonest_first[first])
    labels = Labels(label[which], spellings.to_numpy(zero_copy_only=False))
    blank = labels.names == ""
    return labels.without(blank) if blank.any() else labels


def read_labels(columns: Sequence[Column], missing: Sequence[str] = ()) -> Labels:
    """The columns' cells end to end, under their value labels, with missing codes as blanks."""
    chunks = [chunk for column in columns for chunk in _labelled(column, missing).chunks]
    labels = encode(pa.chunked_array(chunks, pa.string()))
    return labels.without(positions(labels.names, missing) >= 0) if missing else labels


def _labelled(column: Column, missing: Sequence[str]) -> pa.ChunkedArray:
    text = as_text(column.cells)
    if not column.value_labels:
        return text
    labels = {**column.value_labels, **dict.fromkeys(missing, "")}
    known = pc.index_in(text, pa.array(list(labels)))
    return pc.coalesce(pc.take(pa.array(list(labels.values())), known), text)


def with_codes(column: Column, missing: Sequence[str]) -> Sequence[str]:
    """`missing`, and the codes of the value labels that it names."""
    if not (missing and column.value_labels):
        return missing
    named = positions(column.value_labels.values(), missing) >= 0
    return [*missing, *compress(column.value_labels, named)]


def without_no_value(labels: Labels) -> Labels:
    """`NA` and its like are blanks among numbers, but labels among text."""
    no_value = positions(labels.names, NO_VALUE) >= 0
    others = pa.array(labels.names[~no_value], pa.string())
    among_numbers = pc.all(pc.match_substring_regex(others, r"^-?[\d.]+$")).as_py()
    return labels.without(no_value) if among_numbers else labels


def natural_order(names: Iterable[str]) -> tuple[str, ...]:
    """Alphabetical, but with 9 before 10."""

    def key(name: str) -> list[Any]:
        if re.fullmatch(r"-?\d+(\.\d+)?", name):
            return ["", float(name)]
        parts = re.split(r"(\d+)", name.casefold())
        return [float(part) if index % 2 else part for index, part in enumerate(parts)]

    return tuple(sorted(names, key=lambda name: (key(name), name)))


def filled_labels(column: Column, labels: Labels) -> Labels:
    if (blank := labels.codes < 0).any():
        raise column.error(
            int(blank.argmax()), "this cell is empty. Fill it in, or delete the row."
        )
    return labels


def first_places(codes: Ints) -> Ints:
    """Where each code first occurs, given that they first occur in increasing order."""
    return np.flatnonzero(np.diff(np.maximum.accumulate(codes), prepend=-1))


def first_repeat(keys: Ints) -> tuple[int, int] | None:
    """The places of the first key that comes a second time."""
    order = np.argsort(keys, kind="stable")
    repeats = order[1:][np.diff(keys[order]) == 0]
    if not len(repeats):
        return None
    second = int(repeats.min())
    return int(np.argmax(keys == keys[second])), second

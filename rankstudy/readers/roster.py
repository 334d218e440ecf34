"""Who is in the table, how much each counts, and who is left out."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rankstudy.data import Flags, Floats, Ints, People
from rankstudy.readers.labels import (
    Labels,
    encode,
    filled_labels,
    first_places,
    positions,
    read_labels,
    without_no_value,
)
from rankstudy.readers.numbers import parse_numbers, read_numbers
from rankstudy.readers.reading import LeftOut
from rankstudy.readers.sheets import refuse_totals
from rankstudy.readers.table import Column, Table
from rankstudy.settings.source import DataSource

MAX_WEIGHT = 1e12


class Roster:
    """Takes the excluded rows out of a table, and then keeps count as people drop out."""

    def __init__(self, whole: Table, source: DataSource) -> None:
        excluded = _excluded_rows(whole, source)
        rows = np.flatnonzero(~excluded)
        self.table = whole.take(rows)
        if not len(self.table):
            raise whole.fault("every row is excluded. Check `exclude`.")
        refuse_totals(self.table)
        self.left_out = _excluded_people(whole, source, excluded)

        people = (
            _identify(self.table, source) if source.id else Labels(np.arange(len(rows)), rows + 1)
        )
        self.ids, self.person_of_row = people.names, people.codes
        self.first_row = first_places(people.codes)
        self.data_rows = rows[self.first_row] + 1
        self.kept = np.ones(len(self.ids), bool)
        self.copies = np.ones(len(self.ids))  # how many respondents each person stands for
        self.sampled = source.sampling_weight is not None
        self.weights = self._weights(source)
        self.clusters = self._clusters(source)

    def leave_out(self, people: Flags, reason: str) -> None:
        """Each person is counted under the first reason that applies."""
        new = people & self.kept
        if new.any():
            place = self.table.origin.place(self.first_row[new.argmax()])
            self.left_out.append(LeftOut(reason, round(self.copies[new].sum()), place))
            self.kept &= ~new
        if not self.kept.any():
            reasons = "; ".join(f"{group.people:,} {group.reason}" for group in self.left_out)
            raise self.table.fault(f"nobody is left ({reasons}). Check those columns.")

    def owners_of(self, rows: Ints) -> Flags:
        """The people to whom any of these rows belong."""
        return np.bincount(self.person_of_row[rows], minlength=len(self.ids)) > 0

    def people(self) -> People:
        everyone = People(self.ids, self.weights, self.sampled, self.clusters)
        return everyone.take(np.flatnonzero(self.kept))

    def marker(self, name: str) -> NDArray[Any]:
        column = self.table.column(name, "holdout")
        labels = read_labels([column])
        return Labels(self._per_person(column, labels.codes), labels.names).per_cell()[self.kept]

    def _per_person(self, column: Column, values: NDArray[Any]) -> NDArray[Any]:
        own = values[self.first_row]
        differs = (values != own[self.person_of_row]) & self.kept[self.person_of_row]
        if differs.any():
            row = int(differs.argmax())
            first = self.first_row[self.person_of_row[row]]
            raise column.error(
                row,
                f"{column.quote(row)} differs from the same person's {column.quote(first)} in "
                f"{column.origin.place(first)}. Give each person one value.",
            )
        return own

    def _weights(self, source: DataSource) -> Floats:
        key = "sampling_weight" if self.sampled else "weight"
        if (name := getattr(source, key)) is None:
            return self.copies
        column = self.table.column(name, key)
        values = read_numbers(column)
        _check_weights(column, values, self.sampled)
        self.leave_out(self.owners_of(np.flatnonzero(np.isnan(values))), "with no weight")
        weights = self._per_person(column, values)
        self.leave_out(weights == 0, "with a weight of 0")
        if not self.sampled:
            self.copies = weights
        return weights

    def _clusters(self, source: DataSource) -> Ints | None:
        if source.cluster is None:
            return None
        column = self.table.column(source.cluster, "cluster")
        codes = without_no_value(encode(column.cells)).codes
        self.leave_out(self.owners_of(np.flatnonzero(codes < 0)), "with no cluster")
        clusters = self._per_person(column, codes)
        if np.ptp(clusters[self.kept]) == 0:
            raise column.fault("everyone is in one cluster. Name another column, or none.")
        return clusters


def _identify(table: Table, source: DataSource) -> Labels:
    column = table.column(source.id or "id", "id")
    ids = filled_labels(column, encode(column.cells))
    if column.holds_text and _has_namesakes(table, source, ids):
        return encode(column.cells, keep_case=True)
    return ids


def _has_namesakes(table: Table, source: DataSource, ids: Labels) -> bool:
    """Whether `aB` and `Ab` are two people, as they must be if both give the same answer."""
    if not any(map(str.isalpha, set("".join(ids.names)))):
        return False
    rows = ids.codes
    for key in ("task", "alternative"):
        if name := getattr(source, key):
            labels = encode(table.column(name, key).cells)
            rows = rows * (len(labels.names) + 1) + labels.codes
    return bool((np.diff(np.sort(rows)) == 0).any())


def _check_weights(column: Column, values: Floats, sampled: bool) -> None:
    if (wrong := (values < 0) | (values > MAX_WEIGHT)).any():
        row = int(wrong.argmax())
        raise column.error(row, f"{column.quote(row)} is no weight. Give one from 0 to 10^12.")
    if not sampled and (fractional := values % 1 > 0).any():
        row = int(fractional.argmax())
        raise column.error(
            row,
            f"`weight` counts copies of a respondent, and {column.quote(row)} is not a whole "
            "number. For survey weights, use `sampling_weight`.",
        )


def _excluded_rows(table: Table, source: DataSource) -> Flags:
    exclude = source.exclude
    if max(exclude.rows, default=0) > len(table):
        raise table.fault(
            f"`exclude` names data row {max(exclude.rows)}, but there are {len(table):,}. "
            "Count from 1 below the header."
        )
    excluded = np.zeros(len(table), bool)
    excluded[np.array(exclude.rows, int) - 1] = True
    if exclude.ids:
        column = table.column(source.id or "id", "id")
        ids = encode(column.cells, keep_case=True)
        listed = set(exclude.ids)
        found = listed.intersection(ids.names)
        _require_found(column, exclude.ids, np.array([name not in found for name in exclude.ids]))
        excluded |= np.append([name in listed for name in ids.names], False)[ids.codes]
    for name, values in exclude.where.items():
        column = table.column(name, "exclude")
        codes, labels = encode(column.cells), read_labels([column])
        _require_found(column, values, positions(values, [*codes.names, *labels.names]) < 0)
        excluded |= (codes.positions_in(values) >= 0) | (labels.positions_in(values) >= 0)
    return excluded


def _require_found(column: Column, values: Sequence[str], absent: Flags) -> None:
    if absent.any():
        raise column.fault(
            f"no row holds {values[int(absent.argmax())]!r}, which `exclude` names. "
            "Correct it there, or remove it."
        )


def _excluded_people(table: Table, source: DataSource, excluded: Flags) -> list[LeftOut]:
    """Those who have no row left."""
    rows = np.flatnonzero(excluded)
    if len(rows) and source.id:
        ids = encode(table.column(source.id, "id").cells, keep_case=True).codes
        rows = rows[~np.isin(ids[rows], ids[~excluded])]
        rows = np.sort(rows[np.unique(ids[rows], return_index=True)[1]])
    if not len(rows):
        return []
    count = len(rows)
    if source.weight:
        copies, _ = parse_numbers(table.column(source.weight, "weight"))
        count = round(np.where(copies[rows] > 0, copies[rows], 1).sum())
    return [LeftOut("excluded by the config", count, f"data row {rows[0] + 1}")]

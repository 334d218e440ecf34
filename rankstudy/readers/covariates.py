"""The columns behind each term, as numbers or as indicators of categories."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pyarrow.compute as pc

from rankstudy.data import Flags, Floats, Ints
from rankstudy.readers.labels import (
    encode,
    natural_order,
    positions,
    read_labels,
    without_no_value,
)
from rankstudy.readers.missing_codes import refuse_codes_in_term
from rankstudy.readers.numbers import parse_numbers, read_numbers
from rankstudy.readers.reading import FactorLevels
from rankstudy.readers.roster import Roster
from rankstudy.readers.table import Column, Table, name_key
from rankstudy.settings.base import suggest
from rankstudy.settings.model import Term
from rankstudy.settings.source import DataSource
from rankstudy.wording import listing

MAX_LEVELS = 100
# Such as 12 kg, $1,200, (5) and 1,5: numbers that were written some other way.
_NUMBER_WITH_UNIT = r"^\s*[^\pL\d]{0,2}\d[\d.,'\pZ]*(\pZ\pL{1,10}|[^\pL\d]|\pL{1,3})?\s*$"


@dataclass(frozen=True, eq=False)
class Cells:
    """Where the observations are: a row of the table each and, for rankings, an alternative."""

    row: Ints
    alternative: Ints | None = None
    alternatives: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class _Variable:
    name: str
    columns: tuple[Column, ...]
    values: Floats  # per observation: a number or an index into `categories`; nan if missing
    needed: Flags | bool = True  # False where the term does not enter the utility
    categories: tuple[str, ...] | None = None


@dataclass(frozen=True, eq=False)
class Covariates:
    values: dict[str, Floats] = field(default_factory=dict)
    factors: dict[str, tuple[str, ...]] = field(default_factory=dict)
    levels: dict[str, tuple[str, ...]] = field(default_factory=dict)
    ranges: dict[str, tuple[float, float]] = field(default_factory=dict)

    def notes(self) -> list[tuple[str, str]]:
        ranges = [f"{name} {low:,.7g} to {high:,.7g}" for name, (low, high) in self.ranges.items()]
        return [("Ranges", "; ".join(ranges))] * bool(ranges) + [
            (f"Categories of {name}", f"{levels[0]} (the reference), {listing(levels[1:])}")
            for name, levels in self.levels.items()
        ]


def read_covariates(
    roster: Roster,
    source: DataSource,
    terms: Sequence[Term],
    cells: Cells,
    earlier: FactorLevels | None,
) -> Covariates:
    """Leaves out people with a missing value, and gives the values of those who remain."""
    variables = []
    for name in dict.fromkeys(term.name for term in terms):
        limits = [term.alternatives for term in terms if term.name == name]
        variable = _read_variable(roster.table, source, name, limits, cells, earlier)
        lacking = cells.row[np.isnan(variable.values) & variable.needed]
        roster.leave_out(roster.owners_of(lacking), f"with no value for {name}")
        variables.append(variable)

    kept = slice(None) if roster.kept.all() else roster.kept[roster.person_of_row][cells.row]
    covariates = Covariates()
    for variable in variables:
        if variable.categories is None:
            if len(used := _in_use(variable, kept)):
                covariates.ranges[variable.name] = (used.min(), used.max())
                if name_key(variable.name) not in map(name_key, source.numeric):
                    refuse_codes_in_term(variable.name, variable.columns[0], used)
            covariates.values[variable.name] = np.nan_to_num(variable.values[kept], copy=False)
            continue
        codes = np.nan_to_num(variable.values[kept], nan=-1).astype(np.int64)
        levels = earlier[variable.name] if earlier else _levels(variable, codes, source)
        level = np.append(positions(variable.categories, levels), 0)[codes]
        _refuse_new_levels(variable, levels, codes[level < 0], cells.row[kept][level < 0])
        indicators = {
            f"{variable.name}={label}": (level == index).astype(np.float64)
            for index, label in enumerate(levels)
            if index
        }
        covariates.values.update(indicators)
        covariates.factors[variable.name] = tuple(indicators)
        covariates.levels[variable.name] = levels
    return covariates


def _in_use(variable: _Variable, kept: Flags | slice) -> Floats:
    needed = variable.needed
    return (
        variable.values[kept] if isinstance(needed, bool) else variable.values[kept][needed[kept]]
    )


def _read_variable(
    table: Table,
    source: DataSource,
    name: str,
    limits: Sequence[tuple[str, ...] | None],
    cells: Cells,
    earlier: FactorLevels | None,
) -> _Variable:
    enters = np.full(len(cells.alternatives), None in limits)
    enters |= positions(cells.alternatives, [a for limit in limits for a in limit or ()]) >= 0
    needed = True if cells.alternative is None or enters.all() else enters[cells.alternative]
    columns, place = _columns_and_places(table, source, name, enters, cells)
    # Missing codes are meant for ranks, and 0 or 99 may well be a covariate's true value.
    codes = [code for code in source.missing if not code.replace(".", "").isdigit()]
    categorical = (
        _is_categorical(name, columns, source, codes) if earlier is None else name in earlier
    )
    if not categorical:
        numbers = [_numbers(column, codes) for column in columns]
        return _Variable(name, columns, _at(numbers, place), needed)
    labels = without_no_value(read_labels(columns, codes))
    values = _at([np.where(labels.codes < 0, np.nan, labels.codes)], place)
    return _Variable(name, columns, values, needed, tuple(labels.names))


def _at(columns: list[Floats], place: Ints) -> Floats:
    values = (np.concatenate(columns) if len(columns) > 1 else columns[0])[place]
    values[place < 0] = np.nan
    return values


def _columns_and_places(
    table: Table, source: DataSource, name: str, enters: Flags, cells: Cells
) -> tuple[tuple[Column, ...], Ints]:
    """A term's columns, and each observation's place in them, laid end to end; -1 for none."""
    if cells.alternative is None or source.layout == "long" or table.find(name):
        return (_term_column(table, name),), cells.row
    found = [table.find(f"{name}.{alternative}") for alternative in cells.alternatives]
    present = np.array([column is not None for column in found])
    if not present.any():
        return (_term_column(table, name),), cells.row
    if (lacking := enters & ~present).any():
        raise table.fault(
            f"there is no column '{name}.{cells.alternatives[lacking.argmax()]}' for the term "
            f"{name!r}. Add it, or limit the term to the alternatives that have one."
        )
    offset = (np.cumsum(present) - 1) * len(table)
    place = np.where(present[cells.alternative], offset[cells.alternative] + cells.row, -1)
    return tuple(column for column in found if column), place


def _term_column(table: Table, name: str) -> Column:
    if re.search(r"\w( ?\* ?|:|##?)\w", name) and not table.find(name):
        raise table.fault(
            f"there is no column {name!r}, and terms are not formulas. For an interaction, make "
            "the product a column of its own (one per category but the reference), and name that."
        )
    return table.column(name, "terms")


def _numbers(column: Column, codes: Sequence[str]) -> Floats:
    """A negative missing code, such as -99, counts as one unless true values lie around it."""
    remedy = (
        ", list it under `missing` if it means no answer, "
        "or list the term under `categorical` if its values are categories"
    )
    values = read_numbers(column, codes, remedy)
    if codes and (values < 0).any():
        floor = 1.5 * np.nanmin(values)
        apart = [c for c in codes if not re.fullmatch(r"-[\d.]+", c) or float(c) < floor]
        return read_numbers(column, apart, remedy)
    return values


def _is_categorical(
    name: str, columns: Sequence[Column], source: DataSource, codes: Sequence[str]
) -> bool:
    """Text is, unless half of it looks like numbers: a typo among numbers must not be."""
    if name_key(name) in map(name_key, source.categorical):
        return True
    if name_key(name) in map(name_key, source.numeric):
        return False
    if all(column.value_labels for column in columns):
        return all(set(encode(c.cells).names) <= {*c.value_labels, *codes} for c in columns)
    return sum(_words_less_numbers(column, codes) for column in columns) > 0


def _words_less_numbers(column: Column, codes: Sequence[str]) -> int:
    if not column.holds_text:
        return column.cells.null_count - len(column.cells)
    values, unreadable = parse_numbers(column, codes)
    others = column.cells.filter(unreadable)
    nearly = np.count_nonzero(pc.match_substring_regex(others, _NUMBER_WITH_UNIT))
    return int(len(others) - 2 * nearly - np.count_nonzero(~np.isnan(values)))


def _levels(variable: _Variable, codes: Ints, source: DataSource) -> tuple[str, ...]:
    """The categories in use, with the reference first."""
    column = variable.columns[0]
    used = [(variable.categories or ())[code] for code in np.unique(codes[codes >= 0])]
    if not 1 < len(used) <= MAX_LEVELS:
        raise column.fault(
            f"a categorical term needs 2 to {MAX_LEVELS} categories, and this has {len(used):,} "
            f"({listing(used, 5)}). Remove the term, or recode the column."
        )
    levels = list(natural_order(used))
    labelled = list(column.value_labels.values())
    levels.sort(key=lambda level: labelled.index(level) if level in labelled else len(labelled))
    references = {name_key(name): level for name, level in source.categorical.items()}
    if reference := references.get(name_key(variable.name)):
        index = positions([column.value_labels.get(reference, reference)], levels)[0]
        if index < 0:
            raise column.fault(
                f"nobody is in the reference category {reference!r}. {suggest(reference, levels)}"
            )
        levels.insert(0, levels.pop(index))
    return tuple(levels)


def _refuse_new_levels(
    variable: _Variable, levels: tuple[str, ...], codes: Ints, rows: Ints
) -> None:
    if len(codes):
        label = (variable.categories or ())[codes[0]]
        raise variable.columns[0].origin.error(
            rows[0],
            f"the fitted data had no category {label!r}. {suggest(label, levels)}",
            variable.name,
        )

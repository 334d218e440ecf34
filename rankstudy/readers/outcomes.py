"""From a table to `Outcomes`."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from rankstudy.data import Floats, Ints, Outcomes
from rankstudy.readers.covariates import Cells, read_covariates
from rankstudy.readers.labels import NO_VALUE, first_repeat, positions, read_labels, with_codes
from rankstudy.readers.missing_codes import as_code, means_no_answer, quoted
from rankstudy.readers.numbers import parse_numbers, read_numbers
from rankstudy.readers.reading import Content, FactorLevels
from rankstudy.readers.roster import Roster
from rankstudy.readers.table import Column
from rankstudy.settings.base import suggest
from rankstudy.settings.model import Term
from rankstudy.settings.source import DataSource
from rankstudy.wording import listing

MAX_OUTCOME_LEVELS = 101


def read_outcomes(
    roster: Roster,
    source: DataSource,
    column: Column | None,
    terms: Sequence[Term],
    earlier: FactorLevels | None,
) -> Content:
    """`earlier` is given for new data, which need not have the outcome's `column`."""
    _refuse_repeated_ids(roster, source)
    if column is None:
        levels, level = source.levels or (), np.full(len(roster.table), -1)
    else:
        levels, level = _read_levels(column, source)
    if earlier is None:
        roster.leave_out(level < 0, "with no outcome")
    cells = Cells(np.flatnonzero(roster.kept))
    covariates = read_covariates(roster, source, terms, cells, earlier)
    level = level[roster.kept]
    data = Outcomes(
        levels, roster.people(), np.maximum(level, 0), covariates.values, covariates.factors
    )
    if column and earlier is None:
        _require_every_level(column, data)
    first = f"{source.outcome} = {levels[level[0]]}" if level[0] >= 0 else "none"
    notes = (("Levels", " < ".join(levels)), *covariates.notes())
    return Content(data, first, covariates.levels, notes)


def _refuse_repeated_ids(roster: Roster, source: DataSource) -> None:
    if source.id and (repeat := first_repeat(roster.person_of_row)):
        column = roster.table.column(source.id, "id")
        raise column.error(
            repeat[1],
            f"{column.quote(repeat[1])} is also in {column.origin.place(repeat[0])}. Delete one "
            "row or, for repeated observations, name this column under `cluster` in place of `id`.",
        )


def _read_levels(column: Column, source: DataSource) -> tuple[tuple[str, ...], Ints]:
    """The levels, lowest first, and each row's place among them, or -1."""
    if source.levels:
        return source.levels, _among_declared(column, source.levels, source.missing)
    if column.ordered:
        categories = list(column.value_labels)
        levels = tuple(np.array(categories, object)[positions(categories, source.missing) < 0])
        return levels, _among_declared(column, levels, source.missing)
    values, unreadable = parse_numbers(column, source.missing)
    if unreadable.sum() > np.count_nonzero(~np.isnan(values)):
        found = listing(read_labels([column], source.missing).names)
        raise column.fault(
            f"the order of text levels cannot be guessed ({found}). "
            "List them under `levels`, lowest first."
        )
    remedy = ", or list it under `missing` if it means no answer, or else under `levels`"
    return _numeric_levels(column, read_numbers(column, source.missing, remedy))


def _among_declared(column: Column, levels: Sequence[str], missing: Sequence[str]) -> Ints:
    missing = with_codes(column, missing)
    by_code = (positions(column.value_labels.values(), levels) < 0).all()
    labels = read_labels([replace(column, value_labels={}) if by_code else column], missing)
    level = labels.positions_in(levels)
    stray = (level < 0) & (labels.codes >= 0) & (labels.positions_in(NO_VALUE) < 0)
    # "None" is a likely level, and dropping it for want of a mention would lose data.
    stray |= (level < 0) & (labels.positions_in(["none"]) >= 0)
    if stray.any():
        row = int(stray.argmax())
        label = labels.names[labels.codes[row]]
        raise column.error(
            row,
            f"{label!r} is not one of the levels. {suggest(label, levels)} "
            "If it means no answer, list it under `missing`.",
        )
    return level


def _numeric_levels(column: Column, values: np.ndarray) -> tuple[tuple[str, ...], Ints]:
    codes = np.unique(values[~np.isnan(values)])
    if len(codes) > MAX_OUTCOME_LEVELS:
        raise column.fault(
            f"{len(codes):,} different values, and an ordered outcome may have "
            f"{MAX_OUTCOME_LEVELS}. Group them, or name another column."
        )

    levels = tuple(column.value_labels.get(code, code) for code in map(as_code, codes))
    _refuse_holes(column, codes)
    if no_answers := [level for level in levels if means_no_answer(level)]:
        raise column.fault(
            f"{no_answers[0]!r} would be a level of the scale. If it means no answer, add "
            f"`missing: {no_answers}` under `data`. Otherwise list the scale under `levels`."
        )
    return levels, np.where(np.isnan(values), -1, np.searchsorted(codes, values))


def _refuse_holes(column: Column, codes: Floats) -> None:
    steps = np.diff(codes)
    if not len(steps) or not (uneven := ~np.isclose(steps, steps.min())).any():
        return
    labels = column.value_labels
    skipped = as_code(round(codes[uneven.argmax()] + steps.min(), 9))
    hole = f"nobody chose the level {labels.get(skipped, skipped)!r}"
    remedy = "List the levels that remain under `levels`"
    scale = max(np.split(codes, np.flatnonzero(uneven) + 1), key=len)
    apart = [as_code(code) for code in np.setdiff1d(codes, scale)]
    if len(apart) >= len(scale):
        raise column.fault(f"{hole}. {remedy}, and any code for no answer under `missing`.")
    raise column.fault(
        f"{quoted(apart, labels)} lies apart from the scale {scale[0]:g} to {scale[-1]:g}. If it "
        f"means no answer, add `missing: [{', '.join(apart)}]` under `data`. "
        f"Otherwise {hole}. {remedy}."
    )


def _require_every_level(column: Column, data: Outcomes) -> None:
    if (empty := data.level_counts() == 0).any():
        raise column.fault(
            f"nobody who is used chose the level {data.levels[empty.argmax()]!r}, so it cannot be "
            "estimated. List the other levels under `levels`."
        )
    if len(data.levels) < 2:
        raise column.fault(f"everyone chose {data.levels[0]!r}. Name an outcome that varies.")

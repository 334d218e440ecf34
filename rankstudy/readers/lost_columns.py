"""Refuse a wide file in which a faulty header or cell would cost the answers a column."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from rankstudy.data import MAX_CHOICE_SET, Flags, Floats
from rankstudy.errors import InputError
from rankstudy.readers.labels import read_labels, without_no_value
from rankstudy.readers.layouts import are_picks
from rankstudy.readers.missing_codes import RANK_CODES
from rankstudy.readers.numbers import glance_at_numbers
from rankstudy.readers.rank_columns import rank_values
from rankstudy.readers.table import Column, Columns, Table
from rankstudy.wording import listing

_REALIGN = "Line up the header's rows with the data, or export the file again."
# What SurveyMonkey puts below a question that has no items.
_FREE_TEXT, _SINGLE_CHOICE = "Open-Ended Response", "Response"


def refuse_misaligned_labels(table: Table) -> None:
    """In a SurveyMonkey header, each column of a question has a label in the second row."""
    for left, right in pairwise(table.columns):
        question, label = right.heading.question, right.heading.alias
        if left.heading.alias and not right.name and (read_labels([right]).codes >= 0).any():
            problem = f"the column after {left.name!r} holds answers, but has no label"
        elif question and question == left.name and not left.heading.alias:
            problem = f"the first column of {question!r} has no label"
        elif question and question == left.heading.question and label == _FREE_TEXT:
            problem = f"the label {label!r} stands among the items of {question!r}"
        else:
            continue
        raise table.fault(f"{problem} in the header's second row. {_REALIGN}")


def refuse_foreign_labels(columns: Columns) -> None:
    """A shifted header row gives an item the label of the question beside it."""
    for column in (columns[0], columns[-1]):
        is_bare = not column.heading.item and any(other.heading.item for other in columns)
        if is_bare or column.heading.alias == _SINGLE_CHOICE:
            raise column.fault(
                f"its label {column.heading.alias!r} does not seem to name an item. {_REALIGN} "
                "If the header is right, list the columns under `rank`."
            )


def refuse_lost_item(
    table: Table, columns: Columns, others: Columns, missing: Sequence[str]
) -> None:
    """Other columns hold the very ranks that the answers skip, whatever else they hold."""
    ranks = np.column_stack([rank_values(column, missing, MAX_CHOICE_SET) for column in columns])
    in_use = np.unique(ranks[ranks > 0])
    worst = np.nan_to_num(ranks).max(axis=1)
    skips = sum((rank < worst) & (ranks != rank).all(axis=1) for rank in in_use) > 0
    short = (worst > 0) & (worst < worst.max())
    # Where nearly all answers are equally long, a short one lacks its last rank.
    short &= short.sum() < np.count_nonzero(worst) / 4
    filled = np.zeros(len(table), bool)
    for other in others:
        # An answer without any rank proves little: the person may have had another question.
        empty = (worst == 0) & _is_nameless(other, table)
        if not (lacking := skips | short | empty).any():
            continue
        values = rank_values(other, missing, MAX_CHOICE_SET)
        true_nine = (values == 9) & _is_lacking(ranks, values, in_use)
        is_code = np.isin(values, RANK_CODES) & ~true_nine
        stray = (values == 0) | (is_code & (values > len(columns) + 1))
        fits = _fitting(ranks, np.where(stray, np.nan, values), in_use)
        filled |= fits & ((skips & (values < worst)) | short | empty)
        if filled.sum() > lacking.sum() / 4:
            raise _lost_item(table, other, columns, stray)


def _lost_item(table: Table, lost: Column, columns: Columns, stray: Flags) -> InputError:
    if not stray.any():
        return _lost(table, lost, columns, "ranks")
    row = int(stray.argmax())
    return lost.error(
        row,
        f"{lost.quote(row)} is no rank, yet the column holds ranks that the answers in "
        f"[{listing(column.name for column in columns)}] lack. Correct it, or list it under "
        "`missing` if it means no rank. If the column is no item, list the items under `rank`.",
    )


def refuse_lost_pick(
    table: Table, columns: Columns, others: Columns, missing: Sequence[str]
) -> None:
    """Another column holds the 1 or -1 of many of the answers that have none."""
    codes = [code for code in missing if code != "0"]
    picks = np.column_stack([glance_at_numbers(column, codes)[0] for column in columns])
    if not are_picks(picks):
        return
    in_use = np.intersect1d(picks, (1, -1))
    lacks_a_pick = sum((picks != pick).all(axis=1) for pick in in_use) > 0
    answered = ~np.isnan(picks).all(axis=1)
    for other in others:
        values = glance_at_numbers(other, codes)[0]
        marks = np.where(answered & (values != 0), values, np.nan)
        if _fitting(picks, marks, in_use).sum() > max(np.sum(lacks_a_pick & answered) / 4, 2):
            raise _lost(table, other, columns, "picks")


def refuse_lost_position(
    table: Table, columns: Columns, others: Columns, missing: Sequence[str], has_hole: bool
) -> None:
    """Another column holds items that the answers lack, and has no name or a number is skipped."""
    for other in others:
        if has_hole or _is_nameless(other, table):
            codes = without_no_value(read_labels([*columns, other], missing)).codes
            *items, values = np.where(codes < 0, np.nan, codes).reshape(-1, len(table))
            if _fitting(np.column_stack(items), values, np.unique(items)).mean() > 1 / 4:
                raise _lost(table, other, columns, "items")


def _is_nameless(column: Column, table: Table) -> bool:
    return not column.name and column is not table.columns[0]  # where row names go


def _is_lacking(answers: Floats, values: Floats, in_use: Floats) -> Flags:
    return np.asarray(np.isin(values, in_use) & (answers != values[:, None]).all(axis=1))


def _fitting(answers: Floats, values: Floats, in_use: Floats) -> Flags:
    """The rows that lack their value; none unless the values nearly always fit like that."""
    fits = _is_lacking(answers, values, in_use)
    nearly_always = fits.sum() > 0.9 * np.count_nonzero(~np.isnan(values))
    return np.asarray(fits & nearly_always)


def _lost(table: Table, lost: Column, columns: Columns, what: str) -> InputError:
    named = f" ({lost.name!r})" if lost.name else ", which has no name,"
    remedy = _REALIGN if table.tool else "Correct the header."
    return table.fault(
        f"column {table.columns.index(lost) + 1}{named} holds {what} that the answers in "
        f"[{listing(column.name for column in columns)}] lack, and would be left out. {remedy} "
        "If the header is right, list the columns to read under `rank`."
    )

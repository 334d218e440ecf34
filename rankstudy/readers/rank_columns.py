"""Tell columns of ranks from other columns of small numbers, by what their rows look like."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from rankstudy.data import MAX_CHOICE_SET, Floats
from rankstudy.readers.labels import read_labels
from rankstudy.readers.numbers import glance_at_numbers
from rankstudy.readers.table import Column, Columns, Table

FEW_ROWS = 30
_TINY_ROWS = 3
_MAX_SEARCHED_COLUMNS = 60


@dataclass(frozen=True)
class _Candidate:
    columns: Columns
    is_family: bool
    share: float  # of the answers that are a ranking of exactly these columns
    has_ties: bool

    @property
    def is_plausible(self) -> bool:
        # Some of many stretches of neighbours will half fit by chance.
        return self.share > (0.5 if self.is_family else 0.9)


def rank_column_options(
    sample: Table, families: list[Columns], missing: Sequence[str]
) -> list[Columns]:
    """The one set of columns that holds the ranks, or else those that might."""
    highest = min(2 * len(sample.columns), MAX_CHOICE_SET)
    values = {column: rank_values(column, missing, highest) for column in sample.columns}
    pool = tuple(column for column, ranks in values.items() if _could_be_ranks(ranks))
    groups = families if sample.tool else families + _runs(pool, families)
    tried = (_try(group, _sorted_rows(group, values), group in families) for group in groups)
    candidates = [candidate for candidate in tried if candidate.is_plausible]
    if not candidates:
        # No tidy rankings, as with 1, 2, 2, 3 or 1, 3, 5: only columns that are all alike will do.
        groups = [group for group in groups if set(group) <= set(pool)] if sample.tool else [pool]
        return [group for group in groups if _alike([values[column] for column in group])]

    best = max(candidates, key=lambda candidate: len(candidate.columns))
    tiny = len(sample) <= _TINY_ROWS
    rivals = [other.columns for other in candidates if _rivals(other, best, tiny)]
    # A few rows of 1, 2, 2, 3 could be four items, or three and something else.
    doubtful = tiny or (best.has_ties and len(sample) < FEW_ROWS)
    could_be_wider = doubtful and not best.is_family and best.columns != pool
    if could_be_wider and not (np.diff(_sorted_rows(pool, values), prepend=0) > 1).any():
        rivals.append(pool)
    return [best.columns, max(rivals, key=len)] if rivals else [best.columns]


def _rivals(other: _Candidate, best: _Candidate, tiny: bool) -> bool:
    """Another question, or a part of `best` that makes better rankings than the whole."""
    if set(other.columns).isdisjoint(best.columns) or other.share > best.share:
        return True
    return not tiny and not best.is_family and best.has_ties and not other.has_ties


def rank_values(column: Column, missing: Sequence[str], highest: int) -> Floats:
    """With nan for blanks, and 0 for anything else that is no rank."""
    values, unreadable = glance_at_numbers(column)
    wrong = unreadable | (values < 1) | (values > highest) | (values % 0.5 > 0)
    blank = (read_labels([column], missing).codes < 0) if missing else False
    return np.where(blank, np.nan, np.where(wrong, 0, values))


def _could_be_ranks(values: Floats) -> bool:
    if np.isnan(values).all():  # among few people, an item that nobody ranked
        return len(values) < FEW_ROWS
    is_dummy = (values == 0).any() and not (values > 1).any()
    numbers_the_rows = len(values) > 5 and (values[:6] == np.arange(1, 7)).all()
    is_often_a_rank = (values >= 1).sum() > (values == 0).sum() / 4
    return bool(is_often_a_rank and not is_dummy and not numbers_the_rows)


def _runs(pool: Columns, families: list[Columns]) -> list[Columns]:
    """Every stretch of two or more neighbours that splits no family, if few enough to try."""
    if len(pool) > _MAX_SEARCHED_COLUMNS:
        return [pool] if len(pool) <= MAX_CHOICE_SET else []
    members = [set(family).intersection(pool) for family in families]
    runs = (pool[start : end + 1] for start, end in combinations(range(len(pool)), 2))
    return [run for run in runs if all(m.isdisjoint(run) or m.issubset(run) for m in members)]


def _sorted_rows(columns: Columns, values: Mapping[Column, Floats]) -> Floats:
    return np.sort(np.column_stack([values[column] for column in columns]), axis=1)


def _try(columns: Columns, ranks: Floats, is_family: bool) -> _Candidate:
    """A ranking counts up from 1, or down from the last, and skips only after a tie."""
    # Faults are for the reader to report, so they count for nothing here if they are rare.
    faulty = ranks[:, 0] == 0
    ranks = np.sort(np.where(ranks == 0, np.nan, ranks), axis=1)
    ranks = ranks[~np.isnan(ranks[:, 0]) & ~(faulty & (faulty.mean() < 0.5))]
    if not (ranks > 1).any():  # tick boxes
        return _Candidate(columns, is_family, 0, False)
    place = np.arange(1, len(columns) + 1)
    blank = np.isnan(ranks)
    tied = np.diff(ranks, prepend=np.nan) == 0
    from_the_end = ranks == place + blank.sum(axis=1, keepdims=True)
    in_step = ((ranks == place) | tied | from_the_end | blank).all(axis=1)
    all_tied = tied.any(axis=1) & (tied | blank)[:, 1:].all(axis=1)
    return _Candidate(columns, is_family, float(np.mean(in_step & ~all_tied)), bool(tied.any()))


def _alike(columns: list[Floats]) -> bool:
    """Whether the columns reach the same highest rank, given enough rows to tell."""
    highest = {np.nanmax(values, initial=1) for values in columns}
    return len(columns) > 1 and (len(highest) == 1 or len(columns[0]) <= _TINY_ROWS)

"""Why some covariates of an ordered outcome have no estimate."""

from collections.abc import Sequence

import numpy as np

from rankstudy.data import Outcomes
from rankstudy.wording import listing

MAX_NAMES = 12


def explain_flatness(data: Outcomes, covariates: Sequence[str]) -> str | None:
    """None if the covariates are collinear, which needs no knowledge of the family to explain."""
    counts = data.level_counts()
    if not counts.all():
        empty = data.levels[counts.argmin()]
        return f"nobody is at level '{empty}'. Merge it with a neighbour, or collect more answers."
    if not covariates or _collinear(data, covariates):
        return None
    listed = listing(covariates, MAX_NAMES)
    example = next(filter(None, (_empty_cell(data, name) for name in covariates)), "")
    return (
        f"no usable estimate for {listed}: the likelihood is flat or keeps rising as coefficients "
        f"grow (separation, or a degenerate optimum).{example} "
        "Drop or merge the terms or levels concerned, or fit a simpler model."
    )


def far_from_zero(data: Outcomes, covariates: Sequence[str]) -> str | None:
    """The first covariate that, like a year, is further from 0 than a few times its range."""
    for name in covariates:
        values = data.covariates[name]
        if np.abs(values).min() > 3 * np.ptp(values):
            return name
    return None


def _collinear(data: Outcomes, covariates: Sequence[str]) -> bool:
    """With each other, or with a constant."""
    columns = np.array([data.covariates[name] - data.covariates[name][0] for name in covariates])
    if not columns.any(axis=1).all():
        return True
    return bool(np.linalg.eigvalsh(np.atleast_2d(np.corrcoef(columns)))[0] < 1e-7)


def _empty_cell(data: Outcomes, name: str) -> str:
    """A level that never occurs where the covariate is 0, or only there."""
    is_zero = data.covariates[name] == 0
    for group, relation in ((~is_zero, "is not 0"), (is_zero, "is 0")):
        counts = np.bincount(data.level[group], minlength=len(data.levels))
        if counts.any() and not counts.all():
            return f" Nobody whose {name} {relation} is at level '{data.levels[counts.argmin()]}'."
    return ""

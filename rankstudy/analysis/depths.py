"""How many ranks can be trusted: the ROL by depth, with Hausman contrasts."""

from math import nan

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from rankstudy.analysis.bootstrap import LEVEL
from rankstudy.data import Floats
from rankstudy.estimation.covariance import independent_scores
from rankstudy.estimation.fitter import Fitter
from rankstudy.estimation.result import Fit
from rankstudy.models.likelihood import Solution
from rankstudy.settings.model import ErrorKind
from rankstudy.settings.ranked_models import RankedModel

MAX_DEPTHS = 12
SINGULAR = 1e-8  # of the largest variance


def fits_by_depth(fitter: Fitter, deepest: int) -> dict[int, Fit]:
    """The first few depths, and the full one."""
    cut = range(1, min(deepest, MAX_DEPTHS))
    fits = {depth: fitter.fit(RankedModel(model="rol", depth=depth)) for depth in cut}
    return fits | {deepest: fitter.fit(RankedModel(model="rol"))}


def contrast_table(fits: dict[int, Fit]) -> pd.DataFrame:
    """Each depth against the one before: do the added ranks follow the same coefficients?"""
    rows = []
    for (before, shallow), (depth, deep) in zip(fits.items(), [*fits.items()][1:], strict=False):
        test = (nan, 0, nan)
        if shallow.solution and deep.solution and deep.errors:
            test = hausman(shallow.solution, deep.solution, deep.errors)
        rows.append((depth, before, *test))
    return pd.DataFrame(rows, columns=["depth", "against", "statistic", "df", "p_value"])


def contrast_level(contrasts: pd.DataFrame) -> float:
    """The level of each contrast that keeps all of them together at 5% (Bonferroni)."""
    return LEVEL / max(len(contrasts.dropna()), 1)


def agreeing_ranks(contrasts: pd.DataFrame) -> int | None:
    """The depth before the first contrast that rejects."""
    tested = contrasts.dropna()
    if tested.empty:
        return None
    rejected = tested[tested["p_value"] <= contrast_level(contrasts)]
    return int(rejected["against"].min() if len(rejected) else tested["depth"].max())


def hausman(shallow: Solution, deep: Solution, errors: ErrorKind) -> tuple[float, int, float]:
    """The statistic, its degrees of freedom and its p-value."""
    variances, axes = np.linalg.eigh(_variance_of_difference(shallow, deep, errors))
    kept = variances > SINGULAR * max(variances.max(), 0)
    if not kept.any():
        return nan, 0, nan
    gaps = (shallow.theta - deep.theta) @ axes[:, kept]
    value, df = float(gaps**2 @ (1 / variances[kept])), int(kept.sum())
    return value, df, float(chdtrc(df, value))


def _variance_of_difference(shallow: Solution, deep: Solution, errors: ErrorKind) -> Floats:
    """All at the deeper estimate, where more ranks cannot hold less information."""
    likelihoods = shallow.likelihood, deep.likelihood
    wide, narrow = (np.linalg.inv(-own.evaluate(deep.theta).hessian) for own in likelihoods)
    if errors == "hessian":
        return wide - narrow
    # With clusters or sampling weights neither estimate is efficient, so the covariance counts.
    first, second = (own.scores(deep.theta) for own in likelihoods)
    rows = independent_scores(first @ wide - second @ narrow, deep.likelihood.people, errors)
    return rows.T @ rows

"""Is the end of an ascent a single point, and if not, which terms are to blame?"""

import numpy as np

from rankstudy.data import Floats
from rankstudy.estimation.optimiser import Point, identity, is_positive_definite, submatrix
from rankstudy.wording import listing

# In θ's scaled units this is a standard error of 1,000 on a typical utility.
LEAST_INFORMATION = 1e-6
RELATIVE_ROUNDING = 1e-13
# No direction with this much, both in itself and against the total, is in doubt.
AMPLE_INFORMATION, AMPLE_SHARE = 0.01, 1e-5
FAR_OUT = 5.0
MAX_NAMES = 8


def flat_parameters(point: Point) -> list[int]:
    """The entries of θ that ran away, or that take part in a flat direction."""
    if runaway := point.likelihood.runaway(point.theta):
        return runaway
    if not (directions := _flat_directions(point)).size:
        return []
    loading = (directions**2).sum(axis=1)
    return np.flatnonzero(loading > 0.002 * loading.max()).tolist()


def _flat_directions(point: Point) -> Floats:
    """Unit vectors in θ, as columns."""
    likelihood, information = point.likelihood, point.information
    ample = max(AMPLE_INFORMATION, AMPLE_SHARE * information.trace())
    is_ample = is_positive_definite(information - ample * identity(len(information)))
    if is_ample or not np.isfinite(information).all():
        return np.empty((len(point.theta), 0))
    least = max(LEAST_INFORMATION, RELATIVE_ROUNDING * information.trace())
    into_theta = identity(len(point.theta))[:, point.free]
    values, vectors = np.linalg.eigh(information)
    directions = into_theta @ vectors
    flat = np.abs(values) < np.maximum(least, likelihood.least_information(directions))
    if flat.any() or likelihood.concave:
        return directions[:, flat]
    # A curved ridge is flat only on its very crest, but nobody's score ever points along it.
    values, vectors = np.linalg.eigh(submatrix(likelihood.outer_product(point.theta), point.free))
    unseen = vectors[:, values < least]
    values, vectors = np.linalg.eigh(unseen.T @ information @ unseen)
    return into_theta @ unseen @ vectors[:, np.abs(values) < ample]


def explain(point: Point, flat: list[int]) -> str:
    likelihood = point.likelihood
    names = list(dict.fromkeys(likelihood.theta_names[i] for i in flat))
    if known_cause := likelihood.explain_flatness(names):
        return known_cause
    listed = listing(names, MAX_NAMES)
    if np.abs(point.theta[flat]).max() > FAR_OUT and not _is_flat_at_zero(point, flat):
        cause = (
            f"no finite estimate of {listed}: the likelihood keeps rising without a maximum, "
            "because some answers are predicted perfectly (separation). "
            "Drop or merge the terms or categories concerned, or collect more answers."
        )
    elif len(names) == 1:
        cause = f"the data say nothing about {listed}. Drop it, or check that its covariate varies."
    else:
        cause = (
            f"the data cannot tell apart {listed} (they are collinear). "
            "Drop one of them, or centre a covariate that stays far from 0."
        )
    return f"{cause} {likelihood.simplification}".rstrip()


def _is_flat_at_zero(point: Point, flat: list[int]) -> bool:
    """Collinear terms are flat everywhere. Separating ones are flat only far out."""
    if not point.likelihood.concave:
        return False
    theta = point.theta.copy()
    theta[flat] = 0
    return bool(
        _flat_directions(Point(point.likelihood, theta, point.likelihood.evaluate(theta))).size
    )

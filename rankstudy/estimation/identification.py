"""Is the end of an ascent a single point, and if not, which terms are to blame?"""

import numpy as np

from rankstudy.estimation.optimiser import Point, is_positive_definite
from rankstudy.wording import listing

# In θ's scaled units this is a standard error of 1,000 on a typical utility.
LEAST_INFORMATION = 1e-6
AMPLE_INFORMATION = 0.01  # no family doubts this much
RELATIVE_ROUNDING = 1e-13
RUNAWAY = 5.0
MAX_NAMES = 8


def flat_parameters(point: Point) -> list[int]:
    """The entries of θ that take part in a direction along which the likelihood is flat."""
    information = point.information
    least = max(LEAST_INFORMATION, RELATIVE_ROUNDING * information.trace())
    margin = max(least, AMPLE_INFORMATION) * np.eye(len(information))
    if not information.size or is_positive_definite(information - margin):
        return []
    if not np.isfinite(information).all():
        return []
    values, vectors = np.linalg.eigh(information)
    directions = np.zeros((len(point.theta), len(values)))
    directions[point.free] = vectors
    flat = np.abs(values) < np.maximum(least, point.likelihood.least_information(directions))
    loading = (directions[:, flat] ** 2).sum(axis=1)
    return np.flatnonzero(loading > 0.002 * loading.max()).tolist()


def explain(point: Point, flat: list[int]) -> str:
    names = list(dict.fromkeys(point.likelihood.theta_names[i] for i in flat))
    if known_cause := point.likelihood.explain_flatness(names):
        return known_cause
    listed = listing(names, MAX_NAMES)
    if np.abs(point.theta[flat]).max() > RUNAWAY:
        return (
            f"no finite estimate of {listed}: the likelihood keeps rising without a maximum, "
            "because some answers are predicted perfectly (separation). "
            "Drop or merge the terms or categories concerned, or collect more answers."
        )
    if len(names) == 1:
        return f"the data say nothing about {listed}. Drop it, or check that its covariate varies."
    return f"the data cannot tell apart {listed} (they are collinear). Drop one of them."

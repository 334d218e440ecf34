"""Average marginal effects on the probability of each level, with delta-method errors."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from rankstudy.data import Floats, Outcomes
from rankstudy.estimation.result import Fit
from rankstudy.models.ordered import OrderedLikelihood

# Of a central difference, in standard deviations of the covariate. It leaves an error near 1e-9.
STEP = 1e-4

Change = Mapping[str, Floats]


@dataclass(frozen=True, eq=False)
class Effect:
    term: str
    discrete: bool  # a change from 0 to 1 or from a factor's reference level, not a derivative
    estimates: Floats  # by level; they sum to 0
    se: Floats


def marginal_effects(fit: Fit) -> tuple[Effect, ...]:
    """Weighted means over the people who were fitted. Empty if the fit has no predictions."""
    if fit.solution is None or not isinstance(fit.solution.likelihood, OrderedLikelihood):
        return ()
    likelihood, theta = fit.solution.likelihood, fit.solution.theta
    data = likelihood.data
    assert fit.theta_covariance is not None  # every fit with a solution has one

    def means(change: Change) -> tuple[Floats, Floats]:
        changed = replace(data, covariates={**data.covariates, **change})
        return likelihood.on(changed).mean_probabilities(theta)

    effects = []
    for name, discrete, before, after, width in _contrasts(data, likelihood.design.covariates):
        (low, low_gradient), (high, high_gradient) = means(before), means(after)
        jacobian = (high_gradient - low_gradient) / width
        variances = (jacobian @ fit.theta_covariance * jacobian).sum(axis=1)
        effects.append(Effect(name, discrete, (high - low) / width, np.sqrt(variances)))
    return tuple(effects)


def _contrasts(
    data: Outcomes, covariates: tuple[str, ...]
) -> Iterator[tuple[str, bool, Change, Change, float]]:
    """For each covariate, the two states to compare and the distance between them."""
    siblings = {name: indicators for indicators in data.factors.values() for name in indicators}
    for name in covariates:
        values = data.covariates[name]
        if np.isin(values, (0, 1)).all():
            reference = dict.fromkeys(siblings.get(name, (name,)), np.zeros(len(values)))
            yield name, True, reference, reference | {name: np.ones(len(values))}, 1.0
        else:
            step = STEP * float(values.std() or abs(values[0]))
            yield name, False, {name: values - step}, {name: values + step}, 2 * step

"""Ordered outcomes, from a latent variable cut at thresholds or from the highest utility."""

from collections.abc import Mapping

import numpy as np
from scipy.special import expit, gammaln, softmax

from rankstudy.data import INTERCEPT, Floats, Outcomes, People
from rankstudy.settings.ordered_dgp import OrderedDGP, Outcome
from rankstudy.settings.ordered_models import UNIMODAL
from rankstudy.simulation.covariates import draw_covariates


def simulate(dgp: OrderedDGP, rng: np.random.Generator) -> Outcomes:
    outcome, people = dgp.outcome, dgp.individuals
    covariates = draw_covariates(dgp, rng)
    if outcome.cumulative:
        level = (rng.logistic(size=people) > _cuts(outcome, covariates, people)).sum(axis=0)
    else:
        utilities = _utilities(outcome, covariates, people)
        level = (utilities + rng.gumbel(size=utilities.shape)).argmax(axis=0)
    return Outcomes(outcome.names, People.numbered(people), level, covariates)


def true_probabilities(dgp: OrderedDGP, data: Outcomes) -> Floats:
    """People × levels."""
    outcome, people = dgp.outcome, len(data.people)
    if not outcome.cumulative:
        return softmax(_utilities(outcome, data.covariates, people), axis=0).T
    # A person's level is the number of cuts passed, in whatever order those lie.
    at_most = expit(np.sort(_cuts(outcome, data.covariates, people), axis=0))
    return np.diff(at_most, axis=0, prepend=0, append=1).T


def _effects(
    coefficients: Mapping[str, float | tuple[float, ...]],
    covariates: Mapping[str, Floats],
    shape: tuple[int, int],
) -> Floats:
    """Summed in the order of the names, so that the order in the config changes no digit."""
    total = np.zeros(shape)
    for name in sorted(coefficients):
        values = 1.0 if name == INTERCEPT else covariates[name]
        total += np.reshape(coefficients[name], (-1, 1)) * values
    return total


def _cuts(outcome: Outcome, covariates: Mapping[str, Floats], people: int) -> Floats:
    """What the logistic error must exceed to pass each threshold: thresholds × people."""
    count = len(outcome.thresholds)
    stretch = np.exp(_effects(outcome.gaps, covariates, (count - 1, people)))
    gaps = np.diff(outcome.thresholds)[:, None] * stretch
    thresholds = np.vstack([np.full(people, outcome.thresholds[0]), gaps]).cumsum(axis=0)
    return thresholds - _effects(outcome.coefficients, covariates, (count, people))


def _utilities(outcome: Outcome, covariates: Mapping[str, Floats], people: int) -> Floats:
    """Levels × people, without the Gumbel errors."""
    specific = {name: c for name, c in outcome.coefficients.items() if isinstance(c, tuple)}
    common = {name: c for name, c in outcome.coefficients.items() if name not in specific}
    utilities = np.zeros((len(outcome.names), people))
    utilities[1:] = _effects(
        {**specific, INTERCEPT: outcome.constants or 0.0}, covariates, utilities[1:].shape
    )
    if outcome.model == UNIMODAL:
        utilities += _log_count_probabilities(outcome, _effects(common, covariates, (1, people)))
    if outcome.first_utility == "zero":
        utilities[0] = 0
    return outcome.scale * utilities


def _log_count_probabilities(outcome: Outcome, eta: Floats) -> Floats:
    mean = np.maximum(np.logaddexp(0, eta), np.finfo(float).tiny)
    count = outcome.origin + np.arange(len(outcome.names))[:, None]
    if outcome.dispersion:
        size = 1 / outcome.dispersion
        log_zero = -size * np.log1p(mean / size)
        log_odds = gammaln(count + size) - gammaln(size) + count * np.log(mean / (size + mean))
    else:
        log_zero, log_odds = -mean, count * np.log(mean)
    log_probabilities = log_zero + log_odds - gammaln(count + 1)
    if outcome.zero_truncated:
        log_probabilities -= np.log(-np.expm1(log_zero))
    return log_probabilities

"""Every variant's derivatives against finite differences, and its probabilities against SciPy."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from ordered_cases import TERMS, UNIMODAL, VARIANTS, describe, differences, settings, survey
from scipy import special, stats

from rankstudy.models.likelihood import Solution
from rankstudy.models.ordered import design, likelihood_for
from rankstudy.models.ordered.gram import weighted_gram

every_variant = pytest.mark.parametrize("variant", VARIANTS, ids=describe)


def build(variant, data):
    model = settings(variant)
    return likelihood_for(model, data, model.terms or TERMS)


def some_theta(likelihood, seed=1):
    """A point inside the bounds, near a start so that thresholds are in order."""

    def unfitted(model):
        simpler = likelihood_for(model, likelihood.data, model.terms or TERMS)
        return Solution(simpler, next(simpler.starts(None)), 0.0)

    start = next(likelihood.starts(unfitted))
    return start + np.random.default_rng(seed).uniform(0.02, 0.2, len(start))


@every_variant
@pytest.mark.parametrize("levels", [2, 5])
def test_derivatives_match_finite_differences(variant, levels, monkeypatch):
    monkeypatch.setattr(design, "CHUNK", 40)
    likelihood = build(variant, survey(70, levels, weighted=True))
    theta = some_theta(likelihood)
    value, gradient, hessian = likelihood.evaluate(theta)
    weights, scores = likelihood.people.weights, likelihood.scores(theta)
    assert value == pytest.approx(weights @ likelihood.log_probabilities(theta))
    assert_allclose(scores, differences(likelihood.log_probabilities, theta), atol=1e-7)
    assert_allclose(gradient, weights @ scores, atol=1e-9)
    assert_allclose(hessian, differences(likelihood.gradient, theta), rtol=1e-6, atol=1e-6)


def probabilities_from_the_formulas(variant, reported, data):
    model, levels, zero = settings(variant), data.levels, np.zeros(len(data.level))
    columns = {**data.covariates, "intercept": zero + 1}

    def index(pattern):
        return sum((reported.get(pattern.format(n), 0) * v for n, v in columns.items()), zero)

    if "ordered" in model.model:
        labels = [f"{k}|{k + 1}" for k in range(1, len(levels))]
        at_zero = [reported.get(f"threshold[{label}]", 0.0) for label in labels]
        stretch = np.exp([index(f"gap({{}})[{label}]") for label in labels[1:]])
        cuts = np.cumsum([zero + at_zero[0], *(np.diff(at_zero)[:, None] * stretch)], axis=0)
        cuts -= index("{}") + np.array([index(f"{{}}[{label}]") for label in labels])
        return np.diff(stats.logistic.cdf(cuts), axis=0, prepend=0, append=1).T
    utilities = np.array([index(f"{{}}[{level}]") for level in levels])
    if model.model == "mnl":
        return special.softmax(utilities, axis=0).T
    mean, alpha = np.log1p(np.exp(index("{}"))), reported.get("dispersion")
    count = stats.nbinom(1 / alpha, 1 / (1 + alpha * mean)) if alpha else stats.poisson(mean)
    utilities += count.logpmf(model.origin + np.arange(len(levels))[:, None])
    if model.zero_truncated:
        utilities -= count.logsf(0)
    if model.first_utility == "zero":
        utilities[0] = 0
    return special.softmax(model.scale * utilities, axis=0).T


@every_variant
def test_reported_parameters_give_the_probabilities_on_new_data(variant):
    likelihood, new = build(variant, survey(50)), survey(30, seed=5)
    theta = some_theta(likelihood)
    reported = dict(zip(likelihood.names, likelihood.natural(theta), strict=True))
    expected = probabilities_from_the_formulas(variant, reported, new)
    assert_allclose(likelihood.on(new).probabilities(theta), expected, atol=1e-10)


@every_variant
def test_far_tails_stay_finite_and_sum_to_one(variant):
    data = survey(40)
    likelihood = build(variant, data)
    theta = some_theta(likelihood)
    gaps = [name.startswith("gap(x)") for name in likelihood.names]
    theta[gaps] = 0  # exp(δ·x) itself would overflow
    far = likelihood.on(
        replace(data, covariates=data.covariates | {"x": np.linspace(-2e4, 2e4, 40)})
    )
    value, gradient, hessian = far.evaluate(theta)
    assert_allclose(far.probabilities(theta).sum(axis=1), 1)
    assert value == pytest.approx(far.log_probabilities(theta).sum())
    assert np.isfinite([value, *gradient, *hessian.ravel()]).all()


@pytest.mark.parametrize("alpha", [0.0, 1e-9, 0.01])
def test_negative_binomial_is_smooth_at_its_boundary(alpha):
    variant = {**UNIMODAL, "first_utility": "zero", "zero_truncated": True, "constants": "none"}
    poisson = build(variant, survey(60))
    dispersed = build({**variant, "counts": "negative_binomial"}, survey(60))
    theta = np.append(some_theta(poisson), alpha)
    value, gradient, hessian = dispersed.evaluate(theta)
    assert value == pytest.approx(poisson.evaluate(theta[:-1]).value, abs=1e-9 + 200 * alpha)
    assert_allclose(gradient, differences(lambda t: dispersed.evaluate(t).value, theta), atol=1e-5)
    assert_allclose(hessian, differences(dispersed.gradient, theta), atol=1e-4)


@given(st.integers(0, 10**6), st.integers(3, 9), st.sampled_from(["poisson", "negative_binomial"]))
def test_constrained_constants_guarantee_one_peak(seed, levels, counts):
    likelihood = build(
        {**UNIMODAL, "constants": "constrained", "counts": counts}, survey(50, levels)
    )
    theta = np.random.default_rng(seed).normal(size=len(likelihood.names))
    log_probabilities = np.log(likelihood.probabilities(np.maximum(theta, likelihood.lower)))
    assert np.diff(log_probabilities, 2).max() < 1e-10


@given(st.integers(0, 11), st.integers(1, 1200))
def test_weighted_gram_matches_numpy(rows, people):
    rng = np.random.default_rng(people)
    matrix, weights = rng.normal(size=(rows, people)), rng.normal(size=people)
    assert_allclose(weighted_gram(matrix, weights), matrix * weights @ matrix.T, atol=1e-10)

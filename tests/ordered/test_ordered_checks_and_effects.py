"""The Brant test and average marginal effects, against separate calculations."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from ordered_cases import (
    FAMILIES,
    GENERALIZED,
    ORDERED,
    TERMS,
    UNIMODAL,
    describe,
    differences,
    fit,
    survey,
)
from scipy.special import expit

from rankstudy.data import People
from rankstudy.estimation.ordered_checks import brant_test
from rankstudy.estimation.ordered_effects import marginal_effects
from rankstudy.settings.model import Term


def brant_by_the_book(data, robust):
    """Three binary logits on raw covariates, as one stacked estimating equation."""
    x = np.column_stack([np.ones(len(data.level)), *data.covariates.values()])
    above = data.level[:, None] > np.arange(3)
    beta = np.zeros((3, 4))
    for _ in range(20):
        chance = expit(x @ beta.T)
        bread = np.linalg.inv(np.einsum("nk,ni,nj->kij", chance * (1 - chance), x, x))
        beta += np.einsum("kij,nk,nj->ki", bread, above - chance, x)
    if robust:
        joint = np.einsum("nk,nl->nkl", above - chance, above - chance)
    else:
        higher = np.maximum.outer(np.arange(3), np.arange(3))
        joint = chance[:, higher] - chance[:, :, None] * chance[:, None, :]
    meat = np.einsum("nkl,ni,nj->kilj", joint, x, x)
    covariance = np.einsum("kai,kilj,ljb->kalb", bread, meat, bread).reshape(12, 12)
    statistics = []
    for slopes in ([1, 2, 3], [1], [2], [3]):
        contrast = np.kron([[1, -1, 0], [1, 0, -1]], np.eye(4)[slopes])
        gap = contrast @ beta.ravel()
        statistics.append(gap @ np.linalg.solve(contrast @ covariance @ contrast.T, gap))
    return statistics


@pytest.mark.parametrize("errors", ["hessian", "robust"])
def test_brant_matches_a_separate_calculation_on_copies(errors):
    weighted = survey(400, weighted=True)
    copies = survey(400).take(np.repeat(np.arange(400), weighted.people.weights.astype(int)))
    test = brant_test(fit({**ORDERED, "errors": errors}, weighted))
    assert [(row.term, row.degrees) for row in test.rows] == [
        ("all terms", 6), ("x", 2), ("d", 2), ("age", 2),
    ]  # fmt: skip
    expected = brant_by_the_book(copies, errors == "robust")
    assert_allclose([row.statistic for row in test.rows], expected, rtol=1e-3)


def test_brant_holds_its_size():
    p_values = [brant_test(fit(ORDERED, survey(600, seed=i))).rows[0].p_value for i in range(400)]
    assert np.mean(np.less(p_values, 0.05)) == pytest.approx(0.05, abs=3 * np.sqrt(0.0475 / 400))


def test_clustered_brant_sees_through_duplicated_people():
    data = survey(400)
    twice = data.take(np.repeat(np.arange(400), 2))
    twice = replace(twice, people=replace(twice.people, clusters=np.arange(800) // 2))
    once = brant_test(fit({**ORDERED, "errors": "robust"}, data)).rows[0].statistic
    assert brant_test(fit(ORDERED, twice)).rows[0].statistic == pytest.approx(once * 399 / 400)


def test_brant_finds_the_term_whose_slopes_differ():
    data = survey(2000)
    lifted = (data.level == 2) & (data.covariates["d"] == 1) & (np.arange(2000) % 2 == 0)
    test = brant_test(fit(ORDERED, replace(data, level=data.level + lifted)))
    assert [row.term for row in test.rows if row.p_value < 1e-4] == ["all terms", "d"]


def test_brant_says_when_it_cannot_test():
    assert brant_test(fit(ORDERED, survey(levels=2))) is None
    assert brant_test(fit(GENERALIZED, survey())) is None
    data = survey()
    few = replace(data, people=People(data.people.ids, np.ones(300), clusters=np.arange(300) % 4))
    test = brant_test(fit(ORDERED, few))
    assert np.isnan(test.rows[0].p_value)
    assert "too few" in test.note


def with_regions(data):
    region = np.arange(len(data.level)) % 3
    indicators = {"region=B": 1.0 * (region == 1), "region=C": 1.0 * (region == 2)}
    return replace(
        data, covariates=data.covariates | indicators, factors={"region": tuple(indicators)}
    )


@pytest.mark.parametrize(
    "variant",
    [*FAMILIES, {**GENERALIZED, "specific": ["x"]}, {**UNIMODAL, "first_utility": "zero"}],
    ids=describe,
)
def test_effects_match_differences_of_predictions(variant):
    data = survey(300, weighted=True)
    # Nobody with a high x is at level 2, so that specific slopes cross.
    level = np.where((data.level == 1) & (data.covariates["x"] > 0.3), 2, data.level)
    data = with_regions(replace(data, level=level))
    result = fit(variant, data, (*TERMS, Term(name="region")))
    likelihood, theta, _ = result.solution
    x, zero, one = data.covariates["x"], np.zeros(300), np.ones(300)
    contrasts = {
        "x": ({"x": x - 1e-4}, {"x": x + 1e-4}, 2e-4),
        "d": ({"d": zero}, {"d": one}, 1),
        "region=C": ({"region=B": zero, "region=C": zero}, {"region=B": zero, "region=C": one}, 1),
    }
    effects = {effect.term: effect for effect in marginal_effects(result)}
    assert set(effects) == set(data.covariates)
    for name, (*states, width) in contrasts.items():
        low, high = (likelihood.on(replace(data, covariates=data.covariates | s)) for s in states)

        def effect(theta, low=low, high=high, width=width):
            change = high.probabilities(theta) - low.probabilities(theta)
            return np.average(change, axis=0, weights=data.people.weights) / width

        jacobian = differences(effect, theta)
        se = np.sqrt(np.diag(jacobian @ result.theta_covariance @ jacobian.T))
        assert effects[name].discrete == (name != "x")
        assert_allclose(effects[name].estimates, effect(theta), atol=1e-7)
        assert_allclose(effects[name].se, se, rtol=1e-3)


def test_the_ordered_logits_effect_has_its_closed_form():
    data = survey()
    result = fit(ORDERED, data)
    slopes, thresholds = result.estimates[:3], result.estimates[3:]
    at_most = expit(thresholds[:, None] - slopes @ np.array(list(data.covariates.values())))
    density = (at_most * (1 - at_most)).mean(axis=1)
    expected = -slopes[2] * np.diff(density, prepend=0, append=0)
    assert_allclose(marginal_effects(result)[2].estimates, expected, rtol=1e-6)

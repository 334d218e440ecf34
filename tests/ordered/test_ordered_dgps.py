"""Ordered DGPs: the simulator against the models, true values, and refusals."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from ordered_cases import GENERALIZED, MNL, ORDERED, UNIMODAL, fit, settings
from pydantic import ValidationError
from scipy import stats

from rankstudy.config.analysis import load_analysis
from rankstudy.config.study import load_study
from rankstudy.settings.base import SettingError
from rankstudy.settings.ordered_dgp import OrderedDGP
from rankstudy.simulation.ordered import simulate, true_probabilities

CONFIGS = Path(__file__).parents[2] / "configs"
SLOPES = {"x": 1.0, "d": -0.5}
CUT = {"coefficients": SLOPES, "thresholds": [-1, 0, 2]}
AUTHORS = {**UNIMODAL, "first_utility": "zero", "zero_truncated": True, "scale": 1.5}
# The true outcome, and the model that matches it.
CASES = {
    "ordered": ({**ORDERED, **CUT}, ORDERED),
    "zero threshold": ({**ORDERED, **CUT}, {**ORDERED, "first_threshold": "zero"}),
    "gaps": ({**GENERALIZED, **CUT, "gaps": {"x": [0.3, -0.2]}}, GENERALIZED),
    "specific": (
        {**GENERALIZED, **CUT, "coefficients": {"x": 1, "d": [0.2, -0.3, 0.6]}},
        {**GENERALIZED, "specific": ["d"]},
    ),
    "mnl": ({**MNL, "coefficients": {"x": [1, 0.5, 1.5]}, "constants": [0.5, 0, -0.5]}, MNL),
    "unimodal": ({**UNIMODAL, "coefficients": SLOPES, "constants": [1.5, 3, 4]}, UNIMODAL),
    "authors": (
        {**AUTHORS, "coefficients": {"x": 1, "d": [0.5, 0, -0.5]}, "constants": [1.5, 2, 3]},
        {**AUTHORS, "specific": ["d"]},
    ),
    "negative binomial": (
        {**UNIMODAL, "origin": 0, "coefficients": {**SLOPES, "intercept": 1.5}, "dispersion": 0.5},
        {**UNIMODAL, "origin": 0, "constants": "none", "counts": "negative_binomial"},
    ),
}


def make_dgp(outcome, people=20_000):
    covariates = {"x": {"distribution": "normal"}, "d": {"distribution": "bernoulli"}}
    return OrderedDGP(individuals=people, covariates=covariates, outcome={"levels": 4, **outcome})


@pytest.mark.parametrize("case", CASES)
def test_each_model_recovers_its_own_dgp(case):
    outcome, variant = CASES[case]
    dgp = make_dgp(outcome)
    data = simulate(dgp, np.random.default_rng(0))
    result = fit(variant, data, dgp.terms)
    assert result.status == "converged"
    assert set(dgp.coefficient_names) <= set(result.names)
    truth = [dgp.true_values(settings(variant))[name] for name in result.names]
    error = result.estimates - truth
    assert stats.chi2.sf(error @ np.linalg.solve(result.covariance, error), len(error)) > 1e-3

    expected = true_probabilities(dgp, data)
    assert_allclose(expected.sum(axis=1), 1)
    assert stats.chisquare(data.level_counts(), expected.sum(axis=0)).pvalue > 1e-3
    fitted = result.solution.likelihood.probabilities(result.solution.theta)
    assert np.abs(fitted - expected).mean() < 0.01


def test_the_order_of_keys_changes_no_data():
    a = make_dgp({**ORDERED, **CUT}, 200)
    b = make_dgp({**ORDERED, **CUT, "coefficients": {"d": -0.5, "x": 1}, "levels": [*"1234"]}, 200)
    assert a.fingerprint == b.fingerprint
    assert np.array_equal(*(simulate(dgp, np.random.default_rng(0)).level for dgp in (a, b)))


@pytest.mark.parametrize(
    ("case", "variant", "parameter", "expected"),
    [
        ("ordered", ORDERED, "threshold[3|4]", 2),
        ("ordered", {**ORDERED, "first_threshold": "zero"}, "threshold[3|4]", 3),
        ("ordered", UNIMODAL, "x", np.nan),
        ("ordered", GENERALIZED, "x", np.nan),
        ("gaps", GENERALIZED, "gap(d)[2|3]", 0),
        ("gaps", {**GENERALIZED, "specific": ["x"]}, "x[2|3]", np.nan),
        ("specific", GENERALIZED, "d", np.nan),
        ("unimodal", MNL, "intercept[2]", np.nan),
        ("unimodal", {**UNIMODAL, "scale": 2}, "x", np.nan),
        ("unimodal", {**UNIMODAL, "counts": "negative_binomial"}, "dispersion", 0),
        ("mnl", MNL, "d[3]", 0),
        ("mnl", {**MNL, "terms": [{"x": ["1", "2"]}]}, "x[2]", np.nan),
    ],
)
def test_true_values_exist_only_where_parameters_compare(case, variant, parameter, expected):
    truth = make_dgp(CASES[case][0]).true_values(settings(variant))
    assert_allclose(truth.get(parameter, np.nan), expected)


@pytest.mark.parametrize(
    ("outcome", "message"),
    [
        ({**ORDERED, "thresholds": [0, 1]}, "list of 3 values"),
        ({**ORDERED, "thresholds": [0, 2, 1]}, "above the one before"),
        ({**ORDERED, **CUT, "coefficients": {"xx": 1}}, "Did you mean 'x'"),
        ({**ORDERED, **CUT, "coefficients": {"x": [1, 2, 3]}}, "give one number"),
        ({**ORDERED, **CUT, "coefficients": {"intercept": 1}}, "as `thresholds`"),
        ({**GENERALIZED, **CUT, "gaps": {"x": [1]}}, "list of 2 values"),
        ({**MNL, "coefficients": {"x": 1}}, "list of 3 values"),
        ({**MNL, "thresholds": [0, 1, 2]}, "is for ordered_logit"),
        ({**UNIMODAL, "zero_truncated": True}, "cancels"),
        ({**UNIMODAL, "levels": 101}, "at most 100 levels"),
    ],
)
def test_wrong_outcomes_are_refused(outcome, message):
    with pytest.raises(ValidationError, match=message):
        make_dgp(outcome)


def test_a_model_may_only_use_the_dgps_covariates():
    with pytest.raises(SettingError, match="no covariate 'z'") as refusal:
        make_dgp({**ORDERED, **CUT}).check_model(settings({**GENERALIZED, "gaps": ["x", "z"]}))
    assert refusal.value.path == ("gaps", 1)


def test_the_shipped_study_has_one_true_model_in_each_cell():
    study = load_study(CONFIGS / "ordered.yaml")
    comparable = [
        [
            not np.isnan(cell.dgp.true_values(model).get(cell.dgp.coefficient_names[0], np.nan))
            for model in models
        ]
        for cell in study.cells
        for models in [cell.models.values()]
    ]
    assert np.array_equal(comparable, np.eye(4))


def test_the_tempe_config_leaves_out_the_leak_alone():
    ours, published = (
        {term.name for term in load_analysis(folder / "tempe.yaml")[0].terms}
        for folder in (CONFIGS, CONFIGS / "published")
    )
    assert published - ours == {"total_injuries"}

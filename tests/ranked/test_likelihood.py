from dataclasses import replace
from math import factorial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from ranked_cases import enumerated, messy_rankings, rankings, terms
from scipy import stats

from rankstudy.distributions import DISTRIBUTIONS
from rankstudy.errors import InputError
from rankstudy.models.families import likelihood_for
from rankstudy.models.ranked import packing
from rankstudy.models.ranked.prediction import equal_shares_loglik
from rankstudy.settings.ranked_models import RankedModel

TERMS = terms("intercept", "age", {"v": ["A", "B", "D"]}, "w")
ENUMERABLE = [
    {"model": "mnl"},
    {"model": "rol"},
    {"model": "rol", "depth": 2},
    {"model": "lcrol"},
    {"model": "lcrol", "classes": [1, 3]},
    {"model": "lcrol", "classes": [2]},
    {"model": "lcrol", "depth": 3},
    {"model": "hausman_ruud"},
    {"model": "hausman_ruud", "depth": 3},
    {"model": "mixed_lcrol", "random": {"w": "normal"}},
    {"model": "mixed_lcrol", "random": {"w": "lognormal"}, "depth": 2, "classes": [0, 2]},
    *({"model": "mixed_rol", "random": {"w": name}} for name in DISTRIBUTIONS),
]
SIMULATED = [
    {
        "model": "mixed_rol",
        "random": {"intercept": "normal", "w": "uniform"},
        "draws": {"sobol": 8},
    },
    {
        "model": "mixed_lcrol",
        "random": {"age[B]": "normal", "v": "negative_lognormal", "w": "lognormal"},
        "correlated": True,
        "draws": {"halton": 7},
    },
]


def at_random_point(model, data, seed):
    likelihood = likelihood_for(RankedModel(**model), data, TERMS)
    rng = np.random.default_rng(seed)
    theta = rng.normal(0, 0.7, len(likelihood.lower))
    theta = np.where(likelihood.lower == 0, rng.uniform(0.2, 1, len(theta)), theta)
    shares = np.array([name.startswith("p") for name in likelihood.names])
    theta[shares] /= theta[shares].sum()
    return likelihood.adapted(theta), theta


def taste_nodes(name, mean, sd):
    """Values and weights from scipy's distributions, with nothing shared with the engine."""
    shape = np.sqrt(np.log1p((sd / mean) ** 2))
    if name in ("uniform", "triangular"):
        half = sd * np.sqrt(3 if name == "uniform" else 6)
        values = mean + half * (np.arange(4000) + 0.5 - 2000) / 2000
        weights = np.ones(4000) if name == "uniform" else half - abs(values - mean)
    else:
        z = np.linspace(-9, 9, 1500)
        values = mean + sd * z if name == "normal" else mean * np.exp(shape * z - shape**2 / 2)
        weights = stats.norm.pdf(z)
    return values, weights / weights.sum()


def brute_force(model, data, value):
    """Each person's probability, from the reported parameters alone."""
    fixed = np.array(
        [
            value.get(f"intercept[{name}]", 0)
            + value.get(f"age[{name}]", 0) * data.covariates["age"][row]
            + (name in "ABD") * value.get("v", 0) * data.covariates["v"][row]
            for row, name in enumerate(np.array(data.alternatives)[data.alternative])
        ]
    )
    tastes, weights = np.array([value["w"]]), np.ones(1)
    if "random" in model:
        tastes, weights = taste_nodes(model["random"]["w"], value["w"], value["sd(w)"])
    utilities = fixed[:, None] + data.covariates["w"][:, None] * tastes
    shares = {int(name[1]): p for name, p in value.items() if name.startswith("p")}
    depth = 1 if model["model"] == "mnl" else model.get("depth")
    totals = np.zeros(len(data.people))
    for ability, share in (shares or {model.get("classes", [5])[0]: 1}).items():
        scales = [value.get(f"scale[{s + 1}]", 1) * (s < ability) for s in range(5)]
        products = np.ones((len(data.people), len(tastes)))
        for task, person in enumerate(data.person_of_task):
            rows = slice(*data.task_start[task : task + 2])
            products[person] *= enumerated(utilities[rows], data.rank[rows], scales, depth)
        totals += share * products @ weights
    return totals


@pytest.mark.parametrize("model", ENUMERABLE, ids=str)
@settings(max_examples=6)
@given(seed=st.integers(0, 10**6))
def test_probabilities_equal_enumeration(model, seed):
    data = messy_rankings(seed)
    likelihood, theta = at_random_point(model, data, seed)
    for _ in range(2):  # a fit refines its quadrature as far as it must; here, regardless
        likelihood = likelihood.refined(theta, np.inf) or likelihood
    expected = brute_force(
        model, data, dict(zip(likelihood.names, likelihood.natural(theta), strict=True))
    )
    tolerance = 1e-5 if "random" in model else 1e-8
    assert likelihood.log_probabilities(theta) == pytest.approx(np.log(expected), abs=tolerance)


@pytest.mark.parametrize("model", ENUMERABLE + SIMULATED, ids=str)
@settings(max_examples=3)
@given(seed=st.integers(0, 10**6))
def test_derivatives_equal_finite_differences(model, seed):
    check_derivatives(*at_random_point(model, messy_rankings(seed), seed))


def check_derivatives(likelihood, theta):
    _, gradient, hessian = likelihood.evaluate(theta)
    assert likelihood.gradient(theta) == pytest.approx(gradient, abs=1e-12)
    scores = likelihood.scores(theta)
    for k, step in enumerate(1e-5 * np.eye(len(theta))):
        up, down = likelihood.evaluate(theta + step), likelihood.evaluate(theta - step)
        assert gradient[k] == pytest.approx((up.value - down.value) / 2e-5, abs=1e-6, rel=1e-6)
        assert hessian[k] == pytest.approx((up.gradient - down.gradient) / 2e-5, abs=1e-5, rel=1e-5)
        change = likelihood.log_probabilities(theta + step)
        change -= likelihood.log_probabilities(theta - step)
        assert scores[:, k] == pytest.approx(change / 2e-5, abs=1e-6, rel=1e-6)


@pytest.mark.parametrize("model", ENUMERABLE + SIMULATED, ids=str)
def test_dense_covariates_agree_with_slots(model, monkeypatch):
    by_slots, theta = at_random_point(model, messy_rankings(0), 0)
    monkeypatch.setattr(packing, "FEW_CELLS", np.inf)
    dense, _ = at_random_point(model, messy_rankings(0), 0)
    assert by_slots.answers.slots > 0 == dense.answers.slots
    for found, expected in zip(dense.evaluate(theta), by_slots.evaluate(theta), strict=True):
        assert found == pytest.approx(expected, abs=1e-11)


@given(seed=st.integers(0, 10**6))
def test_a_person_does_not_depend_on_who_shares_their_block(seed):
    data = messy_rankings(seed, people=60, alternatives=3)
    likelihood = likelihood_for(RankedModel(model="lcrol"), data, terms("intercept", "w"))
    theta = np.array([0.3, -0.2, 0.8, 0.2, 0.3, 0.5])
    order = np.random.default_rng(seed).permutation(60)[:23]
    alone = likelihood.on(data.take(order)).log_probabilities(theta)
    assert alone == pytest.approx(likelihood.log_probabilities(theta)[order], abs=1e-12)


def probability_at_worths(answer, worths, model="rol"):
    data = rankings([[answer]], len(worths))
    data = replace(data, covariates={"u": np.log(np.array(worths, float))[data.alternative]})
    likelihood = likelihood_for(RankedModel(model=model), data, terms("u"))
    theta = 1 / likelihood.natural(np.ones(len(likelihood.names)))
    return likelihood.log_probabilities(theta)[0]


@pytest.mark.parametrize(
    ("answer", "probability"),
    [([[0], [1], [2, 3]], 0.2), ([[0], [1]], 4 / 7), ([[0], [1, 2], [3]], 7 / 30)],
)
def test_worked_examples(answer, probability):
    assert probability_at_worths(answer, [4, 3, 2, 1]) == pytest.approx(np.log(probability))


@pytest.mark.parametrize("size", [2, 10, 28, 50])
@pytest.mark.parametrize("worth", [1e-3, 0.7, 40, 1e6])
def test_a_large_tie_of_equals_has_its_closed_form(size, worth):
    left = np.arange(1, size + 1) * worth
    found = probability_at_worths([list(range(size)), [size]], [worth] * size + [1])
    assert found == pytest.approx(np.log(left / (left + 1)).sum(), abs=1e-8)


@pytest.mark.parametrize("depth", [None, 4])
def test_a_tie_too_large_for_subsets_has_exact_values_and_derivatives(depth):
    rng = np.random.default_rng(0)
    answer = [[[[7], [0, 1, 2, 3, 4, 5], [6]]]]
    data = rankings(answer, 8, {"w": rng.normal(size=8)})
    model = RankedModel(model="lcrol", classes=[0, 3, 5, 7], depth=depth)
    likelihood = likelihood_for(model, data, terms("intercept", "w"))
    shares = rng.dirichlet(np.ones(len(likelihood.names) - 8))
    theta = np.append(rng.normal(size=8), shares)
    value = likelihood.natural(theta)
    utilities = np.append(value[:7], 0)[data.alternative] + value[7] * data.covariates["w"]
    by_class = [
        enumerated(utilities[:, None], data.rank, np.arange(8) < k, depth)[0]
        for k in (0, 3, 5, 7)[: len(shares)]
    ]
    assert likelihood.log_probabilities(theta) == pytest.approx(np.log(shares @ by_class), abs=1e-8)
    check_derivatives(likelihood, theta)


def test_both_tie_algorithms_agree_on_a_tie_of_ten():
    answer, worths = [[0], list(range(1, 11)), [11]], np.arange(12, 0, -1)
    race = probability_at_worths(answer, worths)
    assert race == pytest.approx(probability_at_worths(answer, worths, "hausman_ruud"), abs=1e-8)


def test_rank_scales_refuse_a_tie_past_their_limit():
    with pytest.raises(InputError, match="ties 15 alternatives"):
        probability_at_worths([list(range(15)), [15]], np.arange(1, 17), "hausman_ruud")


def test_very_unlikely_answers_do_not_underflow():
    utilities = np.arange(50) * 12.0
    found = probability_at_worths([[item] for item in range(50)], np.exp(utilities))
    stages = [u - np.logaddexp.reduce(utilities[i:]) for i, u in enumerate(utilities)]
    assert found == pytest.approx(sum(stages), rel=1e-12)


@pytest.mark.parametrize("size", [1.0, 1e4])
def test_a_long_panel_does_not_underflow(size):
    data = rankings([[[[0], [1], [2]]] * 1000], 3, {"u": np.tile([0.0, 1, 2], 1000)})
    likelihood = likelihood_for(RankedModel(model="lcrol"), data, terms("u"))
    stages = np.array([-np.logaddexp.reduce(size * np.arange(left)) for left in (3, 2)])
    by_class = 1000 * np.array([-np.log(6), stages[0] - np.log(2), stages.sum()])
    for only, expected in zip(np.eye(3), by_class, strict=True):
        found = likelihood.log_probabilities(np.append(size, only))
        assert found == pytest.approx([expected], rel=1e-12)


@pytest.mark.parametrize("depth", [None, 1, 2])
def test_equal_shares_is_the_likelihood_at_zero(depth):
    data = messy_rankings(3)
    likelihood = likelihood_for(RankedModel(model="rol", depth=depth), data, terms("w"))
    assert equal_shares_loglik(data, depth) == pytest.approx(likelihood.evaluate(np.zeros(1)).value)
    complete = data.take(np.array([len(data.people) - 1]))
    expected = -complete.people.weights[0] * np.log(factorial(5))
    assert equal_shares_loglik(complete, None) == pytest.approx(expected)

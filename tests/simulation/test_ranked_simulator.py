"""Simulated frequencies against closed forms, within 4.5 standard errors."""

import pickle
from collections import Counter
from dataclasses import replace
from itertools import combinations, permutations
from math import factorial, prod
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from rankstudy.config.study import load_study
from rankstudy.errors import InputError
from rankstudy.settings.model import Term
from rankstudy.settings.population import Population, Taste
from rankstudy.settings.ranked_dgp import RankedDGP
from rankstudy.settings.ranked_models import RankedModel
from rankstudy.simulation.ranked import _random_coefficients, rank_again, simulate

PEOPLE = 100_000
WORTHS = (4, 3, 2, 1)
INTERCEPTS = {"intercept": np.log(WORTHS[:3]).tolist()}


def dgp(**keys):
    return RankedDGP(
        **{"individuals": PEOPLE, "alternatives": 4, "coefficients": INTERCEPTS} | keys
    )


def rng():
    return np.random.default_rng(1)


def draw(**keys):
    return simulate(dgp(**keys), rng())


def orders(data):
    return data.alternative.reshape(len(data.task_sizes), -1)


def stages(order, count=3, scales=(1, 1, 1)):
    """The first `count` places by logit, the rest at random."""
    count = min(count, len(order) - 1)
    worths = np.take(WORTHS, order).astype(float)
    logits = prod(worths[k] ** scales[k] / sum(worths[k:] ** scales[k]) for k in range(count))
    return logits / factorial(len(order) - count)


def assert_share(events, probability):
    error = np.sqrt(probability * (1 - probability) / len(events))
    assert np.mean(events) == pytest.approx(probability, abs=4.5 * error)


def assert_frequencies(answers, probabilities):
    counts = Counter(map(tuple, answers.tolist()))
    assert set(counts) <= set(probabilities)
    expected = len(answers) * np.array(list(probabilities.values()))
    assert stats.chisquare([counts[key] for key in probabilities], expected).pvalue > 1e-5


ORDERS = list(permutations(range(4)))


def test_rankings_follow_the_exploded_logit():
    assert_frequencies(orders(draw()), {order: stages(order) for order in ORDERS})


def test_ability_classes_guess_below_their_depth():
    shares = [0.1, 0.2, 0.3, 0.4]
    expected = {order: sum(p * stages(order, k) for k, p in enumerate(shares)) for order in ORDERS}
    assert_frequencies(orders(draw(ability=shares)), expected)


def test_the_last_scale_holds_for_later_stages():
    expected = {order: stages(order, scales=(1, 0.3, 0.3)) for order in ORDERS}
    assert_frequencies(orders(draw(scales=[1, 0.3])), expected)


def test_top_k_answers_tell_nothing_about_the_rest():
    data = draw(depth=2)
    assert (data.rank.reshape(-1, 4) == [1, 2, 3, 3]).all()
    expected = {order: 2 * stages(order, 2) for order in ORDERS if order[2] < order[3]}
    assert_frequencies(orders(data), expected)


def test_subsets_are_equally_likely_and_cut_the_classes():
    offered = [order for subset in combinations(range(4), 3) for order in permutations(subset)]
    expected = {order: (stages(order, 1) + stages(order)) / 8 for order in offered}
    assert_frequencies(orders(draw(subset=3, ability=[0, 0.5, 0, 0.5])), expected)


def test_normal_errors_have_the_variance_of_gumbel_errors():
    data = draw(alternatives=2, coefficients={"intercept": 2}, errors="normal")
    assert_share(orders(data)[:, 0] == 0, stats.norm.cdf(2 / np.sqrt(2 * np.pi**2 / 6)))


def test_a_person_keeps_one_class_across_tasks():
    data = draw(alternatives=2, coefficients={"intercept": 50}, ability=[0.5, 0.5], tasks=2)
    assert_share((orders(data)[:, 0].reshape(-1, 2) == 0).all(axis=1), 0.5 + 0.5 / 4)


LOGNORMAL = stats.lognorm(np.sqrt(np.log(5)), scale=1 / np.sqrt(5))  # mean 1, sd 2


@pytest.mark.parametrize(
    ("distribution", "mean", "law"),
    [
        ("normal", 1, stats.norm(1, 2)),
        ("uniform", 1, stats.uniform(1 - 2 * np.sqrt(3), 4 * np.sqrt(3))),
        ("triangular", 1, stats.triang(0.5, 1 - 2 * np.sqrt(6), 4 * np.sqrt(6))),
        ("lognormal", 1, LOGNORMAL),
        ("lognormal", -1, LOGNORMAL),
        ("negative_lognormal", -1, LOGNORMAL),
    ],
)
def test_a_person_keeps_one_taste_across_tasks(distribution, mean, law):
    taste = {"distribution": distribution, "mean": mean, "sd": 2}
    data = draw(alternatives=2, coefficients={"intercept": taste}, tasks=2)
    twice = stats.logistic.cdf(mean * law.ppf(np.arange(0.5, 10_000) / 10_000)) ** 2
    assert_share((orders(data)[:, 0].reshape(-1, 2) == 0).all(axis=1), twice.mean())


def test_correlations_are_those_of_the_coefficients_themselves():
    means, sds = [1, -1, 2], [0.7, 0.7, 1]
    truth = dgp(
        covariates={"w": {"distribution": "normal", "per": "alternative"}},
        coefficients={
            "intercept": {"distribution": "lognormal", "mean": means, "sd": sds},
            "w": {"mean": 0, "sd": 2},
        },
        coefficient_correlations={"intercept[2]": {"intercept[1]": 0.4, "w": -0.5}},
    )
    drawn = np.array(list(_random_coefficients(truth.population, 10**6, rng()).values()))
    expected = [[1, 0.4, 0, 0], [0.4, 1, 0, -0.5], [0, 0, 1, 0], [0, -0.5, 0, 1]]
    np.testing.assert_allclose(np.corrcoef(drawn), expected, atol=0.005)
    np.testing.assert_allclose(drawn.mean(axis=1), [*means, 0], atol=0.01)
    np.testing.assert_allclose(drawn.std(axis=1), [*sds, 2], atol=0.01)


@pytest.mark.parametrize(
    ("covariate", "law"),
    [
        ({"distribution": "normal", "mean": [0, 3], "sd": [1, 2]}, stats.norm(3, 2)),
        ({"distribution": "uniform", "low": 1, "high": [2, 5]}, stats.uniform(1, 4)),
        ({"distribution": "lognormal", "mean": [5, 1], "sd": 2}, LOGNORMAL),
    ],
)
def test_covariates_follow_their_own_alternatives_distribution(covariate, law):
    data = draw(alternatives=2, covariates={"w": covariate}, coefficients={"w": 1})
    assert stats.kstest(data.covariates["w"][data.alternative == 1], law.cdf).pvalue > 1e-5


def test_bernoulli_covariates_can_be_certain():
    data = draw(covariates={"w": {"distribution": "bernoulli", "p": [0, 0.2, 0.7, 1]}})
    for alternative, p in enumerate([0, 0.2, 0.7, 1]):
        assert_share(data.covariates["w"][data.alternative == alternative], p)


def test_correlated_covariates_stay_constant_at_their_level():
    levels = {"a": "alternative", "b": "task", "c": "person"}
    data = draw(
        tasks=2,
        covariates={name: {"distribution": "normal", "per": per} for name, per in levels.items()},
        covariate_correlations={"a": {"c": 0.5}, "b": {"c": -0.3}},
    )
    a, b, c = (data.covariates[name].reshape(-1, 2, 4) for name in levels)
    assert np.ptp(a, axis=2).all() and np.ptp(b, axis=1).all()
    assert not np.ptp(b, axis=2).any() and not np.ptp(c, axis=(1, 2)).any()
    found = np.corrcoef([a.ravel(), b.ravel(), c.ravel()])
    np.testing.assert_allclose(found[np.triu_indices(3, 1)], [0, 0.5, -0.3], atol=0.015)


def test_the_order_of_keys_changes_no_draw():
    normal = {"distribution": "normal"}
    covariates = {"x": normal, "z": normal, "w": normal | {"per": "alternative"}}
    coefficients = {"x": {"mean": [1, 2, 3], "sd": 1}, "w": {"mean": 1, "sd": 1}}
    first, second = (
        draw(
            individuals=50,
            covariates=dict(arrange(covariates.items())),
            coefficients=dict(arrange(coefficients.items())),
        ).to_frame()
        for arrange in (list, reversed)
    )
    assert first.equals(second[first.columns])


def test_the_published_design_gives_the_thesis_table_4():
    """Vijfvinkel (2017), Table 4: counts per 1,000 people."""
    table = [[196, 344, 276, 184], [113, 231, 332, 324], [92, 171, 303, 434], [599, 254, 89, 58]]
    study = load_study(Path(__file__).parents[2] / "configs/published/ability.yaml")
    data = simulate(study.cells[0].dgp.model_copy(update={"individuals": 500_000}), rng())
    np.testing.assert_allclose(data.rank_counts() / 500, table, atol=5)


def test_a_population_from_estimates():
    estimates = {
        **{"x[a,b]": 1, "x[c]": 2, "w": -1, "sd(x[a,b])": 0.5, "sd(x[c])": 0, "sd(w)": 2},
        **{"corr(x[a,b],w)": 0.3, "corr(x[a,b],x[c])": np.nan, "p0": 0.25, "p2+": 0.75},
    }
    model = RankedModel(model="mixed_lcrol", random={"x": "normal", "w": "negative_lognormal"})
    terms = [Term(name="x"), Term(name="w", alternatives=["c"])]
    assert Population.from_estimates(
        list(estimates), estimates.values(), model, terms
    ) == Population(
        {"x[a,b]": Taste(1, 0.5), "x[c]": Taste(2), "w": Taste(-1, 2, "negative_lognormal")},
        limits={"w": ("c",)},
        correlations={("w", "x[a,b]"): 0.3},
        ability=(0.25, 0, 0.75),
    )


def test_new_answers_keep_covariates_and_ties_and_split_frequency_weights():
    data = draw(individuals=2, covariates={"w": {"distribution": "normal", "per": "alternative"}})
    weights = np.array([PEOPLE, 1.0])
    best_worst = replace(
        data, rank=np.tile([1, 2, 2, 4], 2), people=replace(data.people, weights=weights)
    )
    again = rank_again(best_worst, dgp().population, rng())
    assert (len(again.people), again.people.sample_size) == (PEOPLE + 1, PEOPLE + 1)
    assert (again.rank.reshape(-1, 4) == [1, 2, 2, 4]).all()
    assert again.to_frame()["w"][-8:].tolist() == data.to_frame()["w"].tolist()
    expected = {
        (a, b, c, d): stages((a, b, c, d)) + stages((a, c, b, d)) for a, b, c, d in ORDERS if b < c
    }
    assert_frequencies(orders(again), expected)


POOL = """\
id,task,alt,price,age,count
007,1,bus,1,30,3
007,1,NA,2,30,3
7,1,bus,0,50,1
7,1,NA,0,50,1
7,1,car,0,50,1
007,2,car,5,30,3
007,2,bus,5,30,3
"""


def resampled(path, text=POOL, **keys):
    path.write_bytes(text.encode())
    usual = {
        "individuals": 20_000,
        "alternatives": ["car", "NA", "bus"],
        "resample": {"path": str(path), "weight": "count"},
        "coefficients": {"price": -1, "age": [0, 0]},
    }
    config = {"replications": 1, "dgp": usual | keys, "models": {"ROL": {"model": "rol"}}}
    return load_study(config).cells[0].dgp


def test_resampling_draws_whole_people_and_needs_no_file_once_loaded(tmp_path):
    truth = pickle.dumps(resampled(tmp_path / "rows.csv"))
    (tmp_path / "rows.csv").unlink()
    data = simulate(pickle.loads(truth), rng())
    assert_share(np.diff(data.person_start) == 2, 0.75)
    frame = data.to_frame()
    assert set(frame["alt"][frame["task"] == 2]) == {"car", "bus"}
    assert_share(frame["rank"][frame["price"] == 1] == 1, stats.logistic.cdf(1))


def test_labels_guarded_against_spreadsheets_are_read_as_meant(tmp_path):
    text = POOL.replace("car", "'=1+1").replace("price", "'-price")
    keys = {"alternatives": ["=1+1", "NA", "bus"], "coefficients": {"-price": 1}}
    assert resampled(tmp_path / "rows.csv", text, **keys).coefficient_names == ("-price",)


def test_a_resampled_file_is_known_by_its_content(tmp_path):
    texts = {"a.csv": POOL, "b.csv": POOL.replace("\n", "\r\n"), "c.csv": POOL.replace("50", "51")}
    a, b, c = (resampled(tmp_path / name, text).fingerprint for name, text in texts.items())
    assert a == b != c


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("alt,", "item,", "no column 'alt'"),
        ("NA,2", "NA,", "row 3, column 'price': '' is not a number"),
        ("NA,2", "bus,2", "row 3, column 'alt': repeats 'bus'"),
        ("NA,2,30,3", "NA,2", "row 3: 4 cells"),
        ("NA,2,30,3", "NA,2,30,4", "one weight"),
        ("007,2,bus", "007,3,bus", "row 7, column 'alt': this task needs 2 to"),
        ("7,1,car", "7,1,tram", "also has 'tram'"),
        ("car", "bike", "also has 'bike'"),
    ],
)
def test_faults_in_a_resampled_file_are_placed(tmp_path, old, new, message):
    with pytest.raises(InputError, match=message):
        resampled(tmp_path / "rows.csv", POOL.replace(old, new))

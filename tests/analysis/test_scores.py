from math import inf, isnan

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import spearmanr

from rankstudy.data import Outcomes, People, Rankings, starts_of
from rankstudy.estimation.fitter import Fitter
from rankstudy.estimation.result import Fit, Status
from rankstudy.settings.ordered_dgp import OrderedDGP
from rankstudy.settings.ordered_models import OrderedModel
from rankstudy.settings.ratios import Ratio
from rankstudy.simulation.ordered import simulate
from rankstudy.study import scores
from rankstudy.study.ratios import ratios


def rankings(answers, weights=None):
    count = len(answers)
    sizes = np.array([len(answer) for answer in answers])
    return Rankings(
        alternatives=tuple("ABCDEFG"),
        base=0,
        people=People(np.arange(count), np.array(weights or [1] * count, float)),
        person_start=np.arange(count + 1),
        task_start=starts_of(sizes),
        alternative=np.concatenate([np.arange(size) for size in sizes]),
        rank=np.concatenate(answers),
        covariates={},
    )


def test_top_choice_counts_weights_and_breaks_ties_at_random():
    data = rankings([[1, 2, 3], [1, 2], [1, 1, 3], [1, 2, 3, 4]], weights=[3, 1, 1, 1])
    first = np.array([0.5, 0.3, 0.2, 0.4, 0.6, 0.6, 0.3, 0.1, 0.25, 0.25, 0.25, 0.25])
    measures = scores.ranked_tally(0, first, -first, data).measures()
    assert measures["top_choice"] == pytest.approx((3 + 0 + 1 / 2 + 1 / 4) / 6)


@given(st.integers(0, 10_000))
def test_rank_correlation_is_the_mean_of_spearmans(seed):
    rng = np.random.default_rng(seed)
    answers = [np.minimum(np.arange(1, size + 1), rng.integers(2, 8)) for size in (3, 5, 7, 5)]
    predicted = [rng.normal(size=len(answer)) for answer in answers]
    expected = np.concatenate(predicted)
    tally = scores.ranked_tally(0, -expected, expected, rankings(answers))
    reference = [spearmanr(*pair).statistic for pair in zip(answers, predicted, strict=True)]
    assert tally.measures()["rank_correlation"] == pytest.approx(np.mean(reference))


def test_class_rules():
    probabilities = np.array([[0.4, 0.05, 0.2, 0.35], [0.6, 0.2, 0.15, 0.05]])
    assert scores.classify(probabilities, "most_probable").tolist() == [0, 0]
    assert scores.classify(probabilities, "median").tolist() == [2, 0]
    assert scores.classify(probabilities, "last_rise").tolist() == [3, 0]


def test_kappa_of_the_tempe_authors_ordered_logit():
    # Wong, Martín-Baos and Bierlaire (2021) print 0.7582.
    confusion = [
        [5478, 20, 0, 0, 0],
        [117, 870, 366, 28, 30],
        [51, 472, 322, 42, 27],
        [2, 62, 39, 5, 4],
        [7, 14, 2, 0, 1],
    ]
    assert scores.quadratic_kappa(np.array(confusion, float)) == pytest.approx(0.7582, abs=5e-5)


def test_pooled_folds_equal_the_whole():
    rng = np.random.default_rng(1)
    data = Outcomes(tuple("abc"), People.numbered(50), rng.integers(3, size=50), {})
    chances = rng.dirichlet(np.ones(3), 50)
    parts = [np.arange(20), np.arange(20, 50)]
    tallies = [scores.ordered_tally(chances[part], data.take(part), "median") for part in parts]
    whole = scores.ordered_tally(chances, data, "median").measures()
    assert scores.pooled(tallies).measures() == pytest.approx(whole)
    assert whole["gmpca"] == pytest.approx(chances[np.arange(50), data.level].prod() ** (1 / 50))


def ratio_of(estimates, covariance, **settings):
    fit = Fit(Status.CONVERGED, ("a", "b"), np.array(estimates), np.array(covariance))
    (ratio,) = ratios(fit, [Ratio(numerator="a", denominator="b", **settings)])
    return ratio


def test_fieller_limits_are_where_the_test_turns():
    ratio = ratio_of([2.0, -1.0], [[0.3, 0.05], [0.05, 0.1]], times=-2)
    assert ratio.estimate == 4
    assert ratio.se**2 == pytest.approx(4 * (0.3 + 2 * 2 * 0.05 + 4 * 0.1))
    for limit in (ratio.lower, ratio.upper):
        weights = np.array([-2, -limit])
        variance = weights @ [[0.3, 0.05], [0.05, 0.1]] @ weights
        assert abs(weights @ [2, -1]) / np.sqrt(variance) == pytest.approx(1.959964)
    assert ratio.lower < 4 < ratio.upper


def test_a_denominator_that_may_be_zero_gives_no_finite_interval():
    ratio = ratio_of([2.0, 0.1], [[0.01, 0], [0, 0.01]])
    assert (ratio.lower, ratio.upper) == (-inf, inf)
    assert isnan(ratio_of([2.0, 0.0], [[0.01, 0], [0, 0.01]]).estimate)


def test_a_studys_scores_measure_the_distance_from_the_true_probabilities():
    outcome = {
        "model": "ordered_logit",
        "levels": 3,
        "coefficients": {"x": 1},
        "thresholds": [-1, 1],
    }
    dgp = OrderedDGP(individuals=300, covariates={"x": {"distribution": "normal"}}, outcome=outcome)
    rng = np.random.default_rng(1)
    fit = Fitter(simulate(dgp, rng), dgp.terms).fit(OrderedModel(model="ordered_logit"))
    holdout = simulate(dgp, rng)

    def probabilities(slope, *thresholds):
        below = 1 / (1 + np.exp(slope * holdout.covariates["x"][:, None] - thresholds))
        return np.diff(below, prepend=0, append=1)

    gaps = probabilities(*fit.estimates) - probabilities(1, -1, 1)
    measured = scores.study_scores(fit, holdout, dgp)
    assert measured["probability_rmse"] == pytest.approx(np.sqrt(np.mean(gaps**2)))
    assert scores.study_scores(Fit(Status.UNIDENTIFIED), holdout, dgp) == {}

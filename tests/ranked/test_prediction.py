from dataclasses import replace
from itertools import permutations

import numpy as np
import pytest
from ranked_cases import THESIS_TERMS, thesis_data

from rankstudy.estimation.fitter import Fitter
from rankstudy.models.ranked import prediction
from rankstudy.settings.ranked_models import RankedModel

MODELS = [
    {"model": "rol"},
    {"model": "lcrol"},
    {"model": "hausman_ruud"},
    {"model": "mixed_lcrol", "random": {"w": "normal"}},
    {"model": "mixed_rol", "random": {"w": "negative_lognormal"}},
    {"model": "mixed_rol", "random": {"w": "normal"}, "redraw": "stage"},
]


def solved(model, name="ability"):
    data = thesis_data(name)
    return Fitter(data, THESIS_TERMS).fit(RankedModel(**model)), data


@pytest.mark.parametrize("model", MODELS, ids=str)
def test_predictions_equal_sums_over_every_order(model):
    result, data = solved(model)
    likelihood, theta, _ = result.solution
    by_row = np.zeros((4000, 4))
    for order in permutations(range(4)):
        rows = (data.task_start[:-1, None] + order).ravel()
        answers = replace(data.take_rows(rows), rank=data.rank)
        chances = np.exp(likelihood.on(answers).log_probabilities(theta))
        by_row[rows, data.rank - 1] += np.repeat(chances, 4)
    assert prediction.first_place(result.solution, data) == pytest.approx(by_row[:, 0], abs=1e-5)
    counts = np.array([by_row[data.alternative == j].sum(axis=0) for j in range(4)])
    assert prediction.rank_distribution(result.solution, data) == pytest.approx(counts, abs=3)
    if model == {"model": "rol"}:
        assert prediction.expected_ranks(result.solution, data) == pytest.approx(
            by_row @ [1, 2, 3, 4]
        )


def test_posteriors_average_to_the_population():
    result, data = solved(MODELS[3], "taste")
    population = dict(zip(result.names, result.estimates, strict=True))
    posteriors = prediction.posteriors(result.solution, data)
    assert list(posteriors) == ["p0", "p1", "p2", "p3", "w"]
    assert sum(posteriors[f"p{k}"] for k in range(4)) == pytest.approx(1)
    for name, values in posteriors.items():  # the first-order conditions say so
        assert values.mean() == pytest.approx(population[name], abs=1e-4)
    assert 0.5 < posteriors["w"].std() < population["sd(w)"]

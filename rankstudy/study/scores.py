"""How well a fit predicts people it has not seen."""

from __future__ import annotations

from collections.abc import Sequence
from math import exp, nan, sqrt
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from rankstudy.data import Dataset, Floats, Ints, Outcomes, Rankings
from rankstudy.estimation.result import Fit
from rankstudy.models.likelihood import Solution
from rankstudy.settings.ordered_dgp import OrderedDGP

if TYPE_CHECKING:
    from rankstudy.settings.analysis import ClassRule


class RankedTally(NamedTuple):
    """Weighted sums over hold-out people, so that the tallies of folds add up."""

    loglik: float
    tasks: float
    top_choices: float
    correlations: float

    def measures(self) -> dict[str, float]:
        return {
            "loglik": self.loglik,
            "top_choice": self.top_choices / self.tasks,
            "rank_correlation": self.correlations / self.tasks,
        }


class OrderedTally(NamedTuple):
    loglik: float
    confusion: Floats  # observed × predicted level

    def measures(self) -> dict[str, float]:
        people = self.confusion.sum()
        return {
            "loglik": self.loglik,
            "accuracy": self.confusion.trace() / people,
            "gmpca": exp(self.loglik / people),
            "kappa": quadratic_kappa(self.confusion),
        }


Tally = RankedTally | OrderedTally


def pooled(tallies: Sequence[Tally]) -> Tally:
    totals: list[Any] = [sum(values) for values in zip(*tallies, strict=True)]
    return type(tallies[0])(*totals)


def tally(solution: Solution, data: Dataset, rule: ClassRule = "most_probable") -> Tally:
    if isinstance(data, Outcomes):
        return ordered_tally(level_probabilities(solution, data), data, rule)
    from rankstudy.models.ranked.prediction import expected_ranks, first_place

    loglik = data.people.weights @ solution.likelihood.on(data).log_probabilities(solution.theta)
    return ranked_tally(
        float(loglik), first_place(solution, data), expected_ranks(solution, data), data
    )


def study_scores(fit: Fit, holdout: Dataset | None, dgp: object) -> dict[str, float]:
    """One replication's hold-out measures. Failed fits and users' own estimators have none."""
    if holdout is None or fit.solution is None or not fit.status.succeeded:
        return {}
    if isinstance(holdout, Rankings):
        return _as_scores(tally(fit.solution, holdout))
    probabilities = level_probabilities(fit.solution, holdout)
    scores = _as_scores(ordered_tally(probabilities, holdout))
    if isinstance(dgp, OrderedDGP):
        from rankstudy.simulation.ordered import true_probabilities

        gaps = probabilities - true_probabilities(dgp, holdout)
        scores["probability_rmse"] = sqrt(np.mean(gaps**2))
    return scores


def _as_scores(total: Tally) -> dict[str, float]:
    return {f"holdout_{name}": float(value) for name, value in total.measures().items()}


def ranked_tally(loglik: float, first: Floats, expected: Floats, data: Rankings) -> RankedTally:
    """Score each row's predicted chance of first place and its expected rank."""
    hits, correlations = np.empty((2, len(data.task_sizes)))
    for tasks, rows in data.tasks_by_size():
        observed, chances = data.rank[rows], _without_noise(first[rows])
        best, favourite = observed == 1, chances == chances.max(axis=1, keepdims=True)
        # A tie, in the answer or in the prediction, counts as if broken at random.
        hits[tasks] = (best & favourite).sum(axis=1) / (best.sum(axis=1) * favourite.sum(axis=1))
        correlations[tasks] = _spearman(observed, _without_noise(expected[rows]))
    weights = data.people.weights[data.person_of_task]
    return RankedTally(loglik, weights.sum(), float(weights @ hits), float(weights @ correlations))


def _without_noise(values: Floats) -> Floats:
    """Rows are stored best first, so rounding error that broke ties could leak the answer."""
    return values.round(10)


def _spearman(left: Ints, right: Floats) -> Floats:
    """Row by row; 0 where either side is one tie."""
    a, b = _centred_ranks(left), _centred_ranks(right)
    scale = np.sqrt((a * a).sum(axis=1) * (b * b).sum(axis=1))
    return np.divide((a * b).sum(axis=1), scale, out=np.zeros(len(a)), where=scale > 0)


def _centred_ranks(values: Floats | Ints) -> Floats:
    """Twice each entry's mid-rank within its row, less the row's mean."""
    ranks = np.zeros(values.shape)
    for column in values.T:
        ranks += np.sign(values - column[:, None])
    return ranks


def level_probabilities(solution: Solution, data: Outcomes) -> Floats:
    """People × levels."""
    likelihood: Any = solution.likelihood.on(data)
    return likelihood.probabilities(solution.theta)


def ordered_tally(
    probabilities: Floats, data: Outcomes, rule: ClassRule = "most_probable"
) -> OrderedTally:
    count, weights = len(data.levels), data.people.weights
    with np.errstate(divide="ignore"):
        loglik = weights @ np.log(probabilities[np.arange(len(weights)), data.level])
    cells = data.level * count + classify(probabilities, rule)
    confusion = np.bincount(cells, weights, count * count).astype(np.float64)
    return OrderedTally(float(loglik), confusion.reshape(count, count))


def classify(probabilities: Floats, rule: ClassRule) -> Ints:
    if rule == "median":
        return (probabilities.cumsum(axis=1) > 0.5).argmax(axis=1)
    if rule == "last_rise":
        rises = np.diff(probabilities, axis=1) > 0
        return (rises * np.arange(1, probabilities.shape[1])).max(axis=1)
    return probabilities.argmax(axis=1)


def quadratic_kappa(confusion: Floats) -> float:
    """Cohen's kappa with squared distances between levels as weights."""
    levels = np.arange(len(confusion))
    distance = np.subtract.outer(levels, levels) ** 2
    by_chance = np.outer(confusion.sum(axis=1), confusion.sum(axis=0)) / confusion.sum()
    expected = (distance * by_chance).sum()
    return 1 - (distance * confusion).sum() / expected if expected else nan

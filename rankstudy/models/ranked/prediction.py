"""What a fitted ranked model says about people, seen or unseen."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from rankstudy.data import Floats, Ints, Rankings
from rankstudy.models.likelihood import Solution
from rankstudy.models.ranked.likelihood import RankedLikelihood
from rankstudy.models.ranked.scaled import ScaledLikelihood

SIMULATED_RANKINGS = 200_000  # puts the error of a predicted share below 0.001
CELLS_AT_ONCE = 2**16


def mean_utilities(solution: Solution, data: Rankings) -> Floats:
    """Per row, the utility at the mean coefficients."""
    likelihood: Any = solution.likelihood
    design = likelihood.design
    design.check_suits(data)
    means = likelihood.natural(solution.theta)[: len(design.names)]
    return design.utilities(means * design.coefficient_scales, data)


def expected_ranks(solution: Solution, data: Rankings) -> Floats:
    """Per row, the mean rank that a logit gives it at the mean coefficients."""
    utilities, ranks = mean_utilities(solution, data), np.ones(len(data.rank))
    for gap in range(1, data.largest_task):
        same_task = data.task_of_row[gap:] == data.task_of_row[:-gap]
        margin = np.tanh((utilities[gap:] - utilities[:-gap]) / 2)
        ranks[:-gap] += same_task * (1 + margin) / 2
        ranks[gap:] += same_task * (1 - margin) / 2
    return ranks


def first_place(solution: Solution, data: Rankings) -> Floats:
    """Per row, the probability of coming first: the likelihood of an answer that says only that."""
    if solution.likelihood.concave or isinstance(solution.likelihood, ScaledLikelihood):
        utilities, starts = mean_utilities(solution, data), data.task_start[:-1]
        worths = np.exp(utilities - np.maximum.reduceat(utilities, starts)[data.task_of_row])
        return worths / np.add.reduceat(worths, starts)[data.task_of_row]
    first_rows, probabilities = data.task_start[:-1], np.empty(len(data.rank))
    rank = np.full(len(data.rank), 2)
    rank[first_rows] = 1
    for position in range(data.largest_task):
        winners, rows = first_rows + position % data.task_sizes, np.arange(len(rank))
        rows[winners], rows[first_rows] = first_rows, winners
        answers = replace(
            data.take_rows(rows),
            people=data.people.take(data.person_of_task),
            person_start=np.arange(len(first_rows) + 1),
            rank=rank,
        )
        loglik = solution.likelihood.on(answers).log_probabilities(solution.theta)
        probabilities[winners] = np.exp(loglik)
    return probabilities


def rank_distribution(solution: Solution, data: Rankings) -> Floats:
    """Expected counts by alternative and rank, were everyone to rank everything on offer.

    First places are exact. Later ones are simulated from a fixed seed: each stage adds its exact
    probabilities, given the places drawn before it.
    """
    counts = np.zeros((len(data.alternatives), data.largest_task))
    weights, rng = data.row_weights, np.random.default_rng(0)
    repeats = -(-SIMULATED_RANKINGS // len(data.task_sizes))
    population = _Rankers(solution, data)
    for rows in _batches(data, repeats):
        alternatives, batch_weights = data.alternative[rows].ravel(), weights[rows].ravel()
        for stage, chances in enumerate(population.stage_probabilities(rows, rng)):
            expected = np.bincount(alternatives, chances.ravel() * batch_weights, len(counts))
            counts[:, stage] += expected / repeats
    counts[:, 0] = np.bincount(data.alternative, first_place(solution, data) * weights, len(counts))
    return counts


def posteriors(solution: Solution, data: Rankings) -> dict[str, Floats]:
    """Per person, given their answers: each class' probability and each taste's mean."""
    if type(solution.likelihood) is not RankedLikelihood or solution.likelihood.concave:
        return {}
    likelihood, theta = solution.likelihood.on(data), solution.theta
    parameters = likelihood.parameters
    columns: dict[str, Floats] = {}
    if parameters.share_names:
        classes = parameters.split(likelihood.scores(theta) * theta).shares
        columns |= dict(zip(parameters.share_names, classes.T, strict=True))
    tastes = likelihood.posterior_tastes(theta).T
    return columns | dict(zip(parameters.tastes.names, tastes, strict=True))


def equal_shares_loglik(data: Rankings, depth: int | None) -> float:
    """The log-likelihood of the answers, cut to `depth`, if every order were equally likely."""
    position = np.arange(len(data.rank)) - data.task_start[data.task_of_row]
    agreeing = data.rank - 1 + data.tie_sizes - position
    logs = np.log(agreeing / (data.task_sizes[data.task_of_row] - position))
    counted = position < (depth or data.largest_task)
    return float((data.row_weights * counted) @ logs)


def _batches(data: Rankings, repeats: int) -> Iterator[Ints]:
    """Matrices of rows, with one column for each task of one size."""
    for _, rows in data.tasks_by_size():
        repeated = np.tile(rows.T, repeats)
        yield from np.array_split(repeated, 1 + repeated.size // CELLS_AT_ONCE, axis=1)


class _Rankers:
    """Draws people from a fitted model."""

    def __init__(self, solution: Solution, data: Rankings) -> None:
        likelihood: Any = solution.likelihood
        self.scales = np.ones(data.largest_task)
        self.classes, self.shares = np.array([data.largest_task]), np.ones(1)
        self.tastes, self.redraw = None, likelihood.model.redraw == "stage"
        if isinstance(likelihood, ScaledLikelihood):
            self.scales = likelihood.stage_scales(solution.theta, data.largest_task)
            self.fixed = mean_utilities(solution, data)
            return
        parameters, design = likelihood.parameters, likelihood.design
        coefficients, spreads, _ = parameters.split(solution.theta.copy())
        self.shares = parameters.for_kernel(solution.theta).shares
        self.classes = np.array(parameters.classes)
        self.classes[self.classes == parameters.depth] = data.largest_task
        if random := list(parameters.tastes.coefficients):
            self.tastes, self.spreads = parameters.tastes, spreads
            self.locations, coefficients[random] = coefficients[random], 0
            self.covariates = [design.column(k, data) for k in random]
        self.fixed = design.utilities(coefficients, data)

    def stage_probabilities(self, rows: Ints, rng: np.random.Generator) -> Iterator[Floats]:
        left, tasks = np.ones(rows.shape, np.bool_), np.arange(rows.shape[1])
        ability = rng.choice(self.classes, len(tasks), p=self.shares / self.shares.sum())
        for stage in range(len(rows)):
            if stage == 0 or self.redraw:
                utilities = self._utilities(rows, rng)
            scaled = np.where(left, utilities * (self.scales[stage] * (stage < ability)), -np.inf)
            worths = np.exp(scaled - scaled.max(axis=0))
            chances = worths / worths.sum(axis=0)
            yield chances
            left[(chances / rng.standard_exponential(rows.shape)).argmax(axis=0), tasks] = False

    def _utilities(self, rows: Ints, rng: np.random.Generator) -> Floats:
        utilities = self.fixed[rows]
        if self.tastes:
            drawn = self.tastes.draw(self.locations, self.spreads, rows.shape[1], rng)
            for covariate, coefficients in zip(self.covariates, drawn, strict=True):
                utilities += covariate[rows] * coefficients
        return utilities

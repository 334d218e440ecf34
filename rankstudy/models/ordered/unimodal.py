"""The unimodal logit of Wong, Martín-Baos and Bierlaire (2021).

Level i has the utility μ (V_i + a_i + f(i)), where f is the log-probability of a count whose mean
is λ = ln(1 + exp η). Where there are constants, θ holds a_i plus the part of f(i) that does not
depend on λ. Probabilities are unimodal for every λ if those sums are concave in i.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rankstudy.data import INTERCEPT, Floats, Ints, Outcomes
from rankstudy.models.likelihood import Solver
from rankstudy.models.ordered.chain import (
    Derivatives,
    OrderedLikelihood,
    Outer,
    Prediction,
    Second,
    starting_counts,
)
from rankstudy.models.ordered.counts import Counts, Jet
from rankstudy.models.ordered.design import Block, Parameter, common_slopes, one_per_index
from rankstudy.models.ordered.multinomial import Choice, level_slopes, log_shares, with_base
from rankstudy.models.ordered.roles import Roles
from rankstudy.models.ordered.separation import far_from_zero
from rankstudy.settings.ordered_models import DISPERSION, OrderedModel

RATE, LEVELS, ALPHA = range(3)
COUNT_BLOCKS = (RATE, ALPHA)  # the variables of the count distribution's jets
RIDGE_INFORMATION = 0.01


class UnimodalLogit(OrderedLikelihood):
    """The indices of the block LEVELS are μ (V_i + a_i): θ holds them already scaled."""

    def __init__(self, model: OrderedModel, data: Outcomes, roles: Roles) -> None:
        self.model, self.roles = model, roles
        self.dispersed = model.counts == "negative_binomial"
        self.counts = Counts(
            model.origin + np.arange(len(data.levels)),
            first_zero=model.first_utility == "zero",
            truncated=model.zero_truncated,
            with_shape=model.constants == "none",
        )
        rate = common_slopes([INTERCEPT] * model.has_intercept + list(roles.common))
        levels = [*_constants(model, data.levels), *level_slopes(roles.specific, data.levels)]
        blocks = [
            Block(1, rate, centred=model.has_intercept),
            Block(len(data.levels) - 1, levels, centred=model.constants == "free"),
        ]
        if self.dispersed:
            blocks.append(Block(1, [Parameter(DISPERSION, lower=0.0)]))
        super().__init__(blocks, data)
        self._level_places = slice(len(rate), len(rate) + len(levels))
        if model.constants == "constrained":
            names = list(self.names)
            names[len(rate) + 1 : len(rate) + len(levels)] = [
                f"slack[{level}]" for level in data.levels[1:-1]
            ]
            self.theta_names = tuple(names)

    def _count_utilities(self, indices: Sequence[Floats]) -> Jet:
        alpha = indices[ALPHA] if self.dispersed else None
        utilities = self.counts.utilities(indices[RATE], alpha)
        return utilities if self.model.scale == 1 else utilities.times(self.model.scale)

    def log_table(self, indices: Sequence[Floats]) -> Floats:
        return log_shares(self._count_utilities(indices).value + with_base(indices[LEVELS]))

    def derivatives(self, indices: Sequence[Floats], level: Ints) -> Derivatives:
        counts = self._count_utilities(indices)
        choice = Choice(counts.value + with_base(indices[LEVELS]), level)
        first = _first(choice.residuals, counts)
        return Derivatives(choice.log_probability, first, _second(choice, counts))

    def predictions(self, indices: Sequence[Floats], people: int) -> Iterator[Prediction]:
        counts = self._count_utilities(indices)
        shares = np.exp(log_shares(counts.value + with_base(indices[LEVELS])))
        shares = np.broadcast_to(shares, (len(shares), people))
        for share, chosen in zip(shares, np.eye(len(shares)), strict=True):
            yield share, _first(chosen[:, None] - shares, counts)

    def natural(self, theta: NDArray[Any]) -> NDArray[Any]:
        reported = super().natural(theta)
        reported[..., self._level_places] /= self.model.scale
        return reported

    def constants(self, at_zero: Sequence[NDArray[Any]]) -> tuple[list[int], NDArray[Any]]:
        places = self.design.constants(RATE) + self.design.constants(LEVELS)
        values = [at_zero[RATE][: self.model.has_intercept]]
        if self.model.constants != "none":
            shape = self.counts.shape(at_zero[ALPHA] if self.dispersed else np.zeros(1))
            values.append(at_zero[LEVELS] - self.model.scale * shape[1:])
        return places, np.concatenate(values)

    def starts(self, solve: Solver) -> Iterator[Floats]:
        if self.dispersed:
            for theta, _ in self.nested_optima(solve):
                yield theta
        else:
            yield self._start_from_shares()

    def nested_optima(self, solve: Solver) -> Iterator[tuple[Floats, float]]:
        if self.dispersed:
            poisson = solve(self.model.model_copy(update={"counts": "poisson"}))
            yield np.append(poisson.theta, 0.0), poisson.loglik

    def _start_from_shares(self) -> Floats:
        """No slopes, and constants that come as close to the levels' shares as they may."""
        theta, counts = np.zeros(len(self.names)), starting_counts(self.data)
        mean = np.average(self.counts.counts, weights=counts)
        theta[self.design.constants(RATE)] = np.log(np.expm1(mean))
        if places := self.design.constants(LEVELS):
            eta = theta[:1] if self.model.has_intercept else np.zeros(1)
            wanted = np.log(counts) - self._count_utilities([eta[None]]).value[:, 0]
            loadings = np.transpose([self.design.parameters[i].loadings for i in places])
            theta[places] = np.linalg.solve(loadings, wanted[1:] - wanted[0])
        return np.maximum(theta, self.lower)

    def least_information(self, directions: Floats) -> Floats:
        """Large slopes make λ linear in η, and the likelihood may then peak on a flat ridge.

        A direction is on one if it moves people's η, yet its standard error is above 10.
        """
        moves = np.zeros(directions.shape[1])
        for chunk in self.chunks:
            matrix = chunk.matrices[RATE]
            moves += (directions[: len(matrix)].T @ matrix) ** 2 @ chunk.weights
        return RIDGE_INFORMATION * np.minimum(moves, 1)

    def explain_flatness(self, names: Sequence[str]) -> str | None:
        if not self.model.has_intercept and (far := far_from_zero(self.data, self.roles.common)):
            return f"{far} stays far from 0, and λ has no intercept to make up for it. Centre it."
        cause = super().explain_flatness(names)
        if INTERCEPT in names and self.model.constants != "none":
            rival = "the constants do the work of λ's intercept. Remove `intercept: true`."
            return f"{cause} Also, {rival}" if cause else rival
        return cause

    def notes(self, theta: Floats) -> tuple[str, ...]:
        if self.model.has_intercept or not self.roles.common:
            return ()
        return (
            "λ has no intercept, so the fit depends on where the covariates have their zeros. "
            "`intercept: true` adds one.",
        )


def _constants(model: OrderedModel, levels: tuple[str, ...]) -> list[Parameter]:
    if model.constants == "none":
        return []
    free = one_per_index(INTERCEPT, INTERCEPT, levels[1:])
    if model.constants == "free":
        return free
    # A concave sequence is a straight line, bent down at each inner level by a slack of 0 or more.
    steps = np.arange(1.0, len(levels))
    bends = [
        constant._replace(loadings=-np.maximum(steps - at, 0), lower=0.0)
        for at, constant in enumerate(free[1:], start=1)
    ]
    return [free[0]._replace(loadings=steps), *bends]


def _sum_over_levels(values: Floats, weights: Floats) -> Floats:
    return np.einsum("...ln,ln->...n", values, weights)[..., None, :]


def _first(residuals: Floats, counts: Jet) -> list[Floats]:
    by_rate, *by_alpha = _sum_over_levels(counts.first, residuals)
    return [by_rate, residuals[1:], *by_alpha]


def _second(choice: Choice, counts: Jet) -> Iterator[Second]:
    yield choice.second(LEVELS)
    deviations = counts.first - _sum_over_levels(counts.first, choice.shares)
    pulls = -choice.shares * deviations
    bends = _sum_over_levels(counts.second, choice.residuals)
    for i, block in enumerate(COUNT_BLOCKS[: len(pulls)]):
        yield Outer(LEVELS, pulls[i, 1:], block)
        for j, other in enumerate(COUNT_BLOCKS[: i + 1]):
            yield Outer(block, bends[i, j] + _sum_over_levels(pulls[i], deviations[j]), other)

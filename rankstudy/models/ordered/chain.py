"""The chain rule from each person's derivatives by the linear indices to those by θ."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from rankstudy.data import INTERCEPT, Floats, Ints, Outcomes
from rankstudy.models.likelihood import Evaluation, Likelihood
from rankstudy.models.ordered.design import Block, Design
from rankstudy.models.ordered.gram import weighted_gram
from rankstudy.models.ordered.separation import explain_flatness

MAX_HALVINGS = 10

Prediction = tuple[Floats, Sequence[Floats]]


class Outer(NamedTuple):
    """Per person, the second derivatives left[i] × right[j] between the indices of two blocks."""

    left_block: int
    left: Floats
    right_block: int
    right: Floats | None = None  # None stands for 1, in a block of one index


class Diagonal(NamedTuple):
    """Per person, a second derivative of each index of a block with itself."""

    block: int
    values: Floats


class Softmax(NamedTuple):
    """Per person, the second derivatives of a logit by a block of utilities: p p' - diag(p)."""

    block: int
    shares: Floats


Second = Outer | Diagonal | Softmax


class Derivatives(NamedTuple):
    """Each person's log-probability, and its derivatives by the indices."""

    value: Floats
    first: Sequence[Floats]  # by block
    second: Iterable[Second]  # to be summed; lazy, as scores do without them


class OrderedLikelihood(Likelihood):
    """A family names its blocks of indices, and says what follows from them for each person."""

    def __init__(self, blocks: Sequence[Block], data: Outcomes) -> None:
        self.design = Design(blocks, data)
        self.names = self.theta_names = tuple(each.name for each in self.design.parameters)
        self.lower = np.array([each.lower for each in self.design.parameters])
        self._bind(data)

    @abstractmethod
    def derivatives(self, indices: Sequence[Floats], level: Ints) -> Derivatives: ...

    @abstractmethod
    def log_table(self, indices: Sequence[Floats]) -> Floats:
        """The log-probability of every level: levels × people."""

    @abstractmethod
    def constants(self, at_zero: Sequence[NDArray[Any]]) -> tuple[list[int], NDArray[Any]]:
        """Where the reported constants go, and their values given the indices at covariates 0."""

    def predictions(self, indices: Sequence[Floats], people: int) -> Iterator[Prediction]:
        """Level by level, everyone's probability, and its logarithm's first derivatives."""
        for level in range(len(self.data.levels)):
            each = self.derivatives(indices, np.full(people, level))
            yield np.exp(each.value), each.first

    def _bind(self, data: Outcomes) -> None:
        self.data, self.people = data, data.people
        self.chunks = self.design.chunks(data)

    def on(self, data: Outcomes) -> Self:
        other = copy(self)
        other._bind(data)
        return other

    def natural(self, theta: NDArray[Any]) -> NDArray[Any]:
        thetas = theta.reshape(-1, len(self.names))
        reported = thetas / self.design.sizes
        places, values = self.constants(self.design.indices_at_zero(thetas))
        reported[:, places] = values.T
        return reported.reshape(theta.shape)

    def probabilities(self, theta: Floats) -> Floats:
        """The probability of every level: people × levels."""
        return np.exp(self._full_log_table(theta)).T

    def log_probabilities(self, theta: Floats) -> Floats:
        return pick(self._full_log_table(theta), self.data.level)

    def _full_log_table(self, theta: Floats) -> Floats:
        tables = []
        for matrices, level, _ in self.chunks:
            with np.errstate(divide="ignore"):
                table = self.log_table(self.design.indices(theta, matrices))
            tables.append(np.broadcast_to(table, (len(table), len(level))))
        return np.hstack(tables)

    def evaluate(self, theta: Floats) -> Evaluation:
        spread = self.design.spread
        value, gradient, hessian = 0.0, np.zeros(len(spread)), np.zeros((len(spread), len(spread)))
        with np.errstate(all="ignore"):  # an infeasible θ shows in the value
            for matrices, level, weights in self.chunks:
                each = self.derivatives(self.design.indices(theta, matrices), level)
                value += float(each.value @ weights)
                gradient += _weighted_sum(each.first, matrices, weights)
                for part in each.second:
                    self._add(hessian, part, matrices, weights)
            return Evaluation(value, gradient @ spread, spread.T @ hessian @ spread)

    def gradient(self, theta: Floats) -> Floats:
        total = np.zeros(len(self.design.spread))
        for matrices, level, weights in self.chunks:
            each = self.derivatives(self.design.indices(theta, matrices), level)
            total += _weighted_sum(each.first, matrices, weights)
        return total @ self.design.spread

    def scores(self, theta: Floats) -> Floats:
        scores = []
        for matrices, level, _ in self.chunks:
            each = self.derivatives(self.design.indices(theta, matrices), level)
            parts = [self._expand(block, first, matrices) for block, first in enumerate(each.first)]
            scores.append(np.concatenate(parts).T @ self.design.spread)
        return np.concatenate(scores)

    def mean_probabilities(self, theta: Floats) -> tuple[Floats, Floats]:
        """Each level's weighted mean probability, and its gradient: levels × θ."""
        totals = np.zeros(len(self.data.levels))
        gradients = np.zeros((len(totals), len(self.design.spread)))
        for matrices, _, weights in self.chunks:
            predictions = self.predictions(self.design.indices(theta, matrices), len(weights))
            for level, (probabilities, first) in enumerate(predictions):
                totals[level] += weights @ probabilities
                gradients[level] += _weighted_sum(first, matrices, weights * probabilities)
        return totals / totals.sum(), gradients @ self.design.spread / totals.sum()

    def random_start(self, centre: Floats, rng: np.random.Generator) -> Floats:
        """Moves each index by about 1, and no further than keeps thresholds in order."""
        step = rng.normal(size=len(centre)) / np.sqrt(len(centre))
        for _ in range(MAX_HALVINGS):
            start = np.maximum(centre + step, self.lower)
            if np.isfinite(self.evaluate(start).value):
                return start
            step /= 2
        return centre

    def explain_flatness(self, names: Sequence[str]) -> str | None:
        pairs = zip(self.theta_names, self.design.parameters, strict=True)
        flat = [parameter.covariate for name, parameter in pairs if name in names]
        return explain_flatness(
            self.data, [name for name in dict.fromkeys(flat) if name != INTERCEPT]
        )

    def _expand(self, block: int, values: Floats | None, matrices: Sequence[Floats]) -> Floats:
        """From a row per index to a row per coefficient."""
        matrix = matrices[block]
        if values is None:
            return matrix
        if self.design.blocks[block].constant:
            return values
        return (values[:, None, :] * matrix).reshape(-1, matrix.shape[1])

    def _add(
        self, hessian: Floats, part: Second, matrices: Sequence[Floats], weights: Floats
    ) -> None:
        spans = self.design.spans
        if isinstance(part, Softmax):
            span = spans[part.block]
            hessian[span, span] += _softmax_sums(part.shares, matrices[part.block], weights)
            return
        if isinstance(part, Diagonal):
            matrix, span = matrices[part.block], spans[part.block]
            sums = _products(self._expand(part.block, part.values, matrices), matrix, weights)
            size, width = len(part.values), len(matrix)
            grid = hessian[span, span].reshape(size, width, size, width)
            np.einsum("iaib->iab", grid)[...] += sums.reshape(size, width, width)
            return
        if part.right is None and part.left_block == part.right_block:
            span = spans[part.left_block]
            hessian[span, span] += weighted_gram(matrices[part.left_block], part.left[0] * weights)
            return
        left = self._expand(part.left_block, part.left, matrices)
        sums = _products(left, self._expand(part.right_block, part.right, matrices), weights)
        hessian[spans[part.left_block], spans[part.right_block]] += sums
        if part.left_block != part.right_block:
            hessian[spans[part.right_block], spans[part.left_block]] += sums.T


def _softmax_sums(shares: Floats, matrix: Floats, weights: Floats) -> Floats:
    size, width, weighted = len(shares), len(matrix), shares * weights
    sums = np.empty((size, width, size, width))
    for i in range(size):
        entries = weighted[: i + 1] * shares[i]
        entries[i] -= weighted[i]
        for j, entry in enumerate(entries):
            sums[i, :, j] = sums[j, :, i] = weighted_gram(matrix, entry)
    return sums.reshape(size * width, size * width)


def _weighted_sum(first: Sequence[Floats], matrices: Sequence[Floats], weights: Floats) -> Floats:
    """The sum of people's derivatives by the coefficients, from those by the indices."""
    sums = [_products(*pair, weights) for pair in zip(first, matrices, strict=True)]
    return np.concatenate(sums, axis=None)


def _products(left: Floats, right: Floats, weights: Floats) -> Floats:
    """Weighted sums over people, of each row of `left` times each row of `right`."""
    return (left * weights) @ right.T if len(left) < len(right) else left @ (right * weights).T


def pick(table: Floats, level: Ints) -> Floats:
    """Each person's entry of a table that has a row per level."""
    if table.shape[1] == 1:
        return table[:, 0].take(level)
    return table.take(level * len(level) + np.arange(len(level)))


def indicators(level: Ints, levels: int) -> Floats:
    return (level == np.arange(levels)[:, None]).astype(np.float64)


def starting_counts(data: Outcomes) -> Floats:
    """The count of each level, kept above zero so that its logarithm is finite."""
    return np.maximum(data.level_counts(), 0.5)

"""The chain rule from each person's derivatives by the linear indices to those by θ."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from rankstudy.data import Floats, Ints, Outcomes
from rankstudy.models.likelihood import Evaluation, Likelihood
from rankstudy.models.ordered.design import Block, Design

CHUNK = 4096  # people at a time, so that intermediate arrays stay in the processor's cache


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


class Derivatives(NamedTuple):
    """Each person's log-probability, and its derivatives by the indices."""

    value: Floats
    first: Sequence[Floats]  # by block
    second: Iterable[Outer | Diagonal]  # to be summed; lazy, as scores do without them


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

    def _bind(self, data: Outcomes) -> None:
        self.data, self.people = data, data.people
        self._matrices = self.design.matrices(data.covariates, len(data.people))

    def on(self, data: Outcomes) -> Self:
        other = copy(self)
        other._bind(data)
        return other

    def indices(self, theta: Floats) -> list[Floats]:
        return self.design.indices(theta, self._matrices)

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
        with np.errstate(divide="ignore"):
            table = self.log_table(self.indices(theta))
        return np.broadcast_to(table, (len(self.data.levels), len(self.people)))

    def evaluate(self, theta: Floats) -> Evaluation:
        spread, spans = self.design.spread, self.design.spans
        value, gradient, hessian = 0.0, np.zeros(len(spread)), np.zeros((len(spread), len(spread)))
        with np.errstate(all="ignore"):  # an infeasible θ shows in the value
            for people, matrices in self._chunks():
                weights = self.people.weights[people]
                indices = self.design.indices(theta, matrices)
                each = self.derivatives(indices, self.data.level[people])
                value += each.value @ weights
                for span, first, matrix in zip(spans, each.first, matrices, strict=True):
                    gradient[span] += ((first * weights) @ matrix.T).ravel()
                for part in each.second:
                    self._add(hessian, part, matrices, weights)
            return Evaluation(float(value), gradient @ spread, spread.T @ hessian @ spread)

    def scores(self, theta: Floats) -> Floats:
        scores = np.empty((len(self.people), len(theta)))
        for people, matrices in self._chunks():
            each = self.derivatives(self.design.indices(theta, matrices), self.data.level[people])
            parts = [self._expand(block, first, matrices) for block, first in enumerate(each.first)]
            scores[people] = np.concatenate(parts).T @ self.design.spread
        return scores

    def mean_probabilities(self, theta: Floats) -> tuple[Floats, Floats]:
        """Each level's weighted mean probability, and its gradient: levels × θ."""
        weights = self.people.weights / self.people.weights.sum()
        means = np.zeros(len(self.data.levels))
        gradients = np.zeros((len(means), len(self.design.spread)))
        for people, matrices in self._chunks():
            indices = self.design.indices(theta, matrices)
            for level in range(len(means)):
                each = self.derivatives(indices, np.full_like(self.data.level[people], level))
                shares = weights[people] * np.exp(each.value)
                means[level] += shares.sum()
                for span, first, matrix in zip(
                    self.design.spans, each.first, matrices, strict=True
                ):
                    gradients[level, span] += ((first * shares) @ matrix.T).ravel()
        return means, gradients @ self.design.spread

    def explain_flatness(self, names: Sequence[str]) -> str | None:
        counts = self.data.level_counts()
        if counts.all():
            return None
        empty = self.data.levels[counts.argmin()]
        return f"Nobody is at level '{empty}'. Merge it with a neighbour, or drop it."

    def _chunks(self) -> Iterator[tuple[slice, list[Floats]]]:
        for start in range(0, len(self.people), CHUNK):
            people = slice(start, start + CHUNK)
            yield people, [matrix[:, people] for matrix in self._matrices]

    def _expand(self, block: int, values: Floats | None, matrices: Sequence[Floats]) -> Floats:
        """From a row per index to a row per coefficient."""
        matrix = matrices[block]
        if values is None:
            return matrix
        if self.design.blocks[block].constant:
            return values
        return (values[:, None, :] * matrix).reshape(-1, matrix.shape[1])

    def _add(
        self, hessian: Floats, part: Outer | Diagonal, matrices: Sequence[Floats], weights: Floats
    ) -> None:
        spans = self.design.spans
        if isinstance(part, Diagonal):
            matrix, span = matrices[part.block], spans[part.block]
            sums = self._expand(part.block, part.values * weights, matrices) @ matrix.T
            size, width = len(part.values), len(matrix)
            grid = hessian[span, span].reshape(size, width, size, width)
            np.einsum("iaib->iab", grid)[...] += sums.reshape(size, width, width)
            return
        left = self._expand(part.left_block, part.left * weights, matrices)
        sums = left @ self._expand(part.right_block, part.right, matrices).T
        hessian[spans[part.left_block], spans[part.right_block]] += sums
        if part.left_block != part.right_block:
            hessian[spans[part.right_block], spans[part.left_block]] += sums.T


def pick(table: Floats, level: Ints) -> Floats:
    """Each person's entry of a table that has a row per level."""
    if table.shape[1] == 1:
        return table[:, 0].take(level)
    return table[level, np.arange(len(level))]


def indicators(level: Ints, levels: int) -> Floats:
    return (level == np.arange(levels)[:, None]).astype(np.float64)


def starting_counts(data: Outcomes) -> Floats:
    """The count of each level, kept above zero so that its logarithm is finite."""
    return np.maximum(data.level_counts(), 0.5)

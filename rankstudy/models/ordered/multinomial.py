"""The multinomial logit over levels, with the lowest as its base."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rankstudy.data import INTERCEPT, Floats, Ints, Outcomes
from rankstudy.models.likelihood import Solver
from rankstudy.models.ordered.chain import (
    Derivatives,
    OrderedLikelihood,
    Softmax,
    indicators,
    pick,
    starting_counts,
)
from rankstudy.models.ordered.design import Block, Parameter, one_per_index
from rankstudy.settings.model import Term


class Choice:
    """Each person's logit probabilities, given utilities: levels × people."""

    def __init__(self, utilities: Floats, level: Ints) -> None:
        shifted = utilities - utilities.max(axis=0)
        weights = np.exp(shifted)
        total = weights.sum(axis=0)
        self.log_probability = pick(shifted, level) - np.log(total)
        self.shares = weights / total
        if utilities.shape[1] < len(level):
            self.shares = np.broadcast_to(self.shares, (len(utilities), len(level)))
        self.residuals = indicators(level, len(utilities)) - self.shares

    def second(self, block: int) -> Softmax:
        """By the utilities of all levels but the base, which are the indices of `block`."""
        return Softmax(block, self.shares[1:])


class MultinomialLogit(OrderedLikelihood):
    concave = True

    def __init__(self, data: Outcomes, terms: Sequence[Term]) -> None:
        constants = one_per_index(INTERCEPT, INTERCEPT, data.levels[1:])
        parameters = [*constants, *level_slopes(terms, data.levels)]
        super().__init__([Block(len(constants), parameters, centred=True)], data)
        self.null_chi_square = data.people.sample_size * len(constants)

    def derivatives(self, indices: Sequence[Floats], level: Ints) -> Derivatives:
        choice = Choice(with_base(indices[0]), level)
        return Derivatives(choice.log_probability, [choice.residuals[1:]], [choice.second(0)])

    def log_table(self, indices: Sequence[Floats]) -> Floats:
        return log_shares(with_base(indices[0]))

    def constants(self, at_zero: Sequence[NDArray[Any]]) -> tuple[list[int], NDArray[Any]]:
        return self.design.constants(0), at_zero[0]

    def starts(self, solve: Solver) -> Iterator[Floats]:
        counts = starting_counts(self.data)
        theta = np.zeros(len(self.names))
        theta[self.design.constants(0)] = np.log(counts[1:] / counts[0])
        yield theta


def level_slopes(terms: Sequence[Term], levels: tuple[str, ...]) -> list[Parameter]:
    """A slope for each level that a term is limited to, or else for each but the base."""
    # Raising the base's utility is the same as lowering all the others.
    loadings = np.vstack([-np.ones(len(levels) - 1), np.eye(len(levels) - 1)])
    slopes = []
    for term in terms:
        listed = [i for i, level in enumerate(levels) if level in (term.alternatives or levels)]
        for i in listed[len(listed) == len(levels) :]:
            slopes.append(Parameter(f"{term.name}[{levels[i]}]", term.name, loadings[i]))
    return slopes


def with_base(utilities: Floats) -> Floats:
    return np.concatenate([np.zeros((1, utilities.shape[1])), utilities])


def log_shares(utilities: Floats) -> Floats:
    shifted = utilities - utilities.max(axis=0)
    return shifted - np.log(np.exp(shifted).sum(axis=0))

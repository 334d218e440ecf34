"""Ordered and generalized ordered logit: P(y ≤ k) = Λ(τ_k − η), with η = x·β.

A level between the cuts l = τ_{k−1} − η and u = τ_k − η has the probability
Λ(u) − Λ(l) = Λ(u) Λ(−l) (1 − exp(l − u)). The product loses no digits in either tail.
"""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rankstudy.data import INTERCEPT, Floats, Ints, Outcomes
from rankstudy.models.likelihood import Solver
from rankstudy.models.ordered.chain import (
    Derivatives,
    Diagonal,
    OrderedLikelihood,
    Outer,
    indicators,
    pick,
    starting_counts,
)
from rankstudy.models.ordered.design import Block, Parameter, common_slopes, one_per_index
from rankstudy.models.ordered.roles import Roles
from rankstudy.settings.ordered_models import OrderedModel, threshold_labels

SLOPES, THRESHOLDS, GAPS = range(3)


class Interval(NamedTuple):
    """Each person's place between two cuts."""

    log_probability: Floats
    above: Floats  # Λ(−u)
    below: Floats  # Λ(l)
    push: Floats  # the derivative of ln(1 − exp(l − u)) by u
    at: Floats  # indicators of the person's level

    @classmethod
    def of(cls, thresholds: Floats, eta: Floats, level: Ints) -> "Interval":
        edges = _with_infinite_ends(thresholds)
        inside = pick(-np.expm1(edges[:-1] - edges[1:]), level)
        cuts = np.stack([eta - pick(edges[1:], level), pick(edges[:-1], level) - eta])
        rises = np.maximum(cuts, 0)
        decay = np.exp(-np.abs(cuts))
        larger = 1 / (1 + decay)
        above, below = np.where(cuts > 0, larger, decay * larger)
        value = np.log(inside * larger[0] * larger[1]) - rises[0] - rises[1]
        return cls(value, above, below, 1 / inside - 1, indicators(level, len(edges) - 1))

    def curvatures(self) -> tuple[Floats, Floats, Floats]:
        """The second derivatives of the three factors' logarithms."""
        above, below, push = self.above, self.below, self.push
        return above * (above - 1), below * (below - 1), push * (-1 - push)

    def first(self) -> list[Floats]:
        upper, lower = self.at[:-1], self.at[1:]
        by_thresholds = upper * (self.above + self.push) - lower * (self.below + self.push)
        return [(self.below - self.above)[None], by_thresholds]

    def second(self) -> Iterator[Outer | Diagonal]:
        upper, lower = self.at[:-1], self.at[1:]
        of_upper, of_lower, of_width = self.curvatures()
        own, width = upper * of_upper + lower * of_lower, upper - lower
        yield Outer(SLOPES, (of_upper + of_lower)[None], SLOPES)
        yield Outer(THRESHOLDS, -own, SLOPES)
        yield Diagonal(THRESHOLDS, own)
        yield Outer(THRESHOLDS, width * of_width, THRESHOLDS, width)


class OrderedLogit(OrderedLikelihood):
    """Thresholds that are linear in θ: constants, less any threshold-specific slopes."""

    concave = True

    def __init__(self, model: OrderedModel, data: Outcomes, roles: Roles) -> None:
        self.model, self.roles = model, roles
        self.labels = threshold_labels(data.levels)
        # With an intercept, fixing the first threshold only changes what is reported.
        self.restricted = model.first_threshold == "zero" and not model.has_intercept
        super().__init__(self._blocks(), data)

    def _blocks(self) -> list[Block]:
        constants = one_per_index("threshold", INTERCEPT, self.labels)
        return self._linear_blocks(constants[0], constants[1:])

    def _linear_blocks(self, first: Parameter, others: list[Parameter]) -> list[Block]:
        if self.model.has_intercept:
            first = first._replace(name=INTERCEPT)
        constants = others if self.restricted else [first, *others]
        specific = [
            slope._replace(loadings=-slope.loadings)
            for term in self.roles.specific
            for slope in one_per_index(term.name, term.name, self.labels)
        ]
        return [
            Block(1, common_slopes(self.roles.common), centred=not self.restricted),
            Block(len(self.labels), [*specific, *constants], centred=not self.restricted),
        ]

    def thresholds(self, indices: Sequence[NDArray[Any]]) -> NDArray[Any]:
        return indices[THRESHOLDS]

    def derivatives(self, indices: Sequence[Floats], level: Ints) -> Derivatives:
        interval = Interval.of(indices[THRESHOLDS], indices[SLOPES][0], level)
        return Derivatives(interval.log_probability, interval.first(), interval.second())

    def log_table(self, indices: Sequence[Floats]) -> Floats:
        # Sorting keeps probabilities positive where specific slopes make thresholds cross.
        edges = _with_infinite_ends(np.sort(self.thresholds(indices), axis=0))
        cuts = edges - indices[SLOPES]
        inside = np.log(-np.expm1(edges[:-1] - edges[1:]))
        return inside - np.logaddexp(0, -cuts[1:]) - np.logaddexp(0, cuts[:-1])

    def _constant_places(self) -> list[int]:
        return self.design.constants(THRESHOLDS)

    def constants(self, at_zero: Sequence[NDArray[Any]]) -> tuple[list[int], NDArray[Any]]:
        cuts = self.thresholds(at_zero) - at_zero[SLOPES]
        if self.model.has_intercept:
            cuts = np.concatenate([-cuts[:1], cuts[1:] - cuts[:1]])
        return self._constant_places(), cuts[self.restricted :]

    def _starting_constants(self) -> Floats:
        """The thresholds that give each level its share of the data."""
        counts = starting_counts(self.data)
        below = counts.cumsum()[:-1]
        cuts = np.log(below / (counts.sum() - below))
        return cuts - cuts[0] if self.restricted else cuts

    def starts(self, solve: Solver) -> Iterator[Floats]:
        theta = np.zeros(len(self.names))
        theta[self._constant_places()] = self._starting_constants()[self.restricted :]
        yield theta

    def notes(self, theta: Floats) -> tuple[str, ...]:
        notes = []
        if self.restricted:
            notes.append(
                "With no intercept, fixing the first threshold at 0 restricts the model: its "
                "fit depends on where the covariates have their zeros."
            )
        if self.roles.specific and (share := self._crossing_share(theta)):
            notes.append(
                f"The thresholds cross for {100 * share:.3g}% of people, where the formula gives "
                "a level a negative probability and the log-likelihood is too kind. Predictions "
                "sort the thresholds. Terms under `gaps`, unlike `specific`, never cross."
            )
        return tuple(notes)

    def _crossing_share(self, theta: Floats) -> float:
        crossed = (np.diff(self.thresholds(self.indices(theta)), axis=0) < 0).any(axis=0)
        return float(np.average(crossed, weights=self.people.weights))


class VaryingGaps(OrderedLogit):
    """Each threshold lies exp(δ_k·z) above the one before, so that they never cross."""

    concave = False

    def _blocks(self) -> list[Block]:
        first = Parameter(f"threshold[{self.labels[0]}]", loadings=np.ones(len(self.labels)))
        gaps = one_per_index("threshold", INTERCEPT, self.labels[1:])
        for name in self.roles.gaps:
            gaps += one_per_index(f"gap({name})", name, self.labels[1:])
        return [*self._linear_blocks(first, []), Block(len(self.labels) - 1, gaps, centred=True)]

    def thresholds(self, indices: Sequence[NDArray[Any]]) -> NDArray[Any]:
        heights = np.tri(len(self.labels), len(self.labels) - 1, -1) @ np.exp(indices[GAPS])
        return indices[THRESHOLDS] + heights

    def derivatives(self, indices: Sequence[Floats], level: Ints) -> Derivatives:
        interval = Interval.of(self.thresholds(indices), indices[SLOPES][0], level)
        gaps, first = np.exp(indices[GAPS]), interval.first()
        first.append(_by_gaps(first[THRESHOLDS], gaps))
        return Derivatives(interval.log_probability, first, _second(interval, gaps, first[GAPS]))

    def _constant_places(self) -> list[int]:
        return self.design.constants(THRESHOLDS) + self.design.constants(GAPS)

    def _starting_constants(self) -> Floats:
        cuts = super()._starting_constants()
        return np.concatenate([cuts[:1], np.log(np.diff(cuts))])


def _with_infinite_ends(thresholds: Floats) -> Floats:
    edges = np.empty((len(thresholds) + 2, thresholds.shape[1]))
    edges[0], edges[1:-1], edges[-1] = -np.inf, thresholds, np.inf
    return edges


def _by_gaps(by_thresholds: Floats, gaps: Floats) -> Floats:
    """A gap lifts every threshold above it."""
    return gaps * (np.tri(len(by_thresholds), len(gaps), -1).T @ by_thresholds)


def _second(interval: Interval, gaps: Floats, first: Floats) -> Iterator[Outer | Diagonal]:
    yield from interval.second()
    upper, lower = interval.at[:-1], interval.at[1:]
    of_upper, of_lower, of_width = interval.curvatures()
    yield Diagonal(GAPS, first)
    yield Outer(GAPS, -_by_gaps(upper * of_upper + lower * of_lower, gaps), SLOPES)
    for curvature, cut in ((of_upper, upper), (of_lower, lower), (of_width, upper - lower)):
        lift = _by_gaps(cut, gaps)
        yield Outer(GAPS, lift * curvature, THRESHOLDS, cut)
        yield Outer(GAPS, lift * curvature, GAPS, lift)

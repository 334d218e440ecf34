"""Ordered and generalized ordered logit: P(y ≤ k) = Λ(τ_k − η), with η = x·β."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rankstudy.data import INTERCEPT, Floats, Ints, Outcomes
from rankstudy.models.likelihood import Solver
from rankstudy.models.ordered.chain import (
    Derivatives,
    Diagonal,
    OrderedLikelihood,
    Outer,
    Prediction,
    starting_counts,
)
from rankstudy.models.ordered.design import Block, Parameter, common_slopes, one_per_index
from rankstudy.models.ordered.interval import Interval
from rankstudy.models.ordered.roles import Roles
from rankstudy.models.ordered.separation import far_from_zero
from rankstudy.settings.ordered_models import OrderedModel, threshold_labels

SLOPES, THRESHOLDS, GAPS = range(3)
PILOT_PEOPLE, PILOT_STEPS, PILOT_REACH = 2000, 3, 10.0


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
        # Only a free constant for every threshold can make up for centring specific terms.
        return [
            Block(1, common_slopes(self.roles.common), centred=not self.restricted),
            Block(len(self.labels), [*specific, *constants], len(constants) == len(self.labels)),
        ]

    def thresholds(self, indices: Sequence[NDArray[Any]]) -> NDArray[Any]:
        return indices[THRESHOLDS]

    def derivatives(self, indices: Sequence[Floats], level: Ints) -> Derivatives:
        return self._chain(
            Interval.of(self.thresholds(indices), indices[SLOPES][0], level), indices
        )

    def _chain(self, interval: Interval, indices: Sequence[Floats]) -> Derivatives:
        return Derivatives(interval.value, _first(interval), _second(interval))

    def predictions(self, indices: Sequence[Floats], people: int) -> Iterator[Prediction]:
        thresholds, places = self.thresholds(indices), None
        if (thresholds[1:] < thresholds[:-1]).any():
            places = thresholds.argsort(axis=0).argsort(axis=0)
            thresholds = np.sort(thresholds, axis=0)
        for level in range(len(self.data.levels)):
            interval = Interval.of(thresholds, indices[SLOPES][0], np.full(people, level))
            if places is not None:
                unsorted = np.take_along_axis(interval.by_thresholds, places, axis=0)
                interval = interval._replace(by_thresholds=unsorted)
            yield np.exp(interval.value), self._chain(interval, indices).first

    def log_table(self, indices: Sequence[Floats]) -> Floats:
        # Sorting keeps probabilities positive where specific slopes make thresholds cross.
        thresholds = np.sort(self.thresholds(indices), axis=0)
        cuts = thresholds - indices[SLOPES]
        tails = np.log1p(np.exp(-np.abs(cuts)))
        table = np.zeros((len(cuts) + 1, cuts.shape[1]))
        table[:-1] += np.minimum(cuts, 0) - tails
        table[1:] -= np.maximum(cuts, 0) + tails
        table[1:-1] += np.log(-np.expm1(thresholds[:-1] - thresholds[1:]))
        return table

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
        large = len(self.people) > 5 * PILOT_PEOPLE
        yield self._after_pilot(theta) if large and self.concave else theta

    def _after_pilot(self, theta: Floats) -> Floats:
        """Newton steps with the Hessian of a small sample, which save two on the whole."""
        sample = np.linspace(0, len(self.people) - 1, PILOT_PEOPLE).astype(np.int64)
        pilot = self.on(self.data.take(sample))
        trial, reached = theta, -np.inf
        for _ in range(PILOT_STEPS):
            value, gradient, hessian = pilot.evaluate(trial)
            if not value > reached:
                return theta
            # The ridge holds back slopes that the sample says little about.
            information = np.eye(len(theta)) - hessian
            trial, reached = trial + np.linalg.solve(information, gradient), value
        share = pilot.people.weights.sum() / self.people.weights.sum()
        trial += np.linalg.solve(information, share * self.gradient(trial))
        sound = np.abs(trial - theta).max() < PILOT_REACH and not self._crossing_share(trial)
        return trial if sound else theta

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
        crossed = 0.0
        for chunk in self.chunks:
            thresholds = self.thresholds(self.design.indices(theta, chunk.matrices))
            crossed += ((np.diff(thresholds, axis=0) < 0).any(axis=0) * chunk.weights).sum()
        return crossed / self.people.weights.sum()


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

    def _chain(self, interval: Interval, indices: Sequence[Floats]) -> Derivatives:
        gaps = np.exp(indices[GAPS])
        first = [*_first(interval), _by_gaps(interval.by_thresholds, gaps)]
        return Derivatives(interval.value, first, _second_with_gaps(interval, gaps))

    def _constant_places(self) -> list[int]:
        return self.design.constants(THRESHOLDS) + self.design.constants(GAPS)

    def _starting_constants(self) -> Floats:
        cuts = super()._starting_constants()
        return np.concatenate([cuts[:1], np.log(np.diff(cuts))])

    def notes(self, theta: Floats) -> tuple[str, ...]:
        if not (far := far_from_zero(self.data, self.roles.gaps)):
            return super().notes(theta)
        return (
            *super().notes(theta),
            f"The thresholds are those at {far} = 0, far outside the data, and may be extreme. "
            "Centre it to make them readable: nothing else changes.",
        )


def _first(interval: Interval) -> list[Floats]:
    return [interval.by_eta[None], interval.by_thresholds]


def _second(interval: Interval) -> Iterator[Outer | Diagonal]:
    yield Outer(SLOPES, (interval.of_upper + interval.of_lower)[None], SLOPES)
    yield Outer(THRESHOLDS, interval.by_thresholds_and_eta, SLOPES)
    yield Diagonal(THRESHOLDS, -interval.by_thresholds_and_eta)
    yield Outer(THRESHOLDS, interval.width * interval.of_width, THRESHOLDS, interval.width)


def _by_gaps(by_thresholds: Floats, gaps: Floats) -> Floats:
    """A gap lifts every threshold above it."""
    return gaps * (np.tri(len(by_thresholds), len(gaps), -1).T @ by_thresholds)


def _second_with_gaps(interval: Interval, gaps: Floats) -> Iterator[Outer | Diagonal]:
    """Between thresholds, the second derivatives are v vᵀ / s + κ w wᵀ, with w the width."""
    yield from _second(interval)
    v, w = interval.by_thresholds_and_eta, interval.width
    s = np.minimum(interval.of_upper + interval.of_lower, -np.finfo(float).tiny)
    kappa = interval.of_width + interval.of_upper * interval.of_lower / s
    gaps_v, gaps_w = _by_gaps(v, gaps), _by_gaps(w, gaps)
    yield Outer(GAPS, gaps_v, SLOPES)
    yield Outer(GAPS, gaps_v / s, THRESHOLDS, v)
    yield Outer(GAPS, gaps_v / s, GAPS, gaps_v)
    yield Outer(GAPS, gaps_w * kappa, THRESHOLDS, w)
    # κ is 0 at the outer levels, and one gap alone makes up the width of an inner one.
    yield Diagonal(GAPS, gaps_w * kappa * gaps_w + _by_gaps(interval.by_thresholds, gaps))

"""Poisson and negative-binomial log-probabilities, with derivatives by η and the dispersion α.

With the mean λ = ln(1 + exp η) and the variance λ + αλ², a count c has the log-probability
c·ln(λ / (1 + αλ)) − ln(1 + αλ) / α + Σ_{k<c} ln(1 + kα) − ln c!, which is Poisson's at α = 0.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.polynomial import polynomial
from numpy.typing import NDArray

from rankstudy.data import Floats, Ints

# Below this η, log-probabilities are linear in η to the last digit, and λ nears underflow.
LOWEST_INDEX = -100.0
# ln(1 + t) / t = 1 − t/2 + t²/3 − …, where the closed form would lose digits.
SERIES, SERIES_BELOW = (-1.0) ** np.arange(12) / np.arange(1, 13), 0.02


@dataclass(frozen=True)
class Jet:
    """A value with its first and second derivatives by one or two variables, on leading axes."""

    value: Floats
    first: Floats
    second: Floats

    @classmethod
    def variable(cls, value: Floats, which: int, variables: int) -> Jet:
        first = np.eye(variables)[which].reshape(-1, 1, 1)
        return cls(value, first, np.zeros((variables, variables, 1, 1)))

    def __add__(self, other: Jet) -> Jet:
        return Jet(self.value + other.value, self.first + other.first, self.second + other.second)

    def __mul__(self, other: Jet) -> Jet:
        cross = self.first[:, None] * other.first
        return Jet(
            self.value * other.value,
            self.first * other.value + other.first * self.value,
            self.second * other.value + other.second * self.value + cross + cross.swapaxes(0, 1),
        )

    def times(self, factor: NDArray[Any] | float) -> Jet:
        return Jet(self.value * factor, self.first * factor, self.second * factor)

    def through(self, value: Floats, slope: Floats, curvature: Floats) -> Jet:
        """A function of this jet, given its value and derivatives here."""
        square = self.first[:, None] * self.first
        return Jet(value, self.first * slope, self.second * slope + square * curvature)


@dataclass(frozen=True)
class Counts:
    """The counts that the levels stand for, and which parts of their log-probabilities matter."""

    counts: Ints
    first_zero: bool  # then what the other levels have in common no longer cancels
    truncated: bool
    with_shape: bool  # free constants absorb the part that does not depend on λ

    def utilities(self, eta: Floats, alpha: Floats | None) -> Jet:
        """Levels × people, up to an amount that is common to all levels."""
        variables = 1 if alpha is None else 2
        held = np.maximum(eta, LOWEST_INDEX)
        rate, log_rate = _rate(Jet.variable(held, 0, variables))
        dispersion = None if alpha is None else Jet.variable(alpha, 1, variables)
        counted = (np.arange(len(self.counts)) >= self.first_zero)[:, None]

        total = _per_count(rate, log_rate, dispersion).times(counted * self.counts[:, None])
        if self.first_zero:
            log_zero = _log_zero(rate, dispersion)
            total += (_truncate(log_zero) if self.truncated else log_zero).times(counted)
        if self.with_shape:
            total += self._shape_jet(dispersion)
        if eta.min() < LOWEST_INDEX:
            return Jet(total.value + total.first[0] * (eta - held), total.first, total.second)
        return total

    def shape(self, alpha: NDArray[Any]) -> NDArray[Any]:
        """Σ_{k<c} ln(1 + kα) − ln c! by level. It is 0 for the lowest, whose count is 0 or 1."""
        steps = self._steps
        return self._sum_below(np.log((1 + steps * alpha) / (1 + steps)))

    def _shape_jet(self, dispersion: Jet | None) -> Jet:
        if dispersion is None:
            return Jet(self.shape(np.zeros(1)), np.zeros(1), np.zeros(1))
        slopes = self._steps / (1 + self._steps * dispersion.value)
        return dispersion.through(
            self.shape(dispersion.value), self._sum_below(slopes), -self._sum_below(slopes**2)
        )

    @property
    def _steps(self) -> Ints:
        return np.arange(self.counts[-1])[:, None]

    def _sum_below(self, by_step: NDArray[Any]) -> NDArray[Any]:
        return (self.counts[:, None] > self._steps.T) @ by_step


def _rate(eta: Jet) -> tuple[Jet, Jet]:
    """λ and ln λ."""
    decay = np.exp(-np.abs(eta.value))
    rate = np.maximum(eta.value, 0) + np.log1p(decay)
    slope = np.where(eta.value > 0, 1, decay) / (1 + decay)
    relative = slope / rate
    return (
        eta.through(rate, slope, slope * (1 - slope)),
        eta.through(np.log(rate), relative, relative * (1 - slope - relative)),
    )


def _per_count(rate: Jet, log_rate: Jet, dispersion: Jet | None) -> Jet:
    """ln(λ / (1 + αλ))."""
    if dispersion is None:
        return log_rate
    product = rate * dispersion
    slope = 1 / (1 + product.value)
    return log_rate + product.through(-np.log1p(product.value), -slope, slope**2)


def _log_zero(rate: Jet, dispersion: Jet | None) -> Jet:
    """The log-probability of no event: −λ h(αλ), with h(t) = ln(1 + t) / t."""
    if dispersion is None:
        return rate.times(-1)
    product = rate * dispersion
    t = np.maximum(product.value, SERIES_BELOW)
    h = np.log1p(t) / t
    slope = (1 / (1 + t) - h) / t
    closed = [h, slope, -(1 / (1 + t) ** 2 + 2 * slope) / t]
    small = np.minimum(product.value, SERIES_BELOW)
    series = [polynomial.polyval(small, polynomial.polyder(SERIES, order)) for order in range(3)]
    return (rate * product.through(*np.where(small < SERIES_BELOW, series, closed))).times(-1)


def _truncate(log_zero: Jet) -> Jet:
    """From ln P(0) to ln P(0) − ln(1 − P(0))."""
    positive = -np.expm1(log_zero.value)
    return log_zero.through(
        log_zero.value - np.log(positive), 1 / positive, (1 - positive) / positive**2
    )

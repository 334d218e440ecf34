"""Ratios of a fit's coefficients, with delta-method errors and Fieller intervals."""

from collections.abc import Iterable
from math import nan
from typing import NamedTuple

import numpy as np

from rankstudy.data import Floats
from rankstudy.estimation.result import Fit
from rankstudy.settings.ratios import Ratio

Z95 = 1.959963984540054


class RatioEstimate(NamedTuple):
    name: str
    estimate: float
    se: float  # by the delta method
    lower: float  # Fieller's 95% interval: (-inf, inf) if the denominator may be zero
    upper: float


def ratios(fit: Fit, wanted: Iterable[Ratio]) -> list[RatioEstimate]:
    """The ratios whose two parameters this model has. A failed fit gives nan."""
    return [
        _ratio(fit, ratio)
        for ratio in wanted
        if ratio.numerator in fit.names and ratio.denominator in fit.names
    ]


def _ratio(fit: Fit, ratio: Ratio) -> RatioEstimate:
    pair = [fit.names.index(ratio.numerator), fit.names.index(ratio.denominator)]
    factors = np.array([ratio.times, 1])
    top, bottom = factors * fit.estimates[pair]
    if bottom == 0:
        return RatioEstimate(ratio.name, nan, nan, nan, nan)
    covariance = fit.covariance[np.ix_(pair, pair)] * np.outer(factors, factors)
    gradient = np.array([1, -top / bottom]) / bottom
    se = np.sqrt(np.maximum(gradient @ covariance @ gradient, 0))
    return RatioEstimate(ratio.name, top / bottom, se, *_fieller(top, bottom, covariance))


def _fieller(top: float, bottom: float, covariance: Floats) -> tuple[float, float]:
    """The values r that a 5% test of `top - r × bottom = 0` does not reject."""
    (c, b), (_, a) = np.outer([top, bottom], [top, bottom]) - Z95**2 * covariance
    if a <= 0:
        return -np.inf, np.inf
    half = np.sqrt(np.maximum(b * b - a * c, 0))
    return (b - half) / a, (b + half) / a

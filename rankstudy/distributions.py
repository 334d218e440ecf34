"""Mixing distributions. One entry in `DISTRIBUTIONS` serves configs, simulators and models.

A coefficient is `location + spread × z`, or plus or minus the exponential of that, where the
standard variate z is symmetric about 0 and has variance 1.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from rankstudy.data import Floats


@dataclass(frozen=True)
class Distribution:
    quantile: Callable[[Floats], Floats]  # of z
    density: Callable[[Floats], Floats]  # of z, up to a constant
    half_width: float = np.inf  # of z's support
    sign: int = 0  # ±1 if the coefficient is ±exp(...)

    @property
    def gaussian(self) -> bool:
        """Only normal variates keep their distribution when they are made correlated."""
        return self.half_width == np.inf

    def location_and_spread(self, mean: float, sd: float) -> tuple[float, float]:
        """The parameters that give the coefficient itself this mean and standard deviation."""
        if not self.sign:
            return mean, sd
        variance = np.log1p((sd / mean) ** 2)
        return np.log(abs(mean)) - variance / 2, np.sqrt(variance)

    def coefficient(self, index: Floats) -> Floats:
        """The coefficient at `index = location + spread × z`."""
        return self.sign * np.exp(index) if self.sign else index


def _normal_quantile(share: Floats) -> Floats:
    from scipy.special import ndtri  # config errors should not wait for scipy

    return ndtri(share)


def _normal_density(z: Floats) -> Floats:
    return np.exp(-z * z / 2)


def _triangular_quantile(share: Floats) -> Floats:
    return np.sqrt(6) * np.sign(share - 0.5) * (1 - np.sqrt(1 - np.abs(2 * share - 1)))


DISTRIBUTIONS = {
    "normal": Distribution(_normal_quantile, _normal_density),
    "lognormal": Distribution(_normal_quantile, _normal_density, sign=1),
    "negative_lognormal": Distribution(_normal_quantile, _normal_density, sign=-1),
    "uniform": Distribution(lambda share: np.sqrt(3) * (2 * share - 1), np.ones_like, np.sqrt(3)),
    "triangular": Distribution(_triangular_quantile, lambda z: np.sqrt(6) - abs(z), np.sqrt(6)),
}

"""Random coefficients: their working parameters, and their means, spreads and correlations."""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from rankstudy.data import Floats, Rankings
from rankstudy.distributions import DISTRIBUTIONS, Distribution
from rankstudy.errors import InputError
from rankstudy.models.ranked.design import Design
from rankstudy.settings.parameter_names import corr_name, sd_name
from rankstudy.settings.ranked_design import MAX_TASTES
from rankstudy.settings.ranked_models import RankedModel


@dataclass(frozen=True, eq=False)
class Tastes:
    """Taste d has the index location[d] + Σ over e of factor[d, e] × z[e].

    The factor is diagonal, or lower triangular if the tastes are correlated.
    """

    coefficients: tuple[int, ...]  # of the design
    names: tuple[str, ...]
    distributions: tuple[Distribution, ...]
    correlated: bool

    @classmethod
    def build(cls, model: RankedModel, design: Design, data: Rankings) -> Self:
        chosen: dict[int, Distribution] = {}
        # A coefficient's own name overrides that of its term.
        for name in sorted(model.random, key=lambda name: name in design.names):
            distribution = DISTRIBUTIONS[model.random[name]]
            chosen |= dict.fromkeys(design.coefficients_of(name, data), distribution)
        if len(chosen) > MAX_TASTES:
            raise InputError(
                f"{len(chosen)} coefficients are random, and the limit is {MAX_TASTES}. "
                "Name single coefficients under `random`, such as `intercept[2]`"
            )
        # By name, so that no order of terms or alternatives changes which draws a taste gets.
        order = tuple(sorted(chosen, key=design.names.__getitem__))
        names = tuple(design.names[k] for k in order)
        return cls(order, names, tuple(chosen[k] for k in order), model.correlated)

    def __len__(self) -> int:
        return len(self.coefficients)

    @cached_property
    def signs(self) -> Floats:
        return np.array([distribution.sign for distribution in self.distributions], np.float64)

    @property
    def lognormal(self) -> list[int]:
        return [d for d, distribution in enumerate(self.distributions) if distribution.sign]

    @cached_property
    def pairs(self) -> list[tuple[int, int]]:
        return list(combinations(range(len(self)), 2)) if self.correlated else []

    @cached_property
    def entries(self) -> tuple[list[int], list[int]]:
        """The rows and columns of the factor's parameters, diagonal first."""
        diagonal = list(range(len(self)))
        return diagonal + [d for _, d in self.pairs], diagonal + [e for e, _ in self.pairs]

    @property
    def parameter_names(self) -> list[str]:
        correlations = [corr_name(self.names[a], self.names[b]) for a, b in self.pairs]
        return [sd_name(name) for name in self.names] + correlations

    def factor(self, parameters: NDArray[Any]) -> NDArray[Any]:
        factor = np.zeros((*parameters.shape[:-1], len(self), len(self)), parameters.dtype)
        factor[..., *self.entries] = parameters
        return factor

    def draw(
        self, locations: Floats, parameters: Floats, people: int, rng: np.random.Generator
    ) -> list[Floats]:
        variates = np.array([d.quantile(rng.random(people)) for d in self.distributions])
        indices = locations[:, None] + self.factor(parameters) @ variates
        return [d.coefficient(index) for d, index in zip(self.distributions, indices, strict=True)]

    def moments(
        self, locations: NDArray[Any], parameters: NDArray[Any]
    ) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any]]:
        """The means, standard deviations and correlations of the coefficients themselves."""
        factor = self.factor(parameters)
        means, covariance = locations, factor @ factor.swapaxes(-1, -2)
        if self.lognormal:
            exponential = self.signs != 0
            log_mean = exponential * (locations + covariance.diagonal(0, -2, -1) / 2)
            means = np.where(exponential, self.signs * np.exp(log_mean), locations)
            slopes = np.where(exponential, means, 1)
            both = np.outer(exponential, exponential)
            covariance = np.where(both, np.expm1(both * covariance), covariance)
            covariance = covariance * slopes[..., :, None] * slopes[..., None, :]
        sd = np.sqrt(covariance.diagonal(0, -2, -1))
        if not self.pairs:
            return means, sd, sd[..., :0]
        a, b = np.transpose(self.pairs)
        return means, sd, covariance[..., a, b] / (sd[..., a] * sd[..., b])

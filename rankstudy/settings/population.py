"""How people rank: the truth of a DGP, or of a fitted model in a parametric bootstrap."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import permutations
from math import isfinite
from typing import Literal, Self

import numpy as np

from rankstudy.data import Floats
from rankstudy.distributions import DISTRIBUTIONS
from rankstudy.settings.correlations import Pairs, matrix_of
from rankstudy.settings.model import Term
from rankstudy.settings.parameter_names import SHARE_NAME, corr_name, scale_name, sd_name
from rankstudy.settings.ranked_models import RankedModel

Noise = Literal["gumbel", "normal"]


@dataclass(frozen=True)
class Taste:
    """One coefficient across people, by its own mean and standard deviation."""

    mean: float
    sd: float = 0.0
    distribution: str = "normal"

    @property
    def sign(self) -> int:
        """±1 for a lognormal coefficient, else 0."""
        return DISTRIBUTIONS[self.distribution].sign

    @property
    def location_and_spread(self) -> tuple[float, float]:
        return DISTRIBUTIONS[self.distribution].location_and_spread(self.mean, self.sd)


@dataclass(frozen=True)
class Population:
    tastes: Mapping[str, Taste]  # by parameter name: `w`, `x1[2]`
    limits: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # a term's alternatives
    correlations: Pairs = field(default_factory=dict)  # between the coefficients themselves
    ability: tuple[float, ...] | None = None  # p0, p1, ...; None if everyone ranks fully
    scales: tuple[float, ...] = (1.0,)  # of utility, by stage; the last holds for later stages
    errors: Noise = "gumbel"

    @property
    def random(self) -> list[str]:
        return sorted(name for name, taste in self.tastes.items() if taste.sd)

    def scale(self, stage: int) -> float:
        """Stages count from 1."""
        return self.scales[min(stage, len(self.scales)) - 1]

    def normal_correlations(self) -> Floats:
        """The correlation matrix of the normal variates behind the `random` coefficients."""
        pairs = {
            (first, second): _normal_correlation(value, self.tastes[first], self.tastes[second])
            for (first, second), value in self.correlations.items()
        }
        return matrix_of(pairs, self.random)

    @classmethod
    def from_estimates(
        cls,
        names: Sequence[str],
        estimates: Iterable[float],
        model: RankedModel,
        terms: Sequence[Term] = (),
    ) -> Self:
        """The population that a fit describes, with one taste per person.

        `terms` are those of the analysis, for their limits; the model's own terms win.
        """
        left = dict(zip(names, map(float, estimates), strict=True))
        sds = {name: left.pop(sd_name(name)) for name in names if sd_name(name) in left}
        correlations = {}
        for first, second in permutations(sds, 2):
            value = left.pop(corr_name(first, second), 0.0)
            if value and isfinite(value) and sds[first] and sds[second]:
                correlations[min(first, second), max(first, second)] = value
        ability = _pop_shares(left) if model.has_classes else None
        scales = [1.0]
        while model.model == "hausman_ruud" and (name := scale_name(len(scales) + 1)) in left:
            scales.append(left.pop(name))
        tastes = {
            name: Taste(mean, sds[name], _distribution(name, model)) if name in sds else Taste(mean)
            for name, mean in left.items()
        }
        limits = {t.name: t.alternatives for t in model.terms or terms if t.alternatives}
        return cls(tastes, limits, correlations, ability, tuple(scales))


def _pop_shares(estimates: dict[str, float]) -> tuple[float, ...] | None:
    matches = [match for name in estimates if (match := SHARE_NAME.fullmatch(name))]
    shares = {int(match[1]): estimates.pop(match[0]) for match in matches}
    return tuple(shares.get(k, 0.0) for k in range(max(shares) + 1)) if shares else None


def _distribution(name: str, model: RankedModel) -> str:
    """A coefficient is made random by its own name, or by that of its term or factor."""
    keys = [key for key in model.random if name == key or name.startswith((f"{key}[", f"{key}="))]
    return model.random[max(keys, key=len)]


def _normal_correlation(correlation: float, *tastes: Taste) -> float:
    """Undo what exponentials do to a correlation. Not finite where there is no solution."""
    lognormal = [taste for taste in tastes if taste.sign]
    covariance = correlation * np.prod([taste.sd / taste.mean for taste in lognormal])
    if len(lognormal) == 2:
        covariance = np.log1p(covariance) if covariance > -1 else -np.inf
    return float(covariance / np.prod([taste.location_and_spread[1] for taste in lognormal]))

"""Covariates for ranked and ordered DGPs, each a transformed standard normal variate."""

from dataclasses import dataclass
from typing import Any, get_args

import numpy as np
from scipy.special import ndtr, ndtri

from rankstudy.data import Floats, Ints
from rankstudy.distributions import DISTRIBUTIONS
from rankstudy.settings.correlations import matrix_of, pairs_of, square_root
from rankstudy.settings.covariates import Covariate, Level
from rankstudy.settings.dgp import BuiltInDGP


@dataclass(frozen=True)
class Rows:
    """Which person, task and alternative each row of a data set belongs to."""

    person: Ints
    task: Ints
    alternative: Ints

    def normal(self, level: Level, rng: np.random.Generator) -> Floats:
        """Per row, a variate that is drawn anew for each person, task or row."""
        if level == "alternative":
            return rng.standard_normal(len(self.alternative))
        owner = self.person if level == "person" else self.task
        return rng.standard_normal(owner[-1] + 1)[owner]


def draw_covariates(
    dgp: BuiltInDGP, rng: np.random.Generator, rows: Rows | None = None
) -> dict[str, Floats]:
    """The covariates of each row; without `rows`, of each person."""
    if rows is None:
        people = np.arange(dgp.individuals)
        rows = Rows(people, people, np.zeros_like(people))
    levels = {name: covariate.level for name, covariate in dgp.covariates.items()}
    # Coarse levels go first, so that a triangular factor keeps each constant where it should be.
    names = sorted(levels, key=lambda name: (get_args(Level).index(levels[name]), name))
    variates = [rows.normal(levels[name], rng) for name in names]
    if pairs := pairs_of(dgp.covariate_correlations):
        variates = correlate(variates, matrix_of(pairs, names))
    normal = dict(zip(names, variates, strict=True))
    return {
        name: _transform(covariate, normal[name], rows.alternative)
        for name, covariate in dgp.covariates.items()
    }


def correlate(variates: list[Floats], matrix: Floats) -> list[Floats]:
    """Mix independent normal variates."""
    return [
        np.sum([weight * z for weight, z in zip(row, variates, strict=True) if weight], axis=0)
        for row in square_root(matrix)
    ]


def _transform(covariate: Covariate, z: Floats, alternative: Ints) -> Floats:
    given: dict[str, Any] = {
        key: np.take(value, alternative) if isinstance(value, tuple) else value
        for key, value in covariate.parameters.items()
    }
    match covariate.distribution:
        case "normal":
            return given["mean"] + given["sd"] * z
        case "lognormal":
            lognormal = DISTRIBUTIONS["lognormal"]
            location, spread = lognormal.location_and_spread(given["mean"], given["sd"])
            return lognormal.coefficient(location + spread * z)
        case "bernoulli":
            return (z > -ndtri(given["p"])).astype(np.float64)
        case "uniform":
            return given["low"] + (given["high"] - given["low"]) * ndtr(z)

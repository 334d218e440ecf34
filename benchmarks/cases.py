"""Fresh data for every timing, and our fits to it."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from pydantic import TypeAdapter

from benchmarks.harness import Timed, median_seconds, shipped, timed
from rankstudy.data import Dataset, Outcomes, People, Rankings
from rankstudy.estimation.fitter import Fitter
from rankstudy.models.ranked.draws import forget_draws
from rankstudy.settings.any_model import AnyModel
from rankstudy.settings.model import Term
from rankstudy.settings.ranked_dgp import RankedDGP
from rankstudy.simulation.ranked import simulate

DESIGNS = ("taste", "ability")
RNG = np.random.default_rng()  # unseeded, so that nothing can be tuned to the data
MODELS: TypeAdapter[Any] = TypeAdapter(AnyModel)


def thesis_data(design: str) -> Rankings:
    return simulate(RankedDGP(**shipped(design)["dgp"]), RNG)


def attributes(count: int) -> list[str]:
    return [f"w{i}" for i in range(1, count + 1)]


def survey_dgp(people: int, alternatives: int, random: int = 0, **more: Any) -> dict[str, Any]:
    """Intercepts, one trait of the person, and at least two attributes of the alternatives."""
    names = attributes(max(random, 2))
    return {
        "individuals": people,
        "alternatives": alternatives,
        "covariates": {"x": {"distribution": "normal"}}
        | {name: {"distribution": "normal", "per": "alternative"} for name in names},
        "coefficients": {
            "intercept": np.linspace(-0.5, 0.5, alternatives - 1).tolist(),
            "x": np.linspace(0.4, -0.4, alternatives - 1).tolist(),
        }
        | {
            name: {"mean": 0.6 * (-1) ** i, "sd": 0.7 * (i < random)}
            for i, name in enumerate(names)
        },
        **more,
    }


def survey_data(people: int, alternatives: int, random: int = 0, **more: Any) -> Rankings:
    return simulate(RankedDGP(**survey_dgp(people, alternatives, random, **more)), RNG)


def best_and_worst(data: Rankings) -> Rankings:
    middle = (data.rank > 1) & (data.rank < data.largest_task)
    return replace(data, rank=np.where(middle, 2, data.rank))


def outcome_data(people: int, covariates: int, levels: int) -> Outcomes:
    """An ordered logit. Half of the covariates are indicators, as in crash data."""
    x = RNG.normal(size=(covariates, people))
    x[1::2] = x[1::2] > 0.5
    latent = RNG.normal(0, 1 / np.sqrt(covariates), covariates) @ x + RNG.logistic(size=people)
    level = np.searchsorted(np.quantile(latent, np.arange(1, levels) / levels), latent)
    names = tuple(map(str, range(levels)))
    columns = {f"x{i}": values for i, values in enumerate(x)}
    return Outcomes(names, People.numbered(people), level, columns)


def mixed(random: list[str], halton: int | None = None, model: str = "mixed_rol") -> dict[str, Any]:
    draws = {"draws": {"halton": halton}} if halton else {}
    return {"model": model, "random": dict.fromkeys(random, "normal"), **draws}


def term_names(data: Dataset) -> list[str]:
    return ["intercept", *data.covariates]


def ours(data: Dataset, model: dict[str, Any]) -> Timed:
    """From arrays to estimates and standard errors, with any simpler fit that it starts from."""
    terms, settings = (
        tuple(Term(name=name) for name in term_names(data)),
        MODELS.validate_python(model),
    )
    data = replace(data)  # forgets whatever an earlier fit derived from the arrays

    def fit() -> float:
        result = Fitter(data, terms).fit(settings)
        assert result.status != "not_converged", result.message
        return result.loglik

    return timed(fit)


def first_fit(data: Dataset, model: dict[str, Any]) -> Timed:
    forget_draws()
    return ours(data, model)


def median_fit_seconds(draw: Callable[[], Dataset], model: dict[str, Any]) -> float:
    return median_seconds(first_fit(draw(), model) for _ in range(3))


def warm_up() -> None:
    for model in ({"model": "hausman_ruud"}, mixed(["w1"], 20), mixed(["w1", "w2"])):
        ours(survey_data(200, 3, 2), model)
    for name in ("ordered_logit", "generalized_ordered_logit", "unimodal_logit", "mnl"):
        ours(outcome_data(200, 2, 3), {"model": name})

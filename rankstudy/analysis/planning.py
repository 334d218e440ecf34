"""A study config for planning the next survey, whose truth is a fitted model."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from rankstudy.analysis.estimates import Fits
from rankstudy.data import Rankings
from rankstudy.estimation.result import Fit
from rankstudy.models.terms import expand_factors
from rankstudy.settings.analysis import Analysis
from rankstudy.settings.folder_name import MAX_LENGTH
from rankstudy.settings.model import Term
from rankstudy.settings.parameter_names import sd_name, term_of
from rankstudy.settings.pool import NOT_COVARIATES
from rankstudy.settings.population import Population, Taste
from rankstudy.settings.ranked_design import SurveyDesign
from rankstudy.settings.ranked_models import RankedModel

NAME_ENDING = "-plan"
COVARIATES_FILE = "plan-covariates.csv"
WEIGHT = "(weight)"
POOL_ROWS = 50_000
REPLICATIONS = 200
# The grid of sample sizes is built around the survey's own, kept within these.
MIN_PEOPLE, MAX_PEOPLE = 200, 2_000
# A correlation matrix on its bound could be pushed over it by rounding.
INSIDE_THE_BOUND = 0.9999


@dataclass(frozen=True, eq=False)
class Plan:
    truth: str  # a model's label
    config: dict[str, Any]
    covariates: pd.DataFrame  # what the config expects in COVARIATES_FILE


@dataclass(frozen=True)
class NoPlan:
    reason: str


def candidates(settings: Analysis) -> dict[str, RankedModel]:
    """The models that a study can draw data from."""
    return {
        label: model
        for label, model in settings.models.items()
        if isinstance(model, RankedModel)
        and model.redraw == "person"
        and label == (settings.plan or label)
    }


def plan(settings: Analysis, fits: Fits, data: Rankings) -> Plan | NoPlan | None:
    """From the best candidate by BIC among the deepest."""
    usable = {label: own for label, own in candidates(settings).items() if fits[label].solution}
    if not usable:
        return None
    label = min(usable, key=lambda own: (-(fits[own].depth or 0), fits[own].bic))
    fit, model = fits[label], usable[label]
    terms = expand_factors(model.terms or settings.terms, data)
    population = Population.from_estimates(fit.names, fit.estimates, model)
    if reason := _beyond_a_study(population, terms):
        return NoPlan(f"'{label}' cannot be the truth of a study: {reason}")
    covariates = _pool(data, terms, settings.seed)
    resample = {"path": COVARIATES_FILE} | ({"weight": WEIGHT} if WEIGHT in covariates else {})
    dgp = {"individuals": "$people", "depth": "$ranks", "resample": resample}
    config = {
        "name": settings.name[: MAX_LENGTH - len(NAME_ENDING)] + NAME_ENDING,
        "seed": settings.seed,
        "replications": REPLICATIONS,
        "grid": {"people": _sample_sizes(fit.sample_size), "ranks": _depths(fit.depth or 1)},
        "dgp": dgp | _literal(_truth(population, terms, data)),
        "models": {label: _literal(_model(model, fit, population))},
        "ratios": [
            ratio.model_dump(exclude_defaults=True)
            for ratio in settings.ratios
            if {ratio.numerator, ratio.denominator} <= set(fit.names)
        ],
    }
    return Plan(label, {key: value for key, value in config.items() if value != []}, covariates)


def _beyond_a_study(population: Population, terms: Sequence[Term]) -> str | None:
    if taken := [term.name for term in terms if term.name in NOT_COVARIATES]:
        return f"simulated data have a column '{taken[0]}' of their own, so no term may be named so"
    by_term: dict[str, list[Taste]] = {}
    for name, taste in population.tastes.items():
        by_term.setdefault(term_of(name), []).append(taste)
    for term, tastes in by_term.items():
        if len(_distributions(tastes)) > 1:
            return f"the coefficients of '{term}' have different distributions"
    return "the scale of a rank is negative" if min(population.scales) < 0 else None


def _distributions(tastes: Sequence[Taste]) -> set[str]:
    """In a DGP, a lognormal coefficient takes the sign of its mean."""
    return {"lognormal" if taste.sign else taste.distribution for taste in tastes if taste.sd}


def _truth(population: Population, terms: Sequence[Term], data: Rankings) -> dict[str, Any]:
    base = data.alternatives[data.base]
    alternatives = (*(name for name in data.alternatives if name != base), base)
    varies = {term.name: term.name in population.tastes for term in terms}
    design = SurveyDesign(alternatives, varies, data.largest_task, data.depth)
    coefficients = {
        term.name: _coefficient(
            term, [population.tastes[name] for name in design.coefficients(term)], varies[term.name]
        )
        for term in terms
    }
    truth: dict[str, Any] = {"alternatives": list(alternatives), "coefficients": coefficients}
    for (first, second), value in population.correlations.items():
        row = truth.setdefault("coefficient_correlations", {}).setdefault(first, {})
        row[second] = _rounded(value * INSIDE_THE_BOUND)
    if population.ability:
        shares: list[Any] = [round(share, 6) for share in population.ability]
        shares[int(np.argmax(shares))] = "rest"
        truth["ability"] = shares + [0] * (len(alternatives) - len(shares))
    if len(population.scales) > 1:
        truth["scales"] = [_rounded(scale) for scale in population.scales]
    return truth


def _coefficient(term: Term, tastes: Sequence[Taste], single: bool) -> Any:
    def numbers(values: list[float]) -> Any:
        return _rounded(values[0]) if single else [_rounded(value) for value in values]

    entry = {"mean": numbers([taste.mean for taste in tastes])}
    if kinds := _distributions(tastes):
        entry |= {"sd": numbers([taste.sd for taste in tastes]), "distribution": kinds.pop()}
    if term.alternatives:
        entry["alternatives"] = list(term.alternatives)
    return entry if len(entry) > 1 else entry["mean"]


def _model(model: RankedModel, fit: Fit, population: Population) -> dict[str, Any]:
    """The fitted model, for the study's data: all ranks asked for, and independent people."""
    kept = {"model", "classes", "correlated", "draws"}
    settings = model.model_dump(mode="json", include=kept, exclude_defaults=True)
    if model.is_mixed:
        settings["random"] = {
            name: taste.distribution
            for name, taste in population.tastes.items()
            if sd_name(name) in fit.names
        }
    return settings


def _pool(data: Rankings, terms: Sequence[Term], seed: int) -> pd.DataFrame:
    """People's choice sets and covariates, without their ids or answers."""
    count = len(data.people)
    if len(data.rank) > POOL_ROWS:
        size = max(count * POOL_ROWS // len(data.rank), 1)
        data = data.take(np.sort(np.random.default_rng(seed).choice(count, size, replace=False)))
    frame = data.to_frame()
    used = {"task", "alt", *(term.name for term in terms)}
    pool = frame[[column for column in frame if column in used]].copy()
    pool.insert(0, "id", data.person_of_row + 1)
    if np.ptp(data.people.weights) > 0:
        pool[WEIGHT] = data.row_weights
    return pool


def _sample_sizes(people: int) -> list[int]:
    centre = round(min(max(people, MIN_PEOPLE), MAX_PEOPLE), -2)
    return [centre // 2, centre, 2 * centre, 4 * centre]


def _depths(deepest: int) -> list[int]:
    """No deeper than the fit, which says nothing of how well people give further ranks."""
    return sorted({min(depth, deepest) for depth in (1, 2, 3, (deepest + 1) // 2, deepest)})


def _rounded(value: float) -> float:
    return float(f"{value:.6g}")


def _literal(value: Any) -> Any:
    """With users' labels kept from being read as grid variables."""
    if isinstance(value, dict):
        return {key: _literal(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_literal(item) for item in value]
    return f"${value}" if isinstance(value, str) and value.startswith("$") else value

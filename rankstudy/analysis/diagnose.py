"""The `diagnose` workflow: do people differ in ranking ability, in taste, both or neither?"""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from math import isfinite, sqrt
from typing import Any

import pandas as pd

from rankstudy.analysis import bootstrap, depths, verdict, yardsticks
from rankstudy.analysis.bootstrap import Experiment, Samples
from rankstudy.analysis.estimates import Fits, coefficient_table, model_table
from rankstudy.analysis.survey import Survey, read_survey
from rankstudy.analysis.verdict import Kind, RatioTest, Verdict
from rankstudy.config.document import Document
from rankstudy.data import Rankings
from rankstudy.distributions import DISTRIBUTIONS
from rankstudy.errors import InputError
from rankstudy.estimation.fitter import Fitter
from rankstudy.estimation.result import Fit
from rankstudy.models.kernel_cache import announce
from rankstudy.models.ranked.design import Design
from rankstudy.readers.load import DataFile
from rankstudy.readers.reading import Account
from rankstudy.settings.analysis import Analysis
from rankstudy.settings.model import Term
from rankstudy.settings.population import Population
from rankstudy.settings.ranked_dgp import MAX_ROWS
from rankstudy.settings.ranked_models import RankedModel
from rankstudy.study.workers import Workers
from rankstudy.wording import say

ROL, LCROL, MIXED_ROL, MIXED_LCROL = "ROL", "LCROL", "Mixed ROL", "Mixed LCROL"
IMPLIED_MODEL = {"neither": ROL, "ability": LCROL, "taste": MIXED_ROL, "both": MIXED_LCROL}
MIN_SAMPLES = 19  # below this, no p-value reaches 5%
MAX_SAMPLES = 1_000_000
SAMPLES_PER_POWER_SAMPLE = 4

NO_RANDOM_TERM = (
    "No term varies across alternatives, so differences in taste were not tested, and they could "
    "pass for differences in ability. To test for tastes for the alternatives themselves, add a "
    "model with `random: {intercept: normal}` to the config. That is far slower, since every "
    "bootstrap sample refits mixed models: try `--samples 39` first."
)

Models = Mapping[str, RankedModel]
Pairs = Mapping[Kind, tuple[str, str]]  # the null and the larger model of each test


@dataclass(frozen=True, eq=False)
class Diagnosis:
    name: str
    config: Mapping[str, Any]
    account: Account
    verdict: Verdict | None  # None if a test could not be run
    explanation: str
    cautions: tuple[str, ...]
    tests: tuple[RatioTest, ...]
    random: Mapping[str, str]  # the distribution of each random term
    fits: Fits
    coefficients: pd.DataFrame
    models: pd.DataFrame
    by_depth: pd.DataFrame  # the ROL's coefficients, with a column `depth`
    contrasts: pd.DataFrame
    agreeing_ranks: int | None
    scales: pd.DataFrame  # the Hausman–Ruud scale of each rank after the first

    @property
    def tested(self) -> tuple[Kind, ...]:
        """The verdict says nothing about any other kind."""
        return tuple(test.kind for test in self.tests)

    @property
    def headline(self) -> str:
        return verdict.headline(self.verdict, self.tested)

    @property
    def test_table(self) -> pd.DataFrame:
        return pd.DataFrame(map(asdict, self.tests))


def diagnose(
    settings: Analysis, document: Document, data: DataFile | None, samples: int, workers: Workers
) -> Diagnosis:
    if not MIN_SAMPLES <= samples <= MAX_SAMPLES:
        raise InputError(
            f"cannot test with {samples:,} bootstrap samples. "
            f"Ask for {MIN_SAMPLES} to {MAX_SAMPLES:,}."
        )
    if settings.data.outcome:
        message = "`diagnose` is for rankings. Use `fit` for an ordered outcome"
        raise document.error(message, "data", "outcome")
    survey = read_survey(settings.model_copy(update={"holdout": None}), document, data)
    rankings = _rankings(survey)
    announce()
    fitter = Fitter(rankings, _terms(survey), settings.seed)
    with survey.document.blaming("terms"):
        models = _models(survey, rankings)
        fits: dict[str, Fit] = {}
        for label, model in models.items():
            say(f"Fitting the {label} ({len(fits) + 1} of {len(models)}).")
            fits[label] = fitter.fit(model)

    pairs = _pairs(models)
    obstacle = _obstacle(fitter, models, pairs)
    tests = [] if obstacle else _tests(fitter, rankings, models, pairs, samples, workers)
    say("Fitting the ROL at each depth, and the Hausman-Ruud model.")
    by_depth = depths.fits_by_depth(fitter, rankings.depth)
    contrasts = depths.contrast_table(by_depth)
    scaled = coefficient_table({"Hausman–Ruud": fitter.fit(RankedModel(model="hausman_ruud"))})
    return Diagnosis(
        name=settings.name,
        config=survey.config,
        account=survey.reading.account,
        verdict=None if obstacle else verdict.verdict_of(tests),
        explanation=obstacle or verdict.in_words(tests),
        cautions=_cautions(tests, fits, rankings) if tests else (),
        tests=tuple(tests),
        random=models[MIXED_ROL].random if MIXED_ROL in models else {},
        fits=fits,
        coefficients=coefficient_table(fits),
        models=model_table(fits, rankings),
        by_depth=coefficient_table(by_depth).rename(columns={"model": "depth"}),
        contrasts=contrasts,
        agreeing_ranks=depths.agreeing_ranks(contrasts),
        scales=scaled[~scaled["parameter"].isin(fits[ROL].names)].dropna(subset="estimate"),
    )


def _rankings(survey: Survey) -> Rankings:
    data = survey.reading.data
    assert isinstance(data, Rankings)
    if data.row_weights.sum() > MAX_ROWS:
        raise survey.document.error(
            f"with every copy of a person, a bootstrap sample would have over {MAX_ROWS:,} rows. "
            "Diagnose a random part of the people, or give survey weights as `sampling_weight`",
            "data",
        )
    return data


def _mixed_models(survey: Survey) -> list[RankedModel]:
    return [m for m in survey.settings.models.values() if isinstance(m, RankedModel) and m.random]


def _terms(survey: Survey) -> tuple[Term, ...]:
    """The config's, and any more that its mixed models list."""
    own = [term for model in _mixed_models(survey) for term in model.terms or ()]
    terms: dict[str, Term] = {}
    for term in (*survey.settings.terms, *own):
        terms.setdefault(term.name, term)
    return tuple(terms.values())


def _models(survey: Survey, data: Rankings) -> Models:
    """The ROL with neither kind of heterogeneity, with each, and with both."""
    models = {ROL: RankedModel(model="rol"), LCROL: RankedModel(model="lcrol")}
    named = _mixed_models(survey)
    # The first model to name a term decides its distribution.
    random = {term: kind for model in reversed(named) for term, kind in model.random.items()}
    if not random:
        design = Design.build(data, _terms(survey))
        varying = [name for name in design.covariates if name in design.names]
        random = dict.fromkeys(varying, "normal")
    if not random:
        return models
    gaussian = all(DISTRIBUTIONS[kind].gaussian for kind in random.values())
    correlated = gaussian and any(model.correlated for model in named)
    return models | {
        MIXED_ROL: RankedModel(model="mixed_rol", random=random, correlated=correlated),
        MIXED_LCROL: RankedModel(model="mixed_lcrol", random=random, correlated=correlated),
    }


def _pairs(models: Models) -> Pairs:
    if MIXED_ROL not in models:
        return {"ability": (ROL, LCROL)}
    return {"ability": (MIXED_ROL, MIXED_LCROL), "taste": (LCROL, MIXED_LCROL)}


def _obstacle(fitter: Fitter, models: Models, pairs: Pairs) -> str | None:
    """Why there can be no verdict. Samples are drawn from the nulls, which must have estimates."""
    needed = [ROL, *(null for null, _ in pairs.values())]
    for null, larger in pairs.values():
        if not isfinite(bootstrap.statistic(fitter, models[null], models[larger]).value):
            needed.append(larger)
    for label in needed:
        if not (fit := fitter.fit(models[label])).status.succeeded:
            return f"The tests cannot be run, because the {label} has no estimates: {fit.message}"
    return None


def _tests(
    fitter: Fitter, data: Rankings, models: Models, pairs: Pairs, samples: int, workers: Workers
) -> list[RatioTest]:
    experiments = [
        _under_the_null(kind, fitter, data, models[null], models[larger])
        for kind, (null, larger) in pairs.items()
    ]
    for kind, (null, larger) in pairs.items():
        say(f"Testing {kind}: refitting the {null} and the {larger} to {samples:,} samples.")
    if MIXED_ROL in models and samples > MIN_SAMPLES:
        say("Mixed models can take many minutes. Fewer --samples give a quicker, rougher answer.")
    nulls = bootstrap.run(experiments, samples, "bootstrap samples", workers)
    tests = [
        _test(kind, pair, bootstrap.statistic(fitter, own.null, own.larger).value, null)
        for (kind, pair), own, null in zip(pairs.items(), experiments, nulls, strict=True)
    ]
    # Where a test finds nothing, see what it could have found.
    silent = [index for index, test in enumerate(tests) if not test.rejects]
    departures = [yardsticks.departure(tests[i].kind, experiments[i]) for i in silent]
    each = max(samples // SAMPLES_PER_POWER_SAMPLE, MIN_SAMPLES)
    for index in silent:
        say(f"Estimating the power of the {tests[index].kind} test from {each:,} samples.")
    drawn = bootstrap.run([own for own, _ in departures], each, "power samples", workers)
    for index, (_, words), alternative in zip(silent, departures, drawn, strict=True):
        power = nulls[index].power(alternative)
        mcse = sqrt(power * (1 - power) / max(len(alternative.values), 1))
        tests[index] = replace(tests[index], power=power, power_mcse=mcse, power_against=words)
    return tests


def _under_the_null(
    kind: Kind, fitter: Fitter, data: Rankings, null: RankedModel, larger: RankedModel
) -> Experiment:
    fit = fitter.fit(null)
    population = Population.from_estimates(fit.names, fit.estimates, null, fitter.terms)
    return Experiment(kind, data, fitter.terms, population, null, larger, fitter.seed)


def _test(kind: Kind, pair: tuple[str, str], observed: float, null: Samples) -> RatioTest:
    return RatioTest(
        kind,
        *pair,
        statistic=observed,
        p_value=null.p_value(observed),
        p_value_mcse=null.p_value_mcse(observed),
        p_value_range=null.p_value_range(observed),
        samples=len(null.values) + null.failed,
        failed=null.failed,
        unidentified=null.unidentified,
    )


def _cautions(tests: list[RatioTest], fits: Fits, data: Rankings) -> tuple[str, ...]:
    cautions = [] if MIXED_ROL in fits else [NO_RANDOM_TERM]
    implied = IMPLIED_MODEL[verdict.verdict_of(tests)]
    best = min((label for label in fits if fits[label].solution), key=lambda own: fits[own].bic)
    if best != implied:
        why = (
            "There seems to be heterogeneity, but these data cannot tell which kind."
            if implied == ROL and len(tests) == 2
            else "The evidence is not clear-cut."
        )
        cautions.append(f"The tests point to the {implied}, and BIC to the {best}. {why}")
    cautions += [caution for test in tests for caution in verdict.cautions_about(test)]
    return (*cautions, *verdict.assumptions_about(data.people))

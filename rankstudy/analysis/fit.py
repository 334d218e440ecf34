"""The `fit` workflow: every model of an analysis on one data set."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd

from rankstudy.analysis import estimates, holdout, planning, predictions
from rankstudy.analysis.estimates import Fits
from rankstudy.analysis.planning import Plan
from rankstudy.analysis.survey import DataFile, Survey, read_survey
from rankstudy.config.analysis import load_analysis
from rankstudy.config.document import Document, Source
from rankstudy.data import Dataset, Outcomes, Rankings
from rankstudy.estimation.fitter import Fitter
from rankstudy.estimation.result import Fit
from rankstudy.models.kernel_cache import announce
from rankstudy.readers.reading import Account
from rankstudy.settings.analysis import Analysis
from rankstudy.settings.base import SettingError, suggest
from rankstudy.study.fitting import fit_any


@dataclass(frozen=True, eq=False)
class Analysed:
    """Tables that do not apply to these data or this config are empty."""

    name: str
    config: Mapping[str, Any]
    account: Account
    fits: Fits
    notes: tuple[str, ...]
    counts: pd.DataFrame  # of everyone who was read
    coefficients: pd.DataFrame
    models: pd.DataFrame
    ratios: pd.DataFrame
    fitted_counts: pd.DataFrame  # what each model expects of everyone who was read
    posteriors: pd.DataFrame

    held_out: str = ""  # who, in words
    holdout: pd.DataFrame = field(default_factory=pd.DataFrame)
    confusion: pd.DataFrame = field(default_factory=pd.DataFrame)

    new_account: Account | None = None
    predicted_counts: pd.DataFrame = field(default_factory=pd.DataFrame)
    predictions: pd.DataFrame = field(default_factory=pd.DataFrame)

    baseline: Fit | None = None  # constants only
    effects: pd.DataFrame = field(default_factory=pd.DataFrame)
    brant: pd.DataFrame = field(default_factory=pd.DataFrame)

    plan: Plan | None = None


def analyse(config: Source, data: DataFile | None = None, new: DataFile | None = None) -> Analysed:
    """`data` stands in for the config's `data.path`, and `new` for its `predict`."""
    settings, document = load_analysis(config)
    _check(settings, document)
    survey = read_survey(settings, document, data)
    if new is None and settings.predict:
        new = document.folder / settings.predict
    to_predict = None if new is None else survey.read_new(new)
    parts = iter(()) if settings.holdout is None else holdout.divide(survey, settings.holdout)
    single = next(parts) if settings.holdout and not settings.holdout.folds else None
    training = single.training if single else survey.reading.data

    announce()
    fits = _fit_all(survey, training)
    _check_ratios(survey, fits)
    result = _described(survey, fits, training)
    if settings.holdout:
        fitted = [(single, fits)] if single else ((p, _fit_all(survey, p.training)) for p in parts)
        how, measures, confusion = holdout.score(fitted, settings.holdout, settings.seed)
        result = replace(result, held_out=how, holdout=measures, confusion=confusion)
    if to_predict:
        result = replace(
            result,
            new_account=to_predict.account,
            predicted_counts=predictions.expected_counts(fits, to_predict.data),
            predictions=predictions.by_person(fits, to_predict.data),
        )
    if isinstance(training, Outcomes):
        return _with_ordered_checks(result, training)
    return _with_plan(result, settings, training)


def _check(settings: Analysis, document: Document) -> None:
    if not settings.models:
        example = "ordered_logit" if settings.data.outcome else "rol"
        message = (
            f"there is nothing to fit. Add `models`, such as `{{First: {{model: {example}}}}}`"
        )
        raise document.error(message, "models")
    if settings.plan and (settings.data.outcome or not planning.candidates(settings)):
        message = "a planning study needs a built-in model of rankings, without `redraw: stage`"
        raise document.error(f"{message}. Name another model, or remove `plan`", "plan")


def _fit_all(survey: Survey, data: Dataset) -> Fits:
    settings = survey.settings
    fitter = Fitter(data, settings.terms, settings.seed)
    fits = {}
    for label, model in settings.models.items():
        with survey.blaming("models", label):
            fits[label] = fit_any(fitter, model, survey.document.folder, settings.seed)
    return fits


def _check_ratios(survey: Survey, fits: Fits) -> None:
    if not all(fit.names for fit in fits.values()):
        return  # a user's estimator failed, and may have had the names
    known = dict.fromkeys(name for fit in fits.values() for name in fit.names)
    for index, ratio in enumerate(survey.settings.ratios):
        for key, name in (("numerator", ratio.numerator), ("denominator", ratio.denominator)):
            if name not in known:
                message = f"no model has a parameter '{name}'. {suggest(name, known)}"
                raise survey.document.error(message, "ratios", index, key)


def _described(survey: Survey, fits: Fits, training: Dataset) -> Analysed:
    everyone = survey.reading.data
    return Analysed(
        name=survey.settings.name,
        config=survey.config,
        account=survey.reading.account,
        fits=fits,
        notes=tuple(
            f"{label}: {note}"
            for label, (likelihood, theta, _) in estimates.solutions(fits).items()
            for note in likelihood.notes(theta)
        ),
        counts=predictions.observed_counts(everyone),
        coefficients=estimates.coefficient_table(fits),
        models=estimates.model_table(fits, training),
        ratios=estimates.ratio_table(fits, survey.settings.ratios),
        fitted_counts=predictions.expected_counts(fits, everyone),
        posteriors=predictions.posteriors(fits, everyone),
    )


def _with_ordered_checks(result: Analysed, data: Outcomes) -> Analysed:
    from rankstudy.analysis import ordered

    brant, notes = ordered.brant_table(result.fits)
    not_unimodal = result.models["model"].map(ordered.shares_not_unimodal(result.fits))
    return replace(
        result,
        notes=(*result.notes, *notes),
        models=result.models.assign(not_unimodal=not_unimodal),
        baseline=estimates.constants_only(data),
        effects=ordered.effect_table(result.fits, data),
        brant=brant,
    )


def _with_plan(result: Analysed, settings: Analysis, data: Rankings) -> Analysed:
    try:
        return replace(result, plan=planning.plan(settings, result.fits, data))
    except SettingError as obstacle:
        note = f"There is no planning study: {obstacle}. Name another model under `plan`."
        return replace(result, notes=(*result.notes, note))

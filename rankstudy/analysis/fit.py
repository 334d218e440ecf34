"""The `fit` workflow: every model of an analysis on one data set."""

from rankstudy.analysis import holdout, planning
from rankstudy.analysis.estimates import Fits
from rankstudy.analysis.result import Analysed
from rankstudy.analysis.survey import Survey, read_survey
from rankstudy.config.document import Document
from rankstudy.data import Dataset
from rankstudy.estimation.fitter import Fitter
from rankstudy.models.kernel_cache import announce
from rankstudy.readers.load import DataFile
from rankstudy.settings.analysis import Analysis
from rankstudy.settings.ratios import check_ratios
from rankstudy.settings.user_code import UserModel
from rankstudy.study.user_methods import fit_once


def analyse(
    settings: Analysis, document: Document, data: DataFile | None, new: DataFile | None = None
) -> Analysed:
    """`data` stands in for the config's `data.path`, and `new` for its `predict`."""
    _check(settings, document)
    survey = read_survey(settings, document, data)
    if new is None and settings.predict:
        new = document.folder / settings.predict
    to_predict = None if new is None else survey.read_new(new)
    parts = holdout.divide(survey, settings.holdout) if settings.holdout else iter(())
    single = next(parts) if settings.holdout and not settings.holdout.folds else None
    training = single.training if single else survey.reading.data

    announce()
    fits = _fit_all(survey, training)
    _check_ratios(survey, fits)
    fitted = [(single, fits)] if single else ((p, _fit_all(survey, p.training)) for p in parts)
    scored = holdout.score(fitted, settings.holdout, settings.seed) if settings.holdout else None
    return Analysed(survey, training, fits, scored, to_predict)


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
        with survey.document.blaming("models", label):
            if isinstance(model, UserModel):
                fits[label] = fit_once(model, data, survey.document.folder, settings.seed)
            else:
                fits[label] = fitter.fit(model)
    return fits


def _check_ratios(survey: Survey, fits: Fits) -> None:
    if not all(fit.names for fit in fits.values()):
        return  # a user's estimator failed, and may have had the names
    known = dict.fromkeys(name for fit in fits.values() for name in fit.names)
    with survey.document.blaming():
        check_ratios(survey.settings.ratios, known)

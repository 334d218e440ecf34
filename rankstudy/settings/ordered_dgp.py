"""The DGP of a study of an ordered outcome."""

from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from rankstudy.data import INTERCEPT
from rankstudy.settings.base import Label, SettingError, suggest
from rankstudy.settings.covariates import Real, Spread
from rankstudy.settings.dgp import MAX_VALUES, BuiltInDGP, CountOrNames
from rankstudy.settings.model import BuiltInModel, Term
from rankstudy.settings.ordered_models import (
    DISPERSION,
    GENERALIZED,
    ORDERED,
    UNIMODAL,
    CountForm,
    OrderedModel,
    check_terms,
    threshold_labels,
)

MAX_LEVELS = 100


class Outcome(CountForm):
    """The true model. A number is a common slope; a list has one per threshold or level."""

    model: Literal["ordered_logit", "generalized_ordered_logit", "unimodal_logit", "mnl"]
    levels: CountOrNames
    """A count, or a list of names, lowest first."""
    coefficients: dict[Label, Real | tuple[Real, ...]] = Field(default_factory=dict)
    """By covariate. In unimodal_logit, `intercept` is that of λ."""
    thresholds: tuple[Real, ...] = ()
    """The rising thresholds of the ordered logits, where all covariates are 0."""
    gaps: dict[Label, tuple[Real, ...]] = Field(default_factory=dict)
    """By covariate, its effect on the logarithm of each gap between thresholds."""
    constants: tuple[Real, ...] = ()
    """In unimodal_logit and mnl, one for each level but the lowest. Default: all 0."""
    dispersion: Annotated[Spread, Field(le=1000)] = 0.0
    """Above 0, unimodal_logit's count is negative binomial, with variance λ + dispersion × λ²."""

    @property
    def names(self) -> tuple[str, ...]:
        assert isinstance(self.levels, tuple)  # validation turns a count into names
        return self.levels

    @property
    def cumulative(self) -> bool:
        return self.model in (ORDERED, GENERALIZED)

    @property
    def labels(self) -> Sequence[str]:
        """What a list of coefficients runs over."""
        return threshold_labels(self.names) if self.cumulative else self.names[1:]

    @model_validator(mode="after")
    def _parts_agree(self) -> Self:
        takers = {
            "thresholds": (ORDERED, GENERALIZED),
            "gaps": (GENERALIZED,),
            "constants": (UNIMODAL, "mnl"),
            "dispersion": (UNIMODAL,),
        }
        self.check_keys(self.model, takers)
        if len(self.names) > MAX_LEVELS:
            raise SettingError(f"use at most {MAX_LEVELS} levels", "levels")
        key = "thresholds" if self.cumulative else "constants"
        if self.cumulative or self.constants:
            _check_length(getattr(self, key), self.labels, key)
        if any(below >= above for below, above in pairwise(self.thresholds)):
            raise SettingError("each threshold must be above the one before", "thresholds")
        for name, value in self.coefficients.items():
            self._check_coefficient(name, value)
        for name, values in self.gaps.items():
            _check_length(values, self.labels[1:], "gaps", name)
        return self

    def _check_coefficient(self, name: str, value: float | tuple[float, ...]) -> None:
        path, listed = ("coefficients", name), isinstance(value, tuple)
        if name == INTERCEPT and (listed or self.model != UNIMODAL):
            key = "thresholds" if self.cumulative else "constants"
            raise SettingError(f"give this model's constants as `{key}`", *path)
        if listed and self.model == ORDERED:
            raise SettingError(f"give one number, or use {GENERALIZED}", *path)
        if listed and name in self.gaps:
            raise SettingError("give one number, or take the covariate out of `gaps`", *path)
        if listed or self.model == "mnl":
            _check_length(value if isinstance(value, tuple) else (), self.labels, *path)


class OrderedDGP(BuiltInDGP):
    outcome: Outcome

    @cached_property
    def terms(self) -> tuple[Term, ...]:
        names = dict.fromkeys([INTERCEPT, *self.outcome.coefficients, *self.outcome.gaps])
        return tuple(Term(name=name) for name in names)

    @property
    def coefficient_names(self) -> tuple[str, ...]:
        names: list[str] = []
        for name, value in self.outcome.coefficients.items():
            listed = isinstance(value, tuple)
            names += [f"{name}[{label}]" for label in self.outcome.labels] if listed else [name]
        return tuple(names)

    def true_values(self, model: object) -> dict[str, float]:
        """Users' own estimators are taken to name their parameters as the DGP does."""
        if isinstance(model, BuiltInModel) and not self._comparable(model):
            return {}
        outcome = self.outcome
        values = {DISPERSION: outcome.dispersion} | _true_constants(outcome, model)
        for name in self.covariates:
            values |= _true_slopes(outcome, name)
        return values

    def _comparable(self, model: BuiltInModel) -> bool:
        """Whether the model's parameters mean what the DGP's do."""
        levels = self.outcome.names
        for term in (*(model.terms or ()), *getattr(model, "specific", ())):
            listed = set(term.alternatives or ())
            if levels[0] in listed and len(listed) < len(levels):
                return False  # its slopes have another base
        if isinstance(model, OrderedModel):
            return (model.model, model.count_form) == (self.outcome.model, self.outcome.count_form)
        return self.outcome.model == "mnl"

    def check_model(self, model: object) -> None:
        if not isinstance(model, BuiltInModel):
            return
        check_terms(model, model.terms or (), self.outcome.names)
        for key in ("terms", "specific", "gaps"):
            for index, term in enumerate(getattr(model, key, None) or ()):
                if (name := getattr(term, "name", term)) != INTERCEPT:
                    self._check_covariate(name, key, index)

    def check_size(self, people: int, key: str) -> None:
        if people * (len(self.covariates) + len(self.outcome.names)) > MAX_VALUES:
            raise SettingError(
                f"people × (covariates + levels) may be at most {MAX_VALUES:,}. Use fewer", key
            )

    def _check_per_person(self) -> None:
        for name, covariate in self.covariates.items():
            if covariate.level != "person":
                message = "this DGP has one row per person. Give single numbers, and no `per`"
                raise SettingError(message, "covariates", name)

    def _check_covariate(self, name: str, *path: str | int) -> None:
        if name not in self.covariates:
            hint = suggest(name, self.covariates)
            raise SettingError(f"there is no covariate '{name}'. {hint}", *path)

    @model_validator(mode="after")
    def _parts_agree(self) -> Self:
        self._check_per_person()
        self.check_size(self.individuals, "individuals")
        for key in ("coefficients", "gaps"):
            for name in getattr(self.outcome, key):
                if (key, name) != ("coefficients", INTERCEPT):
                    self._check_covariate(name, "outcome", key, name)
        return self

    def _essence(self) -> dict[str, Any]:
        essence = super()._essence()
        essence["outcome"]["levels"] = self.outcome.names
        return essence


def _check_length(values: Sequence[float], labels: Sequence[str], *path: str) -> None:
    if len(values) != len(labels):
        listed = ", ".join(labels) if len(labels) < 5 else f"{labels[0]} to {labels[-1]}"
        raise SettingError(f"give a list of {len(labels)} values, for {listed}", *path)


def _by_label(name: str, labels: Sequence[str], values: Sequence[float]) -> dict[str, float]:
    return {f"{name}[{label}]": value for label, value in zip(labels, values, strict=True)}


def _true_constants(outcome: Outcome, model: object) -> dict[str, float]:
    if not outcome.cumulative:
        constants = outcome.constants or [0.0] * len(outcome.labels)
        intercept = outcome.coefficients.get(INTERCEPT, 0.0)
        assert not isinstance(intercept, tuple)
        return {INTERCEPT: intercept} | _by_label(INTERCEPT, outcome.labels, constants)
    shift = outcome.thresholds[0] if isinstance(model, OrderedModel) and model.has_intercept else 0
    # Rounded, so that 0.3 - 0.1 is reported as 0.2.
    thresholds = [round(threshold - shift, 14) for threshold in outcome.thresholds]
    return {INTERCEPT: 0.0 - shift} | _by_label("threshold", outcome.labels, thresholds)


def _true_slopes(outcome: Outcome, name: str) -> dict[str, float]:
    """A covariate's parameters, in each form of the family that can express its true effect."""
    labels, slope = outcome.labels, outcome.coefficients.get(name, 0.0)
    slopes = slope if isinstance(slope, tuple) else (slope,) * len(labels)
    if not outcome.cumulative:
        if not any(slopes):
            return {name: 0.0} | _by_label(name, labels, slopes)
        return _by_label(name, labels, slope) if isinstance(slope, tuple) else {name: slope}
    gaps = outcome.gaps.get(name, (0.0,) * (len(labels) - 1))
    values = {} if any(gaps) else _by_label(name, labels, slopes)
    if len(set(slopes)) == 1:
        values |= {name: slopes[0]} | _by_label(f"gap({name})", labels[1:], gaps)
    return values

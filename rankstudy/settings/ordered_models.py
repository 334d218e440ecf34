"""Settings of the models for ordered outcomes."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from rankstudy.data import INTERCEPT
from rankstudy.settings.base import Label, Number, SettingError, Settings, Whole, suggest
from rankstudy.settings.model import BuiltInModel, Term

ORDERED, GENERALIZED, UNIMODAL = "ordered_logit", "generalized_ordered_logit", "unimodal_logit"
DISPERSION = "dispersion"


def threshold_labels(levels: Sequence[str]) -> list[str]:
    return [f"{below}|{above}" for below, above in pairwise(levels)]


class CountForm(Settings):
    """How a count distribution enters the unimodal logit's utilities, in a model or a DGP."""

    scale: Annotated[Number, Field(ge=0.01, le=100)] = 1.0
    """The fixed scale μ that multiplies every utility."""
    origin: Annotated[Whole, Field(ge=0, le=1)] = 1
    """The count that the lowest level stands for."""
    first_utility: Literal["count", "zero"] = "count"
    """`zero` fixes the lowest level's utility at 0, as the code of the model's authors does."""
    zero_truncated: bool = False
    """Condition the count on being positive. Needs `first_utility: zero`, or it cancels."""

    @property
    def count_form(self) -> tuple[object, ...]:
        return tuple(getattr(self, key) for key in CountForm.model_fields)

    def check_keys(self, model: str, takers: dict[str, tuple[str, ...]]) -> None:
        """Refuse keys that would have no effect. `takers` has the models that take each key."""
        for key, models in (dict.fromkeys(CountForm.model_fields, (UNIMODAL,)) | takers).items():
            default = type(self).model_fields[key].get_default(call_default_factory=True)
            if model not in models and getattr(self, key) != default:
                raise SettingError(f"`{key}` is for {' and '.join(models)}, not {model}", key)
        if self.zero_truncated and self.first_utility != "zero":
            raise SettingError(
                "zero truncation adds the same amount to every utility and cancels, so this is "
                "the same model as without it. Remove it, or add `first_utility: zero`",
                "zero_truncated",
            )


class OrderedModel(CountForm, BuiltInModel):
    model: Literal["ordered_logit", "generalized_ordered_logit", "unimodal_logit"]
    first_threshold: Literal["free", "zero"] = "free"
    """`zero` fixes the first threshold at 0 and reports an intercept in its place."""
    intercept: bool | None = None
    """An intercept beside the slopes. Default: only where no other constant does its job."""
    gaps: tuple[Label, ...] | None = None
    """Terms that move the gaps between thresholds. Default: all, unless `specific` is given."""
    specific: tuple[Term, ...] = ()
    """Terms with a slope for each threshold or level, in place of a common one."""
    constants: Literal["free", "none", "constrained"] = "free"
    """The unimodal logit's constants. `constrained` guarantees unimodal probabilities."""
    counts: Literal["poisson", "negative_binomial"] = "poisson"
    """The unimodal logit's count distribution."""

    @property
    def has_intercept(self) -> bool:
        if self.intercept is not None:
            return self.intercept
        return self.first_threshold == "zero" or self.constants == "none"

    @property
    def further_terms(self) -> tuple[str, ...]:
        """Terms that the model needs from the data, whether or not `terms` lists them."""
        return (*(self.gaps or ()), *(term.name for term in self.specific))

    @model_validator(mode="after")
    def _keys_suit_the_model(self) -> Self:
        takers = {
            "first_threshold": (ORDERED, GENERALIZED),
            "gaps": (GENERALIZED,),
            "specific": (GENERALIZED, UNIMODAL),
            "constants": (UNIMODAL,),
            "counts": (UNIMODAL,),
        }
        self.check_keys(self.model, takers)
        if self.intercept and self.model != UNIMODAL and self.first_threshold == "free":
            raise SettingError(
                "free thresholds leave no room for an intercept. Add `first_threshold: zero`",
                "intercept",
            )
        if self.constants == "constrained" and (self.specific or self.first_utility == "zero"):
            key = "specific" if self.specific else "first_utility"
            raise SettingError(
                f"no constants can guarantee unimodality with `{key}`. Remove one of the two", key
            )
        return self

    @model_validator(mode="after")
    def _each_term_has_one_role(self) -> Self:
        names = self.further_terms
        for key in ("specific", "gaps"):
            listed = (self.gaps or ()) if key == "gaps" else [term.name for term in self.specific]
            for name in listed:
                if name == INTERCEPT:
                    raise SettingError("the constants need no listing. Remove `intercept`", key)
                if names.count(name) > 1:
                    raise SettingError(
                        f"'{name}' is listed twice under `gaps` and `specific`. List it once", key
                    )
        return self


def check_terms(model: BuiltInModel, terms: Sequence[Term], levels: Sequence[str]) -> None:
    """Refuse a model, or limits on its terms, that an outcome with these levels cannot have."""
    family = getattr(model, "model", None)
    if not isinstance(model, OrderedModel) and family != "mnl":
        raise SettingError(
            f"{family} is for rankings. For an ordered outcome, choose {ORDERED}, {GENERALIZED}, "
            f"{UNIMODAL} or mnl",
            "model",
        )
    for key, listed in (("terms", terms), ("specific", getattr(model, "specific", ()))):
        for term in listed:
            may_limit = family == (UNIMODAL if key == "specific" else "mnl")
            if term.alternatives and (term.name == INTERCEPT or not may_limit):
                raise SettingError(
                    f"'{term.name}' cannot be limited to some levels. That is for covariates of "
                    "mnl, and those under `specific` in unimodal_logit",
                    key,
                )
            for level in term.alternatives or ():
                if level not in levels:
                    raise SettingError(
                        f"there is no level '{level}'. {suggest(level, levels)}", key
                    )

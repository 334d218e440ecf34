"""Settings of users' own estimators and DGPs. Nothing here imports their code."""

from typing import Annotated, Any, Self

from pydantic import AfterValidator, Field, JsonValue, model_validator

from rankstudy.settings.base import Label, Number, SettingError, Settings
from rankstudy.settings.dgp import DGP, HeadCount
from rankstudy.settings.model import BuiltInModel, Term

MAX_TIME_LIMIT = 1_000_000


def _names_a_function(reference: str) -> str:
    file, _, function = reference.rpartition(":")
    if not (file.endswith(".py") and function.isidentifier()):
        raise ValueError("name a Python file and a function in it, such as my_file.py:fit")
    return reference


Reference = Annotated[str, AfterValidator(_names_a_function)]


class UserCode(Settings):
    options: dict[Label, JsonValue] = Field(default_factory=dict)
    """Passed to the function as keyword arguments."""
    time_limit: Annotated[Number, Field(gt=0, le=MAX_TIME_LIMIT)] | None = None
    """Seconds per call. A call that takes longer is stopped and recorded as an error."""


class UserModel(UserCode):
    model: Reference
    """`my_file.py:fit`. It takes a DataFrame and returns estimates, or (estimates, errors)."""


class UserDGP(UserCode, DGP):
    function: Reference
    """`my_file.py:simulate`. It takes `rng` and `individuals`, and returns a DataFrame."""
    individuals: HeadCount
    """People in each data set."""
    terms: tuple[Term, ...] = ()
    """The terms of every built-in model that does not list its own."""
    truth: dict[Label, Number] = Field(default_factory=dict)
    """True values by parameter name, such as `{price: -1, "intercept[bus]": 0.5}`."""
    base: Label | None = None
    """The base alternative. Default: the last in natural order."""
    levels: Annotated[tuple[Label, ...], Field(min_length=2)] | None = None
    """For an ordered outcome: the values of the column `outcome`, lowest first."""

    @model_validator(mode="after")
    def _one_kind_of_data(self) -> Self:
        if self.base is not None and self.levels is not None:
            raise SettingError("an ordered outcome has no base. Remove `base` or `levels`", "base")
        return self

    @property
    def coefficient_names(self) -> tuple[str, ...]:
        """The true values that belong to a term: not spreads, shares or thresholds."""
        terms = {term.name for term in self.terms}
        return tuple(name for name in self.truth if not terms or name.split("[")[0] in terms)

    def _essence(self) -> dict[str, Any]:
        """What the function is called with. Moving its file leaves the streams as they are."""
        name = self.function.rpartition(":")[2]
        return {"function": name, "individuals": self.individuals, "options": self.options}

    def true_values(self, model: object) -> dict[str, float]:
        return self.truth

    def check_model(self, model: object) -> None:
        if not isinstance(model, BuiltInModel):
            return
        if not (self.terms or model.terms):
            raise SettingError("this model has no terms. List `terms` here or under `dgp`", "model")

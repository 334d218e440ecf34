"""The parts of a ranked DGP that can be checked on their own."""

from decimal import Decimal
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from rankstudy.distributions import DISTRIBUTIONS
from rankstudy.settings.base import Label, SettingError, Settings
from rankstudy.settings.covariates import Real, Share, Spread
from rankstudy.settings.population import Taste
from rankstudy.settings.ranked_models import DistributionName

_ROUNDING = Decimal("1e-9")


class NegativeRestError(SettingError):
    """The other shares exceed 1. In a grid, that leaves the cell out."""


def _fill_rest(given: tuple[float | str, ...]) -> tuple[float, ...]:
    rest = 1 - sum((Decimal(repr(share)) for share in given if share != "rest"), Decimal())
    if given.count("rest") > 1:
        raise ValueError("only one share can be `rest`. Give the others as numbers")
    if "rest" in given and rest < -_ROUNDING:
        raise NegativeRestError(f"the other shares sum to {1 - rest}, above 1. Lower them")
    if "rest" not in given and abs(rest) > _ROUNDING:
        raise ValueError(
            f"the shares sum to {1 - rest}, not 1. Change them, or write one as `rest`"
        )
    return tuple(float(max(rest, Decimal()) if share == "rest" else share) for share in given)


Ability = Annotated[tuple[Share | Literal["rest"], ...], AfterValidator(_fill_rest)]


class Coefficient(Settings):
    """A term's coefficients. A number or a list alone is short for `{mean: ...}`."""

    mean: Real | tuple[Real, ...]
    """The coefficient's own mean. A list if the term has a coefficient per alternative."""
    sd: Spread | tuple[Spread, ...] | None = None
    """The coefficient's own standard deviation across people. Default: it is fixed."""
    distribution: DistributionName | None = None
    """Default: normal. A lognormal coefficient takes the sign of its mean."""
    alternatives: Annotated[tuple[Label, ...], Field(min_length=1)] | None = None
    """The alternatives whose utility holds the term. Default: all."""

    @model_validator(mode="before")
    @classmethod
    def _from_short_form(cls, value: Any) -> Any:
        return value if isinstance(value, dict) else {"mean": value}

    @classmethod
    def __get_pydantic_json_schema__(cls, core_schema: Any, handler: Any) -> dict[str, Any]:
        number = {"type": "number"}
        return {"anyOf": [number, {"type": "array", "items": number}, handler(core_schema)]}

    @property
    def means(self) -> tuple[float, ...]:
        return self.mean if isinstance(self.mean, tuple) else (self.mean,)

    @property
    def sds(self) -> tuple[float, ...]:
        return self.sd if isinstance(self.sd, tuple) else (self.sd or 0.0,) * len(self.means)

    def tastes(self) -> list[Taste]:
        return [self._taste(mean, sd) for mean, sd in zip(self.means, self.sds, strict=True)]

    def _taste(self, mean: float, sd: float) -> Taste:
        if not sd:
            return Taste(mean)
        if self.distribution == "lognormal" and mean < 0:
            return Taste(mean, sd, "negative_lognormal")
        return Taste(mean, sd, self.distribution or "normal")

    @model_validator(mode="after")
    def _is_a_distribution(self) -> Self:
        if self.distribution and self.sd is None:
            raise SettingError("add `sd`, or remove `distribution` for a fixed coefficient")
        if len(self.sds) != len(self.means):
            raise SettingError("give one sd for all means, or one for each", "sd")
        for taste in self.tastes():
            sign = DISTRIBUTIONS[taste.distribution].sign
            if sign and taste.mean * sign < taste.sd * 1e-12:
                side = "away from" if sign > 0 else "below"
                message = f"this is the {self.distribution} coefficient's own mean, not that of"
                raise SettingError(f"{message} its logarithm. Give a mean {side} 0", "mean")
        return self

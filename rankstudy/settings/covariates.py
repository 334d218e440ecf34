"""How a DGP's covariates are distributed. A list holds one value for each alternative."""

from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from rankstudy.settings.base import Number, SettingError, Settings

MAX_MAGNITUDE = 1e12

Level = Literal["person", "task", "alternative"]
Real = Annotated[Number, Field(ge=-MAX_MAGNITUDE, le=MAX_MAGNITUDE)]
Positive = Annotated[Number, Field(gt=0, le=MAX_MAGNITUDE)]
Spread = Annotated[Number, Field(ge=0, le=MAX_MAGNITUDE)]
Share = Annotated[Number, Field(ge=0, le=1)]


class _Covariate(Settings):
    per: Level | None = None
    """How often it is drawn. Default: per alternative if it has a list, else per person."""

    @property
    def parameters(self) -> dict[str, Any]:
        return {key: value for key, value in self if key not in ("distribution", "per")}

    @property
    def lists(self) -> dict[str, tuple[float, ...]]:
        return {key: value for key, value in self.parameters.items() if isinstance(value, tuple)}

    @property
    def level(self) -> Level:
        return self.per or ("alternative" if self.lists else "person")

    @model_validator(mode="after")
    def _lists_suit_the_level(self) -> Self:
        if self.lists and self.level != "alternative":
            raise SettingError("lists are per alternative. Remove `per`, or give numbers", "per")
        return self


class Normal(_Covariate):
    distribution: Literal["normal"]
    mean: Real | tuple[Real, ...] = 0.0
    sd: Spread | tuple[Spread, ...] = 1.0


class Lognormal(_Covariate):
    """`mean` and `sd` are those of the covariate itself, not of its logarithm."""

    distribution: Literal["lognormal"]
    mean: Positive | tuple[Positive, ...]
    sd: Spread | tuple[Spread, ...]


class Bernoulli(_Covariate):
    distribution: Literal["bernoulli"]
    p: Share | tuple[Share, ...] = 0.5


class Uniform(_Covariate):
    distribution: Literal["uniform"]
    low: Real | tuple[Real, ...] = 0.0
    high: Real | tuple[Real, ...] = 1.0

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        comparable = len({len(values) for values in self.lists.values()}) < 2
        if comparable and np.any(np.greater(self.low, self.high)):
            raise SettingError("`low` is above `high`. Swap them, or raise `high`", "low")
        return self


Covariate = Annotated[Normal | Lognormal | Bernoulli | Uniform, Field(discriminator="distribution")]

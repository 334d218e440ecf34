"""What data-generating processes share."""

import json
from collections.abc import Mapping
from typing import Annotated, Any, Self

from pydantic import AfterValidator, Field, model_validator

from rankstudy.data import INTERCEPT
from rankstudy.settings.base import Label, SettingError, Settings, Whole, check_distinct
from rankstudy.settings.correlations import (
    Correlations,
    check_pairs,
    check_possible,
    matrix_of,
    pairs_of,
)
from rankstudy.settings.covariates import Covariate

MAX_PEOPLE = 10_000_000
MAX_COVARIATES = 500
MAX_NAMES = 1000
MAX_VALUES = 200_000_000  # in one data set
# The columns that a simulated data set has beside its covariates.
LAYOUT_COLUMNS = ("id", "task", "alt", "rank", "outcome")

HeadCount = Annotated[Whole, Field(ge=1, le=MAX_PEOPLE)]


def _names(given: int | tuple[str, ...]) -> tuple[str, ...]:
    if isinstance(given, int):
        return tuple(str(number + 1) for number in range(given))
    check_distinct(given)
    return given


# Alternatives or levels. A count stands for the names 1, 2 and so on.
CountOrNames = Annotated[
    Annotated[Whole, Field(ge=2, le=MAX_NAMES)]
    | Annotated[tuple[Label, ...], Field(min_length=2, max_length=MAX_NAMES)],
    AfterValidator(_names),
]


def canonical(value: Any) -> Any:
    """JSON-able, with sorted keys and whole numbers as integers."""
    if isinstance(value, Mapping):
        return {key: canonical(value[key]) for key in sorted(value)}
    if isinstance(value, list | tuple):
        return [canonical(item) for item in value]
    return int(value) if isinstance(value, float) and value.is_integer() else value


class DGP(Settings):
    @property
    def fingerprint(self) -> str:
        """All that the data depend on, however the config spells it. It seeds the streams."""
        return json.dumps(canonical(self._essence()), separators=(",", ":"))

    def _essence(self) -> dict[str, Any]:
        # Without defaults, so that a setting added later leaves existing streams as they are.
        return self.model_dump(mode="json", exclude_defaults=True)


class BuiltInDGP(DGP):
    individuals: HeadCount
    """People in each data set."""
    covariates: dict[Label, Covariate] = Field(default_factory=dict, max_length=MAX_COVARIATES)
    covariate_correlations: Correlations = Field(default_factory=dict)
    """Written `{x1: {x2: 0.5}}`: correlations of the normal variates behind the covariates."""

    @model_validator(mode="after")
    def _covariates_are_sound(self) -> Self:
        names = list(self.covariates)
        for name in names:
            if name in (INTERCEPT, *LAYOUT_COLUMNS):
                message = f"the name '{name}' is taken. Rename the covariate, say to '{name}_x'"
                raise SettingError(message, "covariates", name)
        key = "covariate_correlations"
        check_pairs(self.covariate_correlations, names, "covariate", key)
        if pairs := pairs_of(self.covariate_correlations):
            check_possible(matrix_of(pairs, names), key)
        return self

    def _essence(self) -> dict[str, Any]:
        essence = super()._essence()
        essence["covariates"] = {
            name: {"distribution": c.distribution, "per": c.level, **c.parameters}
            for name, c in self.covariates.items()
        }
        pairs = pairs_of(self.covariate_correlations)
        essence["covariate_correlations"] = {f"{a},{b}": value for (a, b), value in pairs.items()}
        return {key: value for key, value in essence.items() if value != {}}

"""Settings of the ranked models."""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from rankstudy.distributions import DISTRIBUTIONS
from rankstudy.settings.base import Label, SettingError, Settings, Whole, suggest
from rankstudy.settings.model import BuiltInModel

MAX_DRAWS = 100_000


def _known_distribution(name: str) -> str:
    if name not in DISTRIBUTIONS:
        raise ValueError(f"unknown distribution '{name}'. {suggest(name, DISTRIBUTIONS)}")
    return name


DistributionName = Annotated[
    str, AfterValidator(_known_distribution), Field(json_schema_extra={"enum": [*DISTRIBUTIONS]})
]
DrawCount = Annotated[Whole, Field(ge=2, le=MAX_DRAWS)]


class Draws(Settings):
    """Written `{halton: 500}` or `{sobol: 512}`: draws per person."""

    halton: DrawCount | None = None
    sobol: DrawCount | None = None

    @property
    def count(self) -> int:
        return self.halton or self.sobol or 0

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if (self.halton is None) == (self.sobol is None):
            raise ValueError("give one kind of draws, such as {halton: 500} or {sobol: 512}")
        return self


class RankedModel(BuiltInModel):
    model: Literal["mnl", "rol", "lcrol", "mixed_rol", "mixed_lcrol", "hausman_ruud"]
    depth: Annotated[Whole, Field(ge=1)] | None = None
    """Cut each answer to its top `depth`."""
    classes: Annotated[tuple[Annotated[Whole, Field(ge=0)], ...], Field(min_length=1)] | None = None
    """The ability classes to allow: class k ranks its top k by utility. Default: all."""
    random: dict[Label, DistributionName] = Field(default_factory=dict)
    """The distribution of each random term (`intercept`) or coefficient (`intercept[2]`)."""
    correlated: bool = False
    """Estimate the correlations between the random coefficients."""
    draws: Draws | None = None
    """Default: quadrature for one random coefficient, scrambled Sobol draws for several."""
    redraw: Literal["person", "stage"] = "person"
    """`stage` draws the coefficients anew at every stage of a ranking, as the thesis does."""

    @property
    def has_classes(self) -> bool:
        return self.model in ("lcrol", "mixed_lcrol")

    @property
    def is_mixed(self) -> bool:
        return self.model in ("mixed_rol", "mixed_lcrol")

    @property
    def cut(self) -> int | None:
        return 1 if self.model == "mnl" else self.depth

    @model_validator(mode="after")
    def _keys_suit_the_model(self) -> Self:
        if self.model == "mnl" and self.depth not in (None, 1):
            raise SettingError("the MNL has depth 1. Use `model: rol` for more", "depth")
        if self.classes is not None:
            if not self.has_classes:
                raise SettingError("only lcrol and mixed_lcrol have classes", "classes")
            if len(set(self.classes)) < len(self.classes):
                raise SettingError("a class is listed twice. List each once", "classes")
            if max(self.classes) == 0:
                raise SettingError("class 0 ranks at random. Add a class above 0", "classes")
        if self.is_mixed and not self.random:
            raise SettingError("name the random terms, such as `random: {w: normal}`", "model")
        for key in ("random", "correlated", "draws"):
            if getattr(self, key) and not self.is_mixed:
                raise SettingError(f"only mixed_rol and mixed_lcrol take `{key}`", key)
        if self.redraw == "stage" and self.model != "mixed_rol":
            raise SettingError("only mixed_rol can redraw at every stage", "redraw")
        if self.correlated and not all(DISTRIBUTIONS[d].gaussian for d in self.random.values()):
            raise SettingError(
                "only normal and lognormal coefficients can be correlated", "correlated"
            )
        return self

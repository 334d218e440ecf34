"""Settings of an analysis: models fitted to one data file."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from rankstudy.data import INTERCEPT
from rankstudy.settings.any_model import AnyModel
from rankstudy.settings.base import Label, Number, SettingError, Settings, Whole, suggest
from rankstudy.settings.folder_name import FolderName
from rankstudy.settings.model import Term
from rankstudy.settings.ratios import Ratio
from rankstudy.settings.source import DataSource

MAX_MODELS = 200
MAX_FOLDS = 100

ClassRule = Literal["most_probable", "median", "last_rise"]


class Holdout(Settings):
    """Who is kept out of the fit, to score the models on. Give `share`, `column` or `folds`."""

    share: Annotated[Number, Field(gt=0, lt=1)] | None = None
    """The share of people (or clusters) to hold out, drawn with the analysis' seed."""
    column: Label | None = None
    """A column that holds 1 for people to hold out and 0 for the rest."""
    folds: Annotated[Whole, Field(ge=2, le=MAX_FOLDS)] | None = None
    """Cross-validate: hold out each of this many parts in turn."""
    class_rules: dict[Label, ClassRule] = Field(default_factory=dict)
    """By model label, how an ordered model picks a level. Default: most_probable."""

    def rule_of(self, label: str) -> ClassRule:
        return self.class_rules.get(label, "most_probable")

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        if sum(way is not None for way in (self.share, self.column, self.folds)) != 1:
            raise ValueError("give one of `share`, `column` and `folds`, such as {share: 0.2}")
        return self


class Analysis(Settings):
    name: FolderName
    """Names the results folder. Default: the config's file name."""
    data: DataSource = Field(default_factory=DataSource)
    terms: Annotated[tuple[Term, ...], Field(min_length=1)] = (Term(name=INTERCEPT),)
    """The terms of every model that does not list its own."""
    base: Label | None = None
    """The alternative whose per-alternative coefficients are 0."""
    seed: Annotated[Whole, Field(ge=0, lt=2**32)] = 1
    """For splits, bootstraps and users' own estimators."""
    models: Annotated[dict[Label, AnyModel], Field(max_length=MAX_MODELS)] = Field(
        default_factory=dict
    )
    """Label: settings. `fit` needs at least one; `diagnose` chooses its own."""
    ratios: tuple[Ratio, ...] = ()
    holdout: Holdout | None = None
    predict: Label | None = None
    """A file of new people or choice sets to predict for, laid out like the data."""
    plan: Label | None = None
    """The model that is the truth of the planning study. Default: the best by BIC."""

    @model_validator(mode="after")
    def _labels_exist(self) -> Self:
        rules = self.holdout.class_rules if self.holdout else {}
        uses: list[tuple[str, tuple[str, ...]]] = [
            (label, ("holdout", "class_rules", label)) for label in rules
        ]
        if self.plan is not None:
            uses.append((self.plan, ("plan",)))
        for label, path in uses:
            if label not in self.models:
                hint = suggest(label, self.models)
                raise SettingError(f"no model is labelled '{label}'. {hint}", *path)
        return self

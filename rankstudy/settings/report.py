"""The `report` section of a study. It changes what is shown, never what is fitted."""

from collections.abc import Collection, Mapping, Sequence
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import Field, model_validator

from rankstudy.settings.base import Label, Number, SettingError, Settings, Whole, suggest

MAX_FIGURES = 100
MAX_DETAILED_CELLS = 100

Grid = Mapping[str, Sequence[int | float | str]]
CellChoice = dict[Label, int | float | str]
Positive = Annotated[Number, Field(gt=0)]
GridFigure = Literal["lines", "contour", "difference", "best", "nested_loop"]
CellFigure = Literal["lollipop", "zip", "distributions"]
ParameterMeasure = Literal[
    "mean",
    "bias",
    "relative_bias",
    "empirical_se",
    "model_se",
    "model_se_error",
    "mse",
    "rmse",
    "coverage",
    "bias_eliminated_coverage",
    "rejection",
]
ModelMeasure = Literal["mean_rmse", "failure_rate", "aic_selected", "bic_selected"]

_VARIABLES_NEEDED = {"lines": 1, "nested_loop": 1, "contour": 2, "difference": 2, "best": 2}


class FigureSettings(Settings):
    kind: Literal[GridFigure, CellFigure]
    measure: Literal[ParameterMeasure, ModelMeasure] | None = None
    """Default: `mean_rmse`; with `parameter`, `mean`; in a lollipop plot, `bias`."""
    parameter: Label | None = None
    score: Label | None = None
    """A score to show in place of a measure, named as in `scores.csv`."""
    models: Annotated[tuple[Label, ...], Field(min_length=1)] | None = None
    """Default: all. A `difference` takes two, and shows the first minus the second."""
    x: Label | None = None
    """The grid variable along the horizontal axis."""
    y: Label | None = None
    """The grid variable along the vertical axis of a map."""
    at: CellChoice = Field(default_factory=dict)
    """Grid values to hold fixed, such as `{sigma: 1}`."""

    @property
    def shown(self) -> str:
        default = "bias" if self.kind == "lollipop" else "mean" if self.parameter else "mean_rmse"
        return self.score or self.measure or default

    @model_validator(mode="after")
    def _keys_suit_the_kind(self) -> Self:
        over_grid = self.kind in _VARIABLES_NEEDED
        suits = {
            "x": over_grid,
            "y": _VARIABLES_NEEDED.get(self.kind) == 2,
            "score": over_grid,
            "measure": over_grid or self.kind == "lollipop",
        }
        for key, is_suited in suits.items():
            if getattr(self, key) and not is_suited:
                raise SettingError(f"a {self.kind} figure takes no `{key}`. Remove it", key)
        if self.score and (self.measure or self.parameter):
            raise SettingError("a score has no `measure` or `parameter`. Remove them", "score")
        of_parameter = self.shown in get_args(ParameterMeasure)
        if over_grid and of_parameter and not self.parameter:
            raise SettingError(f"add the `parameter` whose {self.shown} to show", "measure")
        if self.measure and not of_parameter and (self.parameter or not over_grid):
            raise SettingError(
                f"{self.measure} describes a whole model. Use a parameter's measure, such as rmse",
                "measure",
            )
        if self.kind == "difference" and len(set(self.models or ())) != 2:
            raise SettingError("name the two models, such as `models: [ROL, LCROL]`", "kind")
        if self.kind == "best" and self.shown not in ("mean_rmse", "rmse", "mse"):
            raise SettingError("the best model is chosen by mean_rmse, rmse or mse", "kind")
        return self

    def check_grid(self, grid: Grid, *path: str | int) -> None:
        _check_cell(self.at, grid, *path, "at")
        free = [name for name, values in grid.items() if len(values) > 1 and name not in self.at]
        if len(free) < (needed := _VARIABLES_NEEDED.get(self.kind, 0)):
            raise SettingError(
                f"a {self.kind} figure needs {needed} grid variable(s) free to vary, and there "
                f"are {len(free)}. Choose another kind, or extend the grid",
                *path,
                "kind",
            )
        for key, name in (("x", self.x), ("y", self.y)):
            _check_name(name, free, "grid variable that is free to vary", *path, key)
        if self.x and self.x == self.y:
            raise SettingError("`x` and `y` are the same. Name two variables", *path, "y")


class Precision(Settings):
    """The Monte Carlo standard errors wanted, for which the report counts the replications."""

    bias: Positive = 0.005
    rmse: Positive = 0.005
    coverage: Positive = 0.005


class ReportSettings(Settings):
    title: Label | None = None
    aims: Label | None = None
    """What the study is for, in your words."""
    labels: dict[Label, Label] = Field(default_factory=dict)
    """How tables and figures name a grid variable, model or parameter: `{sigma: σ}`."""
    digits: Annotated[Whole, Field(ge=0, le=10)] = 3
    """Decimals in tables."""
    level: Annotated[Number, Field(gt=0, lt=1)] = 0.95
    """Of the intervals behind coverage and rejection rates."""
    reference: Label | None = None
    """The model from which each parameter's paired differences are taken. Default: the first."""
    precision: Precision = Field(default_factory=Precision)
    cells: Annotated[tuple[CellChoice, ...], Field(max_length=MAX_DETAILED_CELLS)] | None = None
    """The cells that get tables of their own, such as `[{sigma: 0}, {sigma: 2}]`."""
    figures: Annotated[tuple[FigureSettings, ...], Field(max_length=MAX_FIGURES)] | None = None
    """Default: those that suit the grid. `[]` draws none."""

    def label(self, name: Any) -> str:
        return self.labels.get(name, str(name))

    def check_against(
        self, models: Collection[str], grid: Grid, parameters: Collection[str] | None
    ) -> None:
        """Raise SettingError for a name that the study lacks, with a path from this section.

        `parameters` is None if only fitting can tell, as with a user's own estimator.
        """
        _check_name(self.reference, models, "model", "reference")
        for index, cell in enumerate(self.cells or ()):
            _check_cell(cell, grid, "cells", index)
        for index, figure in enumerate(self.figures or ()):
            figure.check_grid(grid, "figures", index)
            for position, model in enumerate(figure.models or ()):
                _check_name(model, models, "model", "figures", index, "models", position)
            if parameters is not None:
                _check_name(
                    figure.parameter, parameters, "parameter", "figures", index, "parameter"
                )
        if parameters is not None:
            for name in self.labels:
                known = [*grid, *models, *parameters]
                _check_name(name, known, "grid variable, model or parameter", "labels", name)


def _check_name(name: str | None, known: Collection[str], what: str, *path: str | int) -> None:
    if name is not None and name not in known:
        raise SettingError(f"'{name}' is not a {what}. {suggest(name, known)}", *path)


def _check_cell(cell: CellChoice, grid: Grid, *path: str | int) -> None:
    for name, value in cell.items():
        _check_name(name, grid, "grid variable", *path, name)
        if value not in grid[name]:
            remedy = suggest(str(value), map(str, grid[name]))
            raise SettingError(f"the grid has no {name} = {value}. {remedy}", *path, name)

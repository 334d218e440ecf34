"""The `report` section of a study. It changes what is shown, never what is fitted."""

from collections.abc import Collection, Mapping, Sequence
from typing import Annotated, Literal, Self, get_args

from pydantic import Field, model_validator

from rankstudy.settings.base import GridValue, Label, Number, SettingError, Settings, Whole, suggest

MAX_FIGURES = 100
MAX_DETAILED_CELLS = 100

Grid = Mapping[str, Sequence[GridValue]]
CellChoice = dict[Label, GridValue]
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
Score = Literal[
    "holdout_loglik",
    "holdout_top_choice",
    "holdout_rank_correlation",
    "holdout_accuracy",
    "holdout_gmpca",
    "holdout_kappa",
    "probability_rmse",
]
ModelMeasure = Literal["mean_rmse", "failure_rate", "aic_selected", "bic_selected", Score]

PARAMETER_MEASURES: tuple[str, ...] = get_args(ParameterMeasure)
SCORES: tuple[str, ...] = get_args(Score)
PAIRED_MEASURES = ("mean", "bias", "mse", "rmse", "coverage", "rejection")
LOWER_IS_BETTER = ("mean_rmse", "mse", "rmse", "probability_rmse")

_MEASURES = (*PARAMETER_MEASURES, *get_args(ModelMeasure), "relative_precision")
_ENDINGS = ("", "_mcse", "_n", "_common", "_common_mcse", "_common_n")
# No grid variable may take these names, since both become columns of the report's CSV files.
RESULT_COLUMNS = frozenset(
    {
        *(measure + ending for measure in _MEASURES for ending in _ENDINGS),
        *("model", "versus", "parameter", "true", "median", "mean_se2", "median_se2"),
        *("n", "n_run", "n_se", "n_tested", "n_common", "n_coefficients", "n_selection"),
        *("n_boundary", "n_not_converged", "n_unidentified", "n_error", "ranks_used"),
        *("counted", "counted_at", "mean_count", "mean_count_mcse"),
    }
)

# The report's frames, and the file of each.
CSV_FILES = {
    "summary": "summary.csv",
    "summary_common": "summary-common.csv",
    "models": "models.csv",
    "differences": "differences.csv",
    "model_differences": "model-differences.csv",
    "counts": "counts.csv",
}

_VARIABLES_NEEDED = {"lines": 1, "nested_loop": 1, "contour": 2, "difference": 2, "best": 2}
_MEASURES_SHOWN = {
    "difference": ("mean_rmse", *PAIRED_MEASURES, *SCORES),
    "best": ("mean_rmse", "mse", "rmse", *SCORES),
    "lollipop": PARAMETER_MEASURES,
}
Names = Annotated[tuple[Label, ...], Field(min_length=1)]


class FigureSettings(Settings):
    kind: Literal[GridFigure, CellFigure]
    measure: Literal[ParameterMeasure, ModelMeasure] | None = None
    """Default: `mean_rmse`; with `parameters`, `mean`; in a lollipop plot, `bias`."""
    parameters: Names | None = None
    """Default: the DGP's coefficients, if the measure is one of parameters."""
    models: Names | None = None
    """Default: all. A `difference` shows each model minus the last one listed."""
    x: Label | None = None
    """The grid variable along the horizontal axis."""
    y: Label | None = None
    """The grid variable along the vertical axis of a map."""
    at: CellChoice = Field(default_factory=dict)
    """Grid values to hold fixed, such as `{sigma: 1}`."""

    @property
    def shown(self) -> str:
        if self.measure:
            return self.measure
        if self.kind == "lollipop":
            return "bias"
        return "mean" if self.parameters or not self.is_over_grid else "mean_rmse"

    @property
    def is_over_grid(self) -> bool:
        return self.kind in _VARIABLES_NEEDED

    @model_validator(mode="after")
    def _keys_suit_the_kind(self) -> Self:
        suits = {
            "x": self.is_over_grid,
            "y": _VARIABLES_NEEDED.get(self.kind) == 2,
            "measure": self.is_over_grid or self.kind == "lollipop",
        }
        for key, is_suited in suits.items():
            if getattr(self, key) and not is_suited:
                raise SettingError(f"a {self.kind} figure takes no `{key}`. Remove it", key)
        if self.parameters and self.shown not in PARAMETER_MEASURES:
            raise SettingError(
                f"{self.shown} describes a whole model. Remove `parameters`", "parameters"
            )
        if self.shown not in (allowed := _MEASURES_SHOWN.get(self.kind, _MEASURES)):
            raise SettingError(
                f"a {self.kind} figure cannot show {self.shown}. "
                f"Set `measure` to one of: {', '.join(allowed)}",
                "measure" if self.measure else "kind",
            )
        if self.kind in ("difference", "best") and self.models and len(set(self.models)) < 2:
            raise SettingError("name two models or more, such as `[ROL, LCROL]`", "models")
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
            for position, name in enumerate(figure.models or ()):
                _check_name(name, models, "model", "figures", index, "models", position)
            for position, name in enumerate(figure.parameters or ()):
                known = [name] if parameters is None else parameters
                _check_name(name, known, "parameter", "figures", index, "parameters", position)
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

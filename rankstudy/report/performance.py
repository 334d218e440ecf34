"""All of a study's measures, gathered in one pass over its cells."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from rankstudy.report.cell import CellFits, Rows
from rankstudy.settings.base import GridValue
from rankstudy.settings.report import PARAMETER_MEASURES, ReportSettings
from rankstudy.study.results import CellResults, StudyResults

Row = Any  # a named tuple from one of the frames

ALL_CELLS_IN_DETAIL = 6  # a larger grid shows its first, middle and last cell in detail
DESIGN_KEYS = ("individuals", "tasks", "depth")
TITLES = {
    "mean": "Mean estimate",
    "bias": "Bias",
    "relative_bias": "Relative bias",
    "empirical_se": "Empirical SE",
    "model_se": "Model SE",
    "model_se_error": "Error in model SE, %",
    "mse": "MSE",
    "rmse": "RMSE",
    "coverage": "Coverage",
    "bias_eliminated_coverage": "Bias-eliminated coverage",
    "rejection": "Rejection rate",
    "mean_rmse": "Mean RMSE",
    "failure_rate": "Failure rate",
    "aic_selected": "Share selected by AIC",
    "bic_selected": "Share selected by BIC",
    "holdout_loglik": "Hold-out log-likelihood",
    "holdout_top_choice": "Hold-out top choice",
    "holdout_rank_correlation": "Hold-out rank correlation",
    "holdout_accuracy": "Hold-out accuracy",
    "holdout_gmpca": "Hold-out GMPCA",
    "holdout_kappa": "Hold-out kappa",
    "probability_rmse": "RMSE of probabilities",
}


@dataclass(frozen=True, eq=False)
class Performance:
    """Each frame has a column `cell`: a position in `cells`."""

    results: StudyResults
    settings: ReportSettings
    cells: Sequence[Mapping[str, GridValue]]
    coefficients: Sequence[str]
    summary: pd.DataFrame
    summary_common: pd.DataFrame
    models: pd.DataFrame
    differences: pd.DataFrame
    model_differences: pd.DataFrame
    counts: pd.DataFrame
    failure_messages: Mapping[str, Counter[str]]  # by model
    kept: Mapping[int, CellFits]  # by cell: those whose single estimates a figure shows

    @cached_property
    def variables(self) -> list[str]:
        """The grid variables that do vary."""
        return [name for name in self.results.grid if len({cell[name] for cell in self.cells}) > 1]

    @cached_property
    def model_rows(self) -> dict[int, list[Row]]:
        return rows_by_cell(self.models)

    @cached_property
    def detailed(self) -> list[int]:
        """The cells whose every parameter the tables show."""
        if self.settings.cells is not None:
            return sorted({cell for at in self.settings.cells for cell in self.cells_at(at)})
        run = [cell for cell, rows in self.model_rows.items() if any(row.n_run for row in rows)]
        return run if len(run) <= ALL_CELLS_IN_DETAIL else evenly(run, 3)

    @cached_property
    def parameters(self) -> list[str]:
        """The coefficients first."""
        found = dict.fromkeys(self.summary["parameter"])
        return sorted(filter(None, found), key=lambda name: name not in self.coefficients)

    @property
    def failed(self) -> int:
        return int((self.models["n_run"] - self.models["n"]).sum())

    @property
    def varies_design(self) -> bool:
        """Whether the grid varies what a survey's author chooses, so that power is of interest."""
        dgp = self.results.config.get("dgp", {})
        design = [dgp.get(key) for key in DESIGN_KEYS] if isinstance(dgp, dict) else []
        return any(f"${name}" in design for name in self.variables)

    @property
    def coefficients_differ(self) -> bool:
        """Whether the models' mean RMSEs are over different numbers of coefficients."""
        with_some = self.models[self.models["n_coefficients"] > 0]
        return bool((with_some.groupby("cell")["n_coefficients"].nunique() > 1).any())

    def label(self, name: str) -> str:
        return self.settings.labels.get(name, name)

    def has(self, measure: str) -> bool:
        frame = self.summary if measure in PARAMETER_MEASURES else self.models
        return measure in frame and bool(frame[measure].notna().any())

    def cells_at(self, fixed: Mapping[str, GridValue]) -> list[int]:
        return [index for index, cell in enumerate(self.cells) if fixed.items() <= cell.items()]

    def describe(self, values: Mapping[str, GridValue]) -> str:
        return ", ".join(f"{self.label(name)} = {value}" for name, value in values.items())

    def with_grid(self, frame: pd.DataFrame) -> pd.DataFrame:
        """The frame as users get it: the grid's values in place of `cell`."""
        grid = pd.DataFrame(self.cells).iloc[frame["cell"]].reset_index(drop=True)
        return pd.concat([grid, frame.drop(columns="cell")], axis=1)


def rows_by_cell(frame: pd.DataFrame) -> dict[int, list[Row]]:
    rows = defaultdict(list)
    for row in frame.itertuples():
        rows[row.cell].append(row)
    return rows


def evenly(items: Sequence[Any], most: int) -> list[Any]:
    """At most `most` items, from the first to the last."""
    picks = np.linspace(0, len(items) - 1, min(most, len(items)))
    return [items[round(pick)] for pick in picks]


def measure_study(results: StudyResults, settings: ReportSettings) -> Performance:
    rows: dict[str, list[Rows]] = defaultdict(list)
    cells = []
    coefficients: dict[str, None] = {}
    messages: dict[str, Counter[str]] = {label: Counter() for label in results.models}
    pairs = _pairs(results.models, settings)
    wanted = [figure.at for figure in settings.figures or () if not figure.is_over_grid]
    last_match = {}
    for index, cell in enumerate(results.cells()):
        cells.append(dict(cell.values))
        coefficients |= dict.fromkeys(cell.coefficients)
        for label, model in cell.models.items():
            messages[label].update(model.failure_messages)
        with np.errstate(all="ignore"):
            fits = CellFits(cell, settings.level)
            for frame, new in _cell_rows(cell, fits, pairs).items():
                rows[frame] += [{"cell": index} | row for row in new]
        for position, fixed in enumerate([{}, *wanted]):
            if len(fits.common) and fixed.items() <= cell.values.items():
                last_match[position] = index, fits
    return Performance(
        results,
        settings,
        cells,
        list(coefficients),
        summary=_stacked(rows["summary"], "parameter"),
        summary_common=_stacked(rows["summary_common"], "parameter"),
        models=pd.DataFrame(rows["models"]),
        differences=_stacked(rows["differences"], "parameter"),
        model_differences=pd.DataFrame(rows["model_differences"] or {"cell": []}),
        counts=_stacked(rows["counts"], "counted"),
        failure_messages=messages,
        kept=dict(last_match.values()),
    )


def _pairs(models: Sequence[str], settings: ReportSettings) -> list[tuple[str, str]]:
    """The models to compare parameter by parameter: all pairs only where a figure needs them."""
    reference = settings.reference or models[0]
    pairs = [(model, reference) for model in models if model != reference]
    for figure in settings.figures or ():
        if figure.kind in ("difference", "best") and figure.shown in PARAMETER_MEASURES:
            for first, second in combinations(dict.fromkeys(figure.models or models), 2):
                if (first, second) not in pairs and (second, first) not in pairs:
                    pairs.append((first, second))
    return pairs


def _cell_rows(
    cell: CellResults, fits: CellFits, pairs: Sequence[tuple[str, str]]
) -> dict[str, Sequence[Rows]]:
    own, common = zip(*map(fits.parameter_rows, fits.models), strict=True)
    return {
        "summary": own,
        "summary_common": common,
        "models": list(fits.model_rows()),
        "differences": [fits.parameter_differences(*pair) for pair in pairs],
        "model_differences": list(fits.model_differences()),
        "counts": _count_rows(cell),
    }


def _count_rows(cell: CellResults) -> list[Rows]:
    if cell.counts is None or cell.counts_mcse is None:
        return []
    counted, at = (np.array([*map(str, axis)], dtype=object) for axis in cell.counts.axes)
    return [
        {
            "counted": np.repeat(counted, len(at)),
            "counted_at": np.tile(at, len(counted)),
            "mean_count": cell.counts.to_numpy(float).ravel(),
            "mean_count_mcse": cell.counts_mcse.to_numpy(float).ravel(),
        }
    ]


def _stacked(blocks: Sequence[Rows], key: str) -> pd.DataFrame:
    """One frame from blocks of rows, each as long as its column `key`."""
    if not blocks:
        return pd.DataFrame({"cell": [], key: []})
    lengths = [len(block[key]) for block in blocks]
    columns = {}
    for name, first in blocks[0].items():
        parts = [block[name] for block in blocks]
        is_array = isinstance(first, np.ndarray)
        columns[name] = np.concatenate(parts) if is_array else np.repeat(parts, lengths)
    return pd.DataFrame(columns)

"""A study's tables. However large the grid, there are few of them and each has a bounded length."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from math import ceil, floor, log10
from typing import Any

import numpy as np
import pandas as pd

from rankstudy.report.performance import TITLES, Performance
from rankstudy.report.table import Table
from rankstudy.report.text import bracketed, number
from rankstudy.settings.ratios import Ratio
from rankstudy.settings.report import SCORES

ALL_CELLS_IN_DETAIL = 6  # a larger grid shows its first, middle and last cell in detail
MOST_ROWS = 70

Row = Any  # a named tuple from one of the frames
Entry = Callable[[Row, int], str]  # a row and the decimals to show -> a table cell


def evenly(items: Sequence[Any], most: int) -> list[Any]:
    """At most `most` items, from the first to the last."""
    picks = np.linspace(0, len(items) - 1, min(most, len(items)))
    return [items[round(pick)] for pick in picks]


def with_mcse(measure: str) -> Entry:
    def entry(row: Row, digits: int) -> str:
        return bracketed(getattr(row, measure), getattr(row, f"{measure}_mcse"), digits)

    return entry


class StudyTables:
    def __init__(self, performance: Performance) -> None:
        self.performance = performance
        self.settings = performance.settings
        self.label = self.settings.label
        self.models = performance.results.models
        self.model_headings = [self.label(model) for model in self.models]
        self.cell_headings = [self.label(name) for name in performance.variables]
        self.model_rows = _by_cell(performance.models)
        self.detailed = self._detailed_cells()

    def failures(self) -> Table:
        columns = ["n_run", "n", "n_boundary", "n_not_converged", "n_unidentified", "n_error"]
        totals = self.performance.models.groupby("model", sort=False)[columns].sum()
        header = ["Fits", "Succeeded", "On a bound", "Not converged", "Unidentified", "Error"]
        rows = [[self.label(row[0]), *(f"{n:,}" for n in row[1:])] for row in totals.itertuples()]
        note = (
            "A fit on a bound has a share or a spread at zero, and is one of the successes. "
            "Failed fits are never redrawn."
        )
        return Table("failures", "Fits by outcome", ["Model", *header], rows, note)

    def estimates(self) -> Table:
        return self._by_parameter(
            "estimates",
            "Mean estimate, with RMSE in brackets",
            lambda row, digits: bracketed(row.mean, row.rmse, digits),
            self.performance.parameters,
            "A parameter with no true value has no RMSE. summary.csv has the Monte Carlo errors.",
        )

    def bias(self) -> Table:
        title = "Bias, with its Monte Carlo error in brackets"
        return self._by_parameter("bias", title, with_mcse("bias"), self.performance.parameters)

    def coverage(self) -> Table:
        def entry(row: Row, _: int) -> str:
            text = with_mcse("coverage")(row, self.settings.digits)
            return f"{text} [{row.n_se:,}]" if text and row.n_se < row.n else text

        return self._by_parameter(
            "coverage",
            f"Coverage of {100 * self.settings.level:g}% intervals, "
            "with its Monte Carlo error in brackets",
            entry,
            self.performance.parameters,
            "Square brackets count the fits with a standard error, where some have none.",
        )

    def ratios(self) -> Table:
        ratios = self.performance.results.config.get("ratios") or ()
        return self._by_parameter(
            "ratios",
            "Ratios of coefficients: median, with RMSE in brackets",
            lambda row, digits: bracketed(row.median, row.rmse, digits),
            [Ratio.model_validate(ratio).name for ratio in ratios],
            "A ratio does not depend on the scale of utility. Its mean and RMSE are unstable "
            "when the denominator can be near zero.",
        )

    def counts(self) -> Table:
        counts = self.performance.counts
        counts = counts[counts["cell"].isin(self.detailed)]
        positions = list(dict.fromkeys(counts.get("counted_at", ())))
        blocks = {}
        for cell, rows in _by_cell(counts).items():
            entries = {(r.counted, r.counted_at): with_mcse("mean_count")(r, 1) for r in rows}
            blocks[cell] = [
                [name, *(entries.get((name, at), "") for at in positions)]
                for name in dict.fromkeys(row.counted for row in rows)
            ]
        name, what = ("levels", "Level") if len(positions) == 1 else ("ranks", "Alternative")
        title = f"Distribution of {name}: mean count per data set"
        note = "Monte Carlo errors in brackets. Every data set counts, whichever fits failed."
        return self._stacked(name, title, [what, *positions], blocks, note, self.detailed)

    def by_cell(self, measure: str, note: str = "", most_rows: int = MOST_ROWS) -> Table:
        """One measure of whole models: a row per cell."""
        frame = self.performance.models
        shown = set(frame["model"][frame[measure].notna()]) if measure in frame else set()
        cells = evenly(range(len(self.performance.cells)), most_rows) if shown else []
        digits = self._digits(frame[measure]) if shown and measure.endswith("rmse") else None
        blocks = {
            cell: [
                [
                    *(
                        with_mcse(measure)(row, digits or self.settings.digits)
                        for row in self.model_rows[cell]
                        if row.model in shown
                    ),
                    self._failed(cell),
                ]
            ]
            for cell in cells
        }
        header = [*(self.label(model) for model in self.models if model in shown), "Failed fits"]
        title = f"{TITLES[measure]}, with its Monte Carlo error in brackets"
        return self._stacked(measure, title, header, blocks, note, cells, label_columns=0)

    def mean_rmse(self, most_rows: int = MOST_ROWS) -> Table:
        note = "The mean, over the DGP's coefficients, of each one's RMSE."
        frame = self.performance.models
        with_some = frame[frame["n_coefficients"] > 0]
        if (with_some.groupby("cell")["n_coefficients"].nunique() > 1).any():
            note += (
                " The models estimate different sets of them: compare models by their paired "
                "differences, which use the coefficients that both have."
            )
        return self.by_cell("mean_rmse", note, most_rows)

    def selection(self, criterion: str) -> Table:
        note = (
            "Models compete only with those that use as many ranks, so the shares sum to 1 "
            "within each depth. A failed fit is not selected."
        )
        return self.by_cell(f"{criterion}_selected", note)

    def scores(self) -> Iterator[Table]:
        for score in SCORES:
            caution = "Compare only models that use as many ranks."
            yield self.by_cell(score, caution if score == "holdout_loglik" else "")

    def differences(self) -> Table:
        frame, digits = self.performance.model_differences, self.settings.digits + 1
        blocks = {
            cell: [
                [
                    f"{self.label(row.model)} − {self.label(row.versus)}",
                    with_mcse("mean_rmse")(row, digits),
                    f"{row.n:,} of {max(model.n_run for model in self.model_rows[cell]):,}",
                ]
                for row in rows
                if row.n_coefficients
            ]
            for cell, rows in _by_cell(frame[frame["cell"].isin(self.detailed)]).items()
        }
        title = "Paired differences in mean RMSE, with Monte Carlo errors in brackets"
        header = ["Models", "Difference", "Both succeeded"]
        return self._stacked("differences", title, header, blocks, "", self.detailed)

    def by_design(self, measure: str, most_rows: int = MOST_ROWS) -> Table:
        """One measure of each coefficient: a row per cell and model."""
        summary, names = self.performance.summary, self.performance.coefficients
        cells = evenly(range(len(self.performance.cells)), max(most_rows // len(self.models), 2))
        summary = summary[summary["cell"].isin(cells) & summary["parameter"].isin(names)]
        digits = self._digits(summary["rmse"]) if measure == "rmse" else self.settings.digits
        entries = {
            (row.cell, row.model, row.parameter): with_mcse(measure)(row, digits)
            for row in summary.itertuples()
        }
        blocks = {
            cell: [
                [
                    self.label(row.model),
                    *(entries.get((cell, row.model, name), "") for name in names),
                    _successes(row),
                ]
                for row in self.model_rows[cell]
            ]
            for cell in (cells if any(entries.values()) else ())
        }
        name, what, note = "rmse-by-design", "RMSE", ""
        if measure == "rejection":
            name, what = "power", "Power"
            note = (
                f"How often a two-sided {100 * (1 - self.settings.level):g}% test rejects zero. "
                "Where the true value is zero, this is the test's size."
            )
        title = f"{what} by design, with its Monte Carlo error in brackets"
        header = ["Model", *map(self.label, names), "Successful fits"]
        return self._stacked(name, title, header, blocks, note, cells)

    def replications_needed(self) -> Table:
        summary, wanted = self.performance.summary, dict(self.settings.precision)
        needed = pd.DataFrame(
            {
                name: summary["n_run"] * (summary[f"{name}_mcse"] / target) ** 2
                for name, target in wanted.items()
            }
        )
        largest = needed.groupby(summary["model"], sort=False).max()
        totals = self.performance.models.groupby("model")[["n", "n_run"]].sum()
        rows = [
            [
                self.label(model),
                *(f"{max(ceil(n), 2):,}" if np.isfinite(n) else "" for n in counts),
                _successes(totals.loc[model]),
            ]
            for model, *counts in largest.itertuples()
        ]
        header = [f"{TITLES[name]} ± {target:g}" for name, target in wanted.items()]
        title = "Replications needed for a wanted Monte Carlo error"
        note = "Per cell, for the parameter and cell that need most, at this run's failure rates."
        rows = rows if needed.notna().any(axis=None) else []
        return Table("replications", title, ["Model", *header, "Successful fits"], rows, note)

    def _by_parameter(
        self, name: str, title: str, entry: Entry, parameters: Sequence[str], note: str = ""
    ) -> Table:
        summary = self.performance.summary
        summary = summary[summary["cell"].isin(self.detailed)]
        blocks = {}
        for cell, frame in summary[summary["parameter"].isin(parameters)].groupby("cell"):
            by_name = dict(iter(frame.groupby("parameter")))
            rows = [self._parameter_row(by_name[p], entry) for p in parameters if p in by_name]
            if rows := [row for row in rows if any(row[2:])]:
                successes = ["Successful fits", "", *map(_successes, self.model_rows[cell])]
                blocks[cell] = [*rows, successes]
        header = ["Parameter", "True", *self.model_headings]
        return self._stacked(name, title, header, blocks, note, self.detailed)

    def _parameter_row(self, rows: pd.DataFrame, entry: Entry) -> list[str]:
        digits = self._digits(rows["rmse"])
        entries = {row.model: entry(row, digits) for row in rows.itertuples()}
        truths = dict.fromkeys(number(true, digits) for true in rows["true"].dropna())
        name = self.label(rows["parameter"].iloc[0])
        return [name, " or ".join(truths), *(entries.get(model, "") for model in self.models)]

    def _stacked(
        self,
        name: str,
        title: str,
        header: Sequence[str],
        blocks: dict[int, list[list[str]]],
        note: str,
        cells: Sequence[int],
        label_columns: int = 1,
    ) -> Table:
        """Each cell's rows in turn, led by its grid values."""
        rows: list[list[str]] = []
        rules = []
        for cell, block in blocks.items():
            values = [str(self.performance.cells[cell][v]) for v in self.performance.variables]
            if len(block) > 1 and rows:
                rules.append(len(rows))
            rows += [[*values, *row] for row in block]
        if len(cells) < (total := len(self.performance.cells)):
            note += f" Shows {len(cells)} of {total:,} cells; the CSV files hold all."
        labels = len(self.cell_headings) + label_columns
        return Table(name, title, [*self.cell_headings, *header], rows, note.strip(), labels, rules)

    def _detailed_cells(self) -> list[int]:
        performance = self.performance
        if self.settings.cells is not None:
            return sorted({cell for at in self.settings.cells for cell in performance.cells_at(at)})
        run = [cell for cell, rows in self.model_rows.items() if any(row.n_run for row in rows)]
        return run if len(run) <= ALL_CELLS_IN_DETAIL else evenly(run, 3)

    def _digits(self, rmse: pd.Series) -> int:
        """More decimals than asked for, if a coefficient on a small scale would show as zero."""
        largest, digits = rmse.max(), self.settings.digits
        return min(1 - floor(log10(largest)), 12) if 1e-12 < largest < 10**-digits else digits

    def _failed(self, cell: int) -> str:
        rows = self.model_rows[cell]
        failed = [f"{self.label(r.model)}: {r.n_run - r.n:,}" for r in rows if r.n < r.n_run]
        return "; ".join(failed) or ("0" if any(row.n_run for row in rows) else "not run")


def _successes(row: Row) -> str:
    return f"{row.n:,} of {row.n_run:,}"


def _by_cell(frame: pd.DataFrame) -> dict[int, list[Row]]:
    rows = defaultdict(list)
    for row in frame.itertuples():
        rows[row.cell].append(row)
    return rows

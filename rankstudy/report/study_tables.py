"""A study's tables. However large the grid, they are few and of bounded length.

A table with nothing to show has no rows, and the report leaves it out.
"""

from collections.abc import Iterator
from dataclasses import replace
from math import ceil

import numpy as np
import pandas as pd

from rankstudy.report.performance import TITLES, Performance, Row, evenly, rows_by_cell
from rankstudy.report.table import Table
from rankstudy.report.table_layouts import (
    MAX_ROWS,
    by_cell,
    by_parameter,
    decimals,
    stacked,
    successes,
    with_mcse,
)
from rankstudy.report.text import bracketed
from rankstudy.settings.ratios import Ratio
from rankstudy.settings.report import SCORES

MCSE = "with its Monte Carlo error in brackets"


def failures(study: Performance) -> Table:
    columns = ["n_run", "n", "n_boundary", "n_not_converged", "n_unidentified", "n_error"]
    totals = study.models.groupby("model", sort=False)[columns].sum()
    header = ["Fits", "Succeeded", "On a bound", "Not converged", "Unidentified", "Error"]
    rows = [
        [study.label(model), *(f"{count:,}" for count in counts)]
        for model, *counts in totals.itertuples()
    ]
    note = (
        "A fit on a bound has a share or a spread at zero, and is one of the successes. "
        "Failed fits are never redrawn."
    )
    return Table("failures", "Fits by outcome", ["Model", *header], rows, note)


def estimates(study: Performance) -> Table:
    note = "Without a true value there is no RMSE. summary.csv has the Monte Carlo errors."
    table = Table("estimates", "Mean estimate, with RMSE in brackets", [], [], note)
    return by_parameter(study, table, lambda row, digits: bracketed(row.mean, row.rmse, digits))


def bias(study: Performance) -> Table:
    table = Table("bias", f"Bias, {MCSE}", [], [])
    return by_parameter(study, table, lambda row, digits: with_mcse(row, "bias", digits))


def coverage(study: Performance) -> Table:
    def entry(row: Row, _: int) -> str:
        text = with_mcse(row, "coverage", study.settings.digits)
        return f"{text} [{row.n_se:,}]" if text and row.n_se < row.n else text

    title = f"Coverage of {100 * study.settings.level:g}% intervals, {MCSE}"
    note = "Square brackets count the fits with a standard error, where some have none."
    return by_parameter(study, Table("coverage", title, [], [], note), entry)


def ratios(study: Performance) -> Table:
    names = [Ratio.model_validate(r).name for r in study.results.config.get("ratios") or ()]
    note = (
        "A ratio does not depend on the scale of utility. Its mean and RMSE are unstable when the "
        "denominator can be near zero."
    )
    table = Table("ratios", "Ratios of coefficients: median, with RMSE in brackets", [], [], note)
    return by_parameter(study, table, lambda row, d: bracketed(row.median, row.rmse, d), names)


def counts(study: Performance) -> Table:
    frame = study.counts[study.counts["cell"].isin(study.detailed)]
    positions = list(dict.fromkeys(frame.get("counted_at", ())))
    blocks = {}
    for cell, rows in rows_by_cell(frame).items():
        entries = {
            (row.counted, row.counted_at): bracketed(row.mean_count, row.mean_count_mcse, 1)
            for row in rows
        }
        blocks[cell] = [
            [name, *(entries.get((name, position), "") for position in positions)]
            for name in dict.fromkeys(row.counted for row in rows)
        ]
    name, header = "ranks", ["Alternative", *(f"Rank {position}" for position in positions)]
    if len(positions) == 1:
        name, header = "levels", ["Level", "Count"]
    title = f"Distribution of {name}: mean count, {MCSE}"
    note = "Every data set counts, even if a fit to it failed."
    return stacked(study, Table(name, title, header, [], note), blocks)


def model_measure(
    study: Performance, measure: str, note: str = "", most_rows: int = MAX_ROWS
) -> Table:
    table = Table(measure, f"{TITLES[measure]}, {MCSE}", [], [], note)
    return by_cell(study, table, measure, most_rows) if study.has(measure) else table


def mean_rmse(study: Performance, most_rows: int = MAX_ROWS) -> Table:
    note = "The mean, over the DGP's coefficients, of each one's RMSE."
    if study.coefficients_differ:
        note += (
            " The models estimate different sets of them, so compare models by their paired "
            "differences, which use the coefficients that both have."
        )
    return model_measure(study, "mean_rmse", note, most_rows)


def selection(study: Performance) -> Iterator[Table]:
    note = (
        "A model competes only with those that use as many ranks, so the shares sum to 1 within "
        "each depth. A failed fit is not selected."
    )
    for measure in ("aic_selected", "bic_selected"):
        yield model_measure(study, measure, note)


def scores(study: Performance) -> Iterator[Table]:
    caution = {"holdout_loglik": "Compare only models that use as many ranks."}
    for score in SCORES:
        yield model_measure(study, score, caution.get(score, ""))


def differences(study: Performance) -> Table:
    frame = study.model_differences
    digits = decimals(study, study.models["mean_rmse"]) + 1
    blocks = {
        cell: [
            [
                f"{study.label(row.model)} − {study.label(row.versus)}",
                with_mcse(row, "mean_rmse", digits),
                f"{row.n:,} of {max(model.n_run for model in study.model_rows[cell]):,}",
            ]
            for row in rows
            if row.n_coefficients
        ]
        for cell, rows in rows_by_cell(frame[frame["cell"].isin(study.detailed)]).items()
    }
    header = ["Models", "Difference", "Both succeeded"]
    table = Table("differences", f"Paired difference in mean RMSE, {MCSE}", header, [])
    return stacked(study, table, blocks)


def power(study: Performance, most_rows: int = MAX_ROWS) -> Table:
    note = (
        f"How often a two-sided {100 * (1 - study.settings.level):g}% test rejects zero. "
        "Where the true value is zero, this is the test's size."
    )
    table = Table("power", f"Power by design, {MCSE}", [], [], note)
    return _by_design(study, table, "rejection", most_rows)


def rmse_by_design(study: Performance) -> Table:
    table = Table("rmse-by-design", f"RMSE by design, {MCSE}", [], [])
    return _by_design(study, table, "rmse", MAX_ROWS)


def _by_design(study: Performance, table: Table, measure: str, most_rows: int) -> Table:
    """A row per cell and model, and a column per coefficient."""
    summary, names = study.summary, study.coefficients
    cells = evenly(range(len(study.cells)), max(most_rows // len(study.results.models), 2))
    summary = summary[summary["cell"].isin(cells) & summary["parameter"].isin(names)]
    digits = {name: decimals(study, rows[measure]) for name, rows in summary.groupby("parameter")}
    entries = {
        (row.cell, row.model, row.parameter): with_mcse(row, measure, digits[row.parameter])
        for row in summary.itertuples()
    }
    if not any(entries.values()):
        return table
    blocks = {
        cell: [
            [
                study.label(row.model),
                *(entries.get((cell, row.model, name), "") for name in names),
                successes(row),
            ]
            for row in study.model_rows[cell]
        ]
        for cell in cells
    }
    header = ["Model", *map(study.label, names), "Successful fits"]
    return stacked(study, replace(table, header=header), blocks)


def replications_needed(study: Performance) -> Table:
    summary, wanted = study.summary, dict(study.settings.precision)
    needed = pd.DataFrame(
        {
            name: summary["n_run"] * (summary[f"{name}_mcse"] / target) ** 2
            for name, target in wanted.items()
        }
    )
    largest = needed.groupby(summary["model"], sort=False).max()
    totals = study.models.groupby("model")[["n", "n_run"]].sum()
    rows = [
        [
            study.label(model),
            *(f"{ceil(count):,}" if 0 < count < np.inf else "" for count in counts),
            successes(totals.loc[model]),
        ]
        for model, *counts in largest.itertuples()
        if needed.notna().any(axis=None)
    ]
    header = [f"{TITLES[name]} ± {target:g}" for name, target in wanted.items()]
    title = "Replications needed for a wanted Monte Carlo error"
    note = "Per cell, for the parameter and cell that need most, at this run's failure rates."
    return Table("replications", title, ["Model", *header, "Successful fits"], rows, note)

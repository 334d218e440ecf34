"""Ways to fill a study's table. Each takes one that has only its name, title and note."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from math import floor, log10

import pandas as pd

from rankstudy.report.performance import Performance, Row, evenly
from rankstudy.report.table import Table
from rankstudy.report.text import bracketed, number

MAX_ROWS = 70

Entry = Callable[[Row, int], str]  # from a row of the summary and the decimals to show


def by_parameter(
    study: Performance, table: Table, entry: Entry, names: Sequence[str] | None = None
) -> Table:
    """A row per parameter and a column per model, for each cell shown in detail."""
    models, names = study.results.models, study.parameters if names is None else names
    blocks = {}
    for cell, frame in study.summary[study.summary["cell"].isin(study.detailed)].groupby("cell"):
        found: dict[str, list[Row]] = {}
        for row in frame.itertuples():
            found.setdefault(row.parameter, []).append(row)
        rows = [_parameter_row(study, found[name], entry) for name in names if name in found]
        if rows := [row for row in rows if any(row[2:])]:
            blocks[cell] = [*rows, ["Successful fits", "", *map(successes, study.model_rows[cell])]]
    header = ["Parameter", "True", *map(study.label, models)]
    return stacked(study, replace(table, header=header), blocks)


def _parameter_row(study: Performance, rows: Sequence[Row], entry: Entry) -> list[str]:
    # A share or spread whose true value is zero has a small RMSE, but not a small scale.
    has_scale = [row for row in rows if row.true != 0 or row.parameter in study.coefficients]
    digits = decimals(study, pd.Series([row.rmse for row in has_scale], dtype=float))
    entries = {row.model: entry(row, digits) for row in rows}
    truths = filter(None, dict.fromkeys(number(row.true, digits) for row in rows))
    by_model = (entries.get(model, "") for model in study.results.models)
    return [study.label(rows[0].parameter), " or ".join(truths), *by_model]


def by_cell(study: Performance, table: Table, measure: str, most_rows: int) -> Table:
    """A row per cell and a column per model; with a single cell, a row per model."""
    frame = study.models
    digits = decimals(study, frame[measure].abs())
    shown = set(frame["model"][frame[measure].notna() | (frame["n"] == 0)])
    rows = {
        cell: [row for row in study.model_rows[cell] if row.model in shown]
        for cell in evenly(range(len(study.cells)), most_rows)
    }
    if len(study.cells) == 1:
        listed = [
            [study.label(r.model), with_mcse(r, measure, digits), successes(r)] for r in rows[0]
        ]
        return replace(table, header=["Model", "Value", "Successful fits"], rows=listed)
    header = [study.label(row.model) for row in rows[0]]
    blocks = {cell: [[with_mcse(row, measure, digits) for row in rows[cell]]] for cell in rows}
    if study.failed or study.results.missing:
        header.append("Failed fits")
        for cell, (row,) in blocks.items():
            row.append(_failures(study, cell))
    else:
        table = replace(table, note=f"{table.note} No fit failed.")
    return stacked(study, replace(table, header=header, label_columns=0), blocks)


def stacked(study: Performance, table: Table, blocks: Mapping[int, list[list[str]]]) -> Table:
    """Each cell's rows in turn, led by its grid values."""
    rows: list[list[str]] = []
    rules = []
    for cell, block in blocks.items():
        if len(block) > 1 and rows:
            rules.append(len(rows))
        values = [str(study.cells[cell][name]) for name in study.variables]
        rows += [[*values, *row] for row in block]
    note = table.note
    if len(blocks) < len(study.cells):
        note += f" Shows {len(blocks)} of {len(study.cells):,} cells; the CSV files hold all."
    if study.results.missing:
        note += " The run is partial."
    header = [*map(study.label, study.variables), *table.header]
    labels = len(study.variables) + table.label_columns
    return Table(table.name, table.title, header, rows, note.strip(), labels, rules)


def with_mcse(row: Row, measure: str, digits: int) -> str:
    """To three decimals at least, since Monte Carlo errors are small."""
    return bracketed(getattr(row, measure), getattr(row, f"{measure}_mcse"), max(digits, 3))


def successes(row: Row) -> str:
    return f"{row.n:,} of {row.n_run:,}"


def decimals(study: Performance, sizes: pd.Series) -> int:
    """More than were asked for, if numbers on a small scale would all show as zero."""
    largest, digits = sizes.max(), study.settings.digits
    return 1 - floor(log10(largest)) if 1e-12 < largest < 10**-digits else digits


def _failures(study: Performance, cell: int) -> str:
    rows = study.model_rows[cell]
    failed = [f"{study.label(r.model)}: {r.n_run - r.n:,}" for r in rows if r.n < r.n_run]
    return "; ".join(failed) or ("0" if any(row.n_run for row in rows) else "not run")

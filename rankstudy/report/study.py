"""The report of a study: CSV files, tables, figures, a page, and a short text for the terminal."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pandas as pd
from rich.console import Console, ConsoleOptions, RenderResult

from rankstudy.report import study_tables as tables
from rankstudy.report.chart import Chart
from rankstudy.report.csv import csv_text
from rankstudy.report.page import (
    Block,
    Bullets,
    Notice,
    Page,
    Section,
    on_terminal,
    provenance,
    write_page,
    yaml_block,
)
from rankstudy.report.performance import Performance, measure_study
from rankstudy.report.table import Table
from rankstudy.settings.report import CSV_FILES, ReportSettings
from rankstudy.study.chunks import ESTIMATES
from rankstudy.study.results import StudyResults
from rankstudy.wording import counted
from rankstudy.written import writing

TERMINAL_ROWS = 16
MAX_MESSAGES = 3  # per model


@dataclass(frozen=True, eq=False, repr=False)
class StudyReport:
    """The CSV files as frames. A rich console's `print` shows the main tables."""

    folder: Path
    summary: pd.DataFrame
    summary_common: pd.DataFrame
    models: pd.DataFrame
    differences: pd.DataFrame
    model_differences: pd.DataFrame
    counts: pd.DataFrame
    highlights: Sequence[Block]

    @cached_property
    def estimates(self) -> pd.DataFrame:
        """Every stored estimate, read when first asked for."""
        return pd.read_parquet(self.folder / ESTIMATES)

    def __repr__(self) -> str:
        return f"<StudyReport in {self.folder}>"

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        return on_terminal(self.highlights, notice_style="bold yellow")


def write_report(results: StudyResults, folder: Path, figures: bool = True) -> StudyReport:
    settings = ReportSettings.model_validate(results.config.get("report") or {})
    study = measure_study(results, settings)
    frames = {name: study.with_grid(getattr(study, name)) for name in CSV_FILES}
    with writing(folder, "report") as output:
        for name, frame in frames.items():
            if len(frame):
                text = csv_text(frame, digits=12 if name == "summary" else 6)
                output.write(CSV_FILES[name], text)
        charts = _figures(study) if figures and settings.figures != () else []
        write_page(output, _page(study, charts))
    undrawn = [notice for notice in charts if isinstance(notice, Notice)]
    return StudyReport(folder, **frames, highlights=[*_filled(_highlights(study)), *undrawn])


def _figures(study: Performance) -> list[Chart | Notice]:
    from rankstudy.report.figures.choice import draw_figures  # matplotlib is slow to import

    return draw_figures(study)


def _page(study: Performance, charts: Sequence[Chart | Notice]) -> Page:
    results, settings = study.results, study.settings
    sections = [
        Section("Failures", [*_partial(results), *_failures(study)]),
        Section("Aims", [settings.aims or _aims(study)]),
        Section("Data-generating process", _filled(_process(study))),
        Section("Estimands", list(_estimands(study))),
        Section("Methods", list(_methods(results))),
        Section("Performance", _filled(_performance(study, charts))),
        provenance(results.config, results.versions),
    ]
    return Page(settings.title or results.name, _size(study), sections)


def _highlights(study: Performance) -> Iterator[Block]:
    yield f"{study.results.name}: {_size(study)}"
    yield from _partial(study.results)
    yield from _failures(study) if study.failed else ["No fit failed."]
    if len(study.cells) == 1:
        yield from (tables.counts(study), tables.estimates(study))
    elif not (study.has("mean_rmse") or study.has("probability_rmse")):
        yield tables.estimates(study)
    yield tables.mean_rmse(study, TERMINAL_ROWS)
    yield tables.model_measure(study, "probability_rmse", most_rows=TERMINAL_ROWS)
    if study.varies_design:
        yield tables.power(study, TERMINAL_ROWS)


def _filled(blocks: Iterator[Block]) -> list[Block]:
    return [block for block in blocks if not isinstance(block, Table) or block.rows]


def _size(study: Performance) -> str:
    results = study.results
    sizes = (
        counted(len(study.cells), "cell"),
        counted(results.replications, "replication"),
        counted(len(results.models), "model"),
    )
    return " × ".join(sizes) + (" (partial run)" if results.missing else "")


def _partial(results: StudyResults) -> Iterator[Block]:
    if results.missing:
        yield Notice("This run is partial: the results cover only the fits that are finished.")
        yield Bullets(results.missing)


def _failures(study: Performance) -> Iterator[Block]:
    fits = counted(study.models["n_run"].sum(), "fit")
    if failed := study.failed:
        yield Notice(f"{failed:,} of {fits} failed. A model's measures describe its successes.")
    else:
        yield f"None of the {fits} failed."
    yield tables.failures(study)
    reasons = [
        f"{study.label(model)}, {counted(times, 'time')}: {message[:300]}"
        for model, messages in study.failure_messages.items()
        for message, times in sorted(messages.items(), key=lambda m: (-m[1], m[0]))[:MAX_MESSAGES]
    ]
    if reasons:
        yield Bullets(reasons)


def _aims(study: Performance) -> str:
    label = study.label
    models = ", ".join(map(label, study.results.models))
    aim = f"To measure how well each model recovers the process behind the data: {models}."
    if variables := ", ".join(map(label, study.variables)):
        return f"{aim} The study varies {variables}."
    return aim


def _process(study: Performance) -> Iterator[Block]:
    results = study.results
    yield yaml_block(results.config.get("dgp", {}))
    if results.grid:
        yield "Each $name takes every value of its grid variable:"
        yield Bullets([f"{name}: {', '.join(map(str, vs))}" for name, vs in results.grid.items()])
        grid = results.config.get("grid", {})
        if cases := {
            name: own for name, own in grid.items() if isinstance(own, dict) and "cases" in own
        }:
            yield yaml_block(cases)
    if results.cells_left_out:
        yield f"Left out, because `rest` is negative: {counted(results.cells_left_out, 'cell')}."
    yield tables.counts(study)


def _estimands(study: Performance) -> Iterator[Block]:
    label, coefficients = study.label, study.coefficients
    if coefficients:
        yield f"The coefficients behind the mean RMSE: {', '.join(map(label, coefficients))}."
    if others := [name for name in study.parameters if name not in coefficients]:
        yield f"Other parameters: {', '.join(map(label, others))}."
    yield "Each cell has its own true values. A parameter without one has no bias or coverage."


def _methods(results: StudyResults) -> Iterator[Block]:
    yield "In each replication, every model is fitted to the same data."
    yield yaml_block(results.config.get("models", {}))


def _performance(study: Performance, charts: Sequence[Chart | Notice]) -> Iterator[Block]:
    yield from charts
    yield from (tables.mean_rmse(study), tables.differences(study))
    if study.varies_design:
        yield from (tables.power(study), tables.rmse_by_design(study))
    for table in (tables.estimates, tables.bias, tables.coverage, tables.ratios):
        yield table(study)
    yield from (*tables.selection(study), *tables.scores(study))
    yield tables.replications_needed(study)

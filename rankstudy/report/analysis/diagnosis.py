"""The output of `diagnose`."""

import json
from dataclasses import asdict
from math import isfinite
from pathlib import Path
from typing import Any

from rich.console import Console

from rankstudy.analysis.bootstrap import LEVEL
from rankstudy.analysis.diagnose import Diagnosis
from rankstudy.report.analysis import tables
from rankstudy.report.analysis.output import account_block, print_report, publish
from rankstudy.report.page import Block, Notice, Page, Section, provenance
from rankstudy.report.table import Table
from rankstudy.report.text import bracketed, number
from rankstudy.study.versions import all_versions
from rankstudy.wording import counted


def print_diagnosis(result: Diagnosis, console: Console | None = None) -> None:
    blocks = [_models(result), *tables.failures(result.fits), *_tests(result), *_ranks(result)]
    print_report(result.account, [*blocks, *_verdict(result)], console)


def write_diagnosis(result: Diagnosis, folder: Path) -> None:
    from rankstudy.report.analysis.depth_plot import depth_plots

    estimates = tables.estimates_table(result.fits, "diagnosis-estimates")
    sections = [
        Section("Verdict", [*_verdict(result), *_tests(result)]),
        Section("How many ranks can I trust?", [*_ranks(result), *depth_plots(result)]),
        Section("Models", [*tables.failures(result.fits), _models(result), estimates]),
        Section("Data", [account_block(result.account)]),
        provenance(result.config, all_versions()),
    ]
    page = Page(result.name, "Do people differ in ranking ability, in taste, or both?", sections)
    text = json.dumps(_without_nan(_record(result)), indent=2, ensure_ascii=False, allow_nan=False)
    publish(folder, "diagnose", {"diagnosis.json": text + "\n"}, page)


def _verdict(result: Diagnosis) -> list[Block]:
    headline = Notice(f"{result.headline} {result.explanation}")
    return [headline, *(f"Caution: {caution}" for caution in result.cautions)]


def _models(result: Diagnosis) -> Table:
    return tables.models_table(result.models, name="diagnosis-models")


def _tests(result: Diagnosis) -> list[Table]:
    if not result.tests:
        return []
    rows = [
        [
            test.kind,
            test.null,
            number(test.statistic, 2),
            bracketed(test.p_value, test.p_value_mcse, len(str(max(test.samples, 100)))),
            f"{test.failed}/{test.samples}",
            bracketed(test.power, test.power_mcse, 2),
        ]
        for test in result.tests
    ]
    note = (
        f"Each null is tested against the {result.tests[0].alternative}, at {LEVEL:.0%}, by "
        "parametric bootstrap. Monte Carlo errors in brackets."
    )
    if result.random:
        note += f" Random: {', '.join(f'{k} ({law})' for k, law in result.random.items())}."
    for test in result.tests:
        if test.power_against:
            note += f" Power for {test.kind}: if {test.power_against}."
        if test.unidentified:
            note += (
                f" In {counted(test.unidentified, 'sample')} for {test.kind}, a model was "
                "unidentified and its highest log-likelihood was used."
            )
    header = ["Test", "Null", "LR", "p-value", "Failed", "Power"]
    if not any(row[-1] for row in rows):
        header, rows = header[:-1], [row[:-1] for row in rows]
    return [Table("diagnosis-tests", "Tests", header, rows, note, label_columns=2)]


def _ranks(result: Diagnosis) -> list[Block]:
    agreeing, contrasts = result.agreeing_ranks, result.contrasts
    if agreeing is None:
        return ["Ranks cannot be compared: the ROL has estimates at fewer than two depths."]
    rows = [
        [
            f"{r.depth} against {r.against}",
            number(r.statistic, 2),
            str(r.df),
            tables.p_value(r.p_value),
        ]
        for r in contrasts.dropna().itertuples()
    ]
    if agreeing == contrasts["depth"].max():
        note = "No rank departs significantly from the ranks before it."
    else:
        kept = "first rank" if agreeing == 1 else f"top {agreeing} ranks"
        note = f"Beyond the {kept}, the ROL's coefficients change. Differences in ability or in "
        note += "taste can do this."
    note += " The level is 5% over all contrasts."
    header = ["Depth", "χ²", "df", "p"]
    return [Table("diagnosis-contrasts", "Hausman contrasts of the ROL", header, rows, note)]


def _record(result: Diagnosis) -> dict[str, Any]:
    return {
        "verdict": result.verdict,
        "tested": result.tested,
        "headline": result.headline,
        "explanation": result.explanation,
        "cautions": result.cautions,
        "level": LEVEL,
        "random": dict(result.random),
        "tests": {test.kind: asdict(test) | {"rejects": test.rejects} for test in result.tests},
        "models": result.models.to_dict("records"),
        "coefficients": result.coefficients.to_dict("records"),
        "agreeing_ranks": result.agreeing_ranks,
        "contrasts": result.contrasts.to_dict("records"),
        "by_depth": result.by_depth.to_dict("records"),
        "scales": result.scales.to_dict("records"),
    }


def _without_nan(value: Any) -> Any:
    """JSON has null, and no nan."""
    if isinstance(value, dict):
        return {key: _without_nan(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_without_nan(item) for item in value]
    return None if isinstance(value, float) and not isfinite(value) else value

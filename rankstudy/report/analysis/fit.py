"""The output of `fit`."""

from pathlib import Path

from rich.console import Console

from rankstudy.analysis.planning import Plan
from rankstudy.analysis.result import Analysed
from rankstudy.report.analysis import fit_tables, tables
from rankstudy.report.analysis.output import account_block, print_report, publish
from rankstudy.report.analysis.plan import PLAN_FILE, plan_files
from rankstudy.report.csv import csv_text
from rankstudy.report.page import Block, Code, Page, Section, provenance
from rankstudy.study.versions import all_versions
from rankstudy.wording import counted

ALWAYS_WRITTEN = ("coefficients", "models")
WRITTEN_IF_ANY = (
    *("counts", "fitted_counts", "ratios", "posteriors", "holdout", "confusion"),
    *("predicted_counts", "predictions", "effects", "brant"),
)


def print_fit(result: Analysed, console: Console | None = None) -> None:
    brant = result.brant.groupby("model", sort=False).head(1)  # the test of all terms together
    blocks = [
        fit_tables.observed(result.counts),
        tables.estimates_table(result.fits),
        *fit_tables.ratios(result.ratios),
        tables.models_table(result.models, result.baseline),
        *fit_tables.brant(brant),
        *fit_tables.holdout(result.scored),
        *fit_tables.shares(result.predicted_counts, "predicted-shares"),
    ]
    print_report(result.account, [*blocks, *result.notes, *tables.failures(result.fits)], console)


def write_fit(result: Analysed, folder: Path) -> list[str]:
    """Returns sentences that the user should see."""
    frames = {name: getattr(result, name) for name in ALWAYS_WRITTEN + WRITTEN_IF_ANY}
    files: dict[str, str | bytes] = {
        f"{name}.csv": csv_text(frame)
        for name, frame in frames.items()
        if name in ALWAYS_WRITTEN or not frame.empty
    }
    plan, notices = plan_files(result.plan, folder)
    publish(folder, "fit", files | plan, _page(result, notices))
    return notices


def _page(result: Analysed, plan_notices: list[str]) -> Page:
    from rankstudy.report.analysis.coefficient_plot import coefficient_plots

    estimates: list[Block] = [
        tables.estimates_table(result.fits),
        *result.notes,
        *coefficient_plots(result.fits),
        *fit_tables.ratios(result.ratios),
    ]
    fit = [
        tables.models_table(result.models, result.baseline),
        *fit_tables.shares(result.fitted_counts, "fitted-shares", result.counts),
        *fit_tables.expected_ranks(result.fitted_counts, "fitted-ranks"),
        *fit_tables.brant(result.brant),
    ]
    holdout = [
        *fit_tables.holdout(result.scored),
        *fit_tables.confusions(result.confusion),
    ]
    sections = [
        Section("Data", [account_block(result.account), fit_tables.observed(result.counts)]),
        Section("Failures", tables.failures(result.fits)),
        Section("Estimates", estimates),
        Section("Fit", fit),
        Section("Marginal effects", fit_tables.effects(result.effects)),
        Section("Hold-out", holdout),
        Section("New data", _new_data(result)),
        Section("Planning", plan_notices or _planning(result)),
        provenance(result.survey.config, all_versions()),
    ]
    people = int(result.models["n"].iloc[0])
    return Page(result.name, f"{counted(len(result.fits), 'model')} of {people:,} people", sections)


def _new_data(result: Analysed) -> list[Block]:
    if result.new is None:
        return []
    return [
        account_block(result.new.account),
        *fit_tables.shares(result.predicted_counts, "predicted-shares"),
        *fit_tables.expected_ranks(result.predicted_counts, "predicted-ranks"),
    ]


def _planning(result: Analysed) -> list[Block]:
    if not isinstance(result.plan, Plan):
        return []
    return [
        f"Beside this page is a study whose truth is the model '{result.plan.truth}'. It gives "
        "power and RMSE for each sample size and number of ranks asked for. To run it, go to "
        "the folder that holds this page, or put that folder's path before the file's name:",
        Code(f"rankstudy run {PLAN_FILE}"),
    ]

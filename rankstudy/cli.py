"""The command line: arguments in, text out."""

import gc
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from rankstudy import api
from rankstudy.errors import InputError

if TYPE_CHECKING:
    from rich.console import Console

PIPED_WIDTH = 160  # tables are not squeezed to 80 columns in a log

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

StudyFile = Annotated[Path, Argument(metavar="STUDY.yaml", show_default=False)]
AnalysisFile = Annotated[Path, Argument(metavar="ANALYSIS.yaml", show_default=False)]
Out = Annotated[Path | None, Option(metavar="DIR", help="Default: results/<name>.")]
Data = Annotated[Path | None, Option(metavar="FILE", help="Read this in place of `data.path`.")]
Jobs = Annotated[int | None, Option(metavar="N", min=1, help="Workers. Default: all cores.")]
Figures = Annotated[bool, Option(help="Draw the figures.")]


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"rankstudy {version('rankstudy')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, Option("--version", callback=_print_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Monte Carlo studies and survey fits of ranked and ordered choice models.

    Start with `rankstudy init`, then `rankstudy run study.yaml`.
    """


@app.command()
def init(
    template: Annotated[str, Argument(help="study, grid, analysis or ordered.")] = "study",
) -> None:
    """Write a commented config to start from."""
    from rankstudy.config.templates import write_template

    path = write_template(template)
    command = "fit" if template == "analysis" else "run"
    print(f"Wrote {path}. Edit it, then: rankstudy {command} {path}")


@app.command()
def run(
    config: StudyFile,
    out: Out = None,
    jobs: Jobs = None,
    replications: Annotated[
        int | None, Option(metavar="R", min=1, help="In place of the config's.")
    ] = None,
    shard: Annotated[
        str | None, Option(metavar="I/N", help="Do one part of N; `report` merges them.")
    ] = None,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Run on this Dask scheduler.")
    ] = None,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Check, list the work, and estimate time and disk.")
    ] = False,
    fresh: Annotated[
        bool, Option("--fresh", help="Discard the results that the folder holds.")
    ] = False,
    figures: Figures = True,
) -> None:
    """Simulate, fit every model and report.

    The same command resumes a stopped run, or adds replications, cells and models.
    """
    study = api.read_study(config, replications)
    folder = api.folder_for(study.name, out)
    if dry_run:
        from rankstudy.study import pilot

        print(pilot.dry_run(study, folder, jobs, shard, fresh))
        return
    from rankstudy.study.runner import run_study

    run_study(study, folder, jobs, shard, scheduler, fresh)
    if shard:
        print(f"Shard {shard} is done. When all are, run: rankstudy report {folder}")
    else:
        report(folder, figures)


@app.command()
def report(folder: Annotated[Path, Argument(metavar="DIR")], figures: Figures = True) -> None:
    """Rebuild tables and figures from stored estimates."""
    _console().print(api.rebuild_report(folder, figures=figures))
    _point_to(folder)


@app.command()
def check(
    config: StudyFile,
    against: Annotated[Path | None, Option(metavar="DIR", help="Default: results/<name>.")] = None,
    jobs: Jobs = None,
) -> None:
    """Rerun a study, and fail if its saved tables differ."""
    if differences := api.check(config, against, jobs=jobs):
        print("\n".join(differences))
        raise typer.Exit(1)
    print("The saved tables agree with a fresh run.")


@app.command()
def simulate(
    config: StudyFile,
    out: Annotated[Path, Option(metavar="FILE.csv", help="A new file to write.")],
    cell: Annotated[
        list[str] | None, Option(metavar="NAME=VALUE", help="A grid variable's value; repeat it.")
    ] = None,
    replication: Annotated[int, Option(metavar="I", min=1)] = 1,
) -> None:
    """Write the exact data of one replication."""
    data = api.replication_data(config, cell or [], replication)
    from rankstudy.report.simulated import write_simulated

    print(write_simulated(data, out))


@app.command()
def fit(config: AnalysisFile, data: Data = None, out: Out = None) -> None:
    """Fit models to a data file."""
    settings, document = api.read_analysis(config)
    folder = api.free_folder(settings.name, out)
    from rankstudy.analysis.fit import analyse
    from rankstudy.report.analysis import print_fit, write_fit

    result = analyse(settings, document, data)
    notices = write_fit(result, folder)  # first, so that a closed pipe loses nothing
    print_fit(result, _console())
    for notice in notices:
        print(notice)
    _point_to(folder)


@app.command()
def diagnose(
    config: AnalysisFile,
    data: Data = None,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="Default: results/<name>-diagnosis.")
    ] = None,
    samples: Annotated[
        int, Option(metavar="B", help="Bootstrap samples per test.")
    ] = api.BOOTSTRAP_SAMPLES,
    jobs: Jobs = None,
) -> None:
    """Do people differ in ranking ability, in taste, or both?"""
    settings, document = api.read_analysis(config)
    folder = api.folder_for(f"{settings.name}-diagnosis", out)
    result = api.run_diagnosis(settings, document, data, folder, samples, jobs)
    from rankstudy.report.analysis import print_diagnosis

    print_diagnosis(result, _console())
    _point_to(folder)


def _console() -> "Console":
    from rich.console import Console

    return Console(width=None if sys.stdout.isatty() else PIPED_WIDTH, highlight=False)


def _point_to(folder: Path) -> None:
    print(f"The full report is {folder / 'report.html'}")


def main() -> None:
    """Exit status: 0 done, 2 bad input, 1 anything else."""
    # A log in a narrow encoding must not cost a finished run its exit status.
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
    try:
        status = app(prog_name="rankstudy")
    except InputError as error:
        print(f"error: {error}", file=sys.stderr)
        status = 2
    except OSError as error:
        print(f"error: {error}", file=sys.stderr)
        status = 1
    except SystemExit as ending:
        status = ending.code
        if status == 130:  # typer's answer to Ctrl-C
            resumes = " The study resumes when you run the same command."
            print(f"Stopped.{resumes if sys.argv[1:2] == ['run'] else ''}", file=sys.stderr)
            status = 1
    gc.freeze()  # spares the interpreter a slow last collection of numba's and pandas' objects
    sys.exit(status)

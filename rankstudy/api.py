"""The commands, as Python functions.

Each imports what it needs only after its config is read, so that a mistake there shows at once.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd

    from rankstudy.analysis.diagnose import Diagnosis
    from rankstudy.analysis.result import Analysed
    from rankstudy.config.document import Document
    from rankstudy.data import Dataset
    from rankstudy.report.study import StudyReport
    from rankstudy.settings.analysis import Analysis
    from rankstudy.settings.study import Study

Place = str | PathLike[str]
Config = Place | Mapping[str, Any]

BOOTSTRAP_SAMPLES = 199
BOOTSTRAP_MODULES = ("rankstudy.analysis.bootstrap", "rankstudy.models.ranked.likelihood")


def run(
    config: Config,
    out: Place | None = None,
    *,
    jobs: int | None = None,
    replications: int | None = None,
    scheduler: str | None = None,
    fresh: bool = False,
    figures: bool = True,
) -> StudyReport:
    """Simulate, fit every model and report, into `out` (default: `results/<name>`).

    Whatever the folder already holds of this study is reused, unless `fresh` is set.
    """
    study = read_study(config, replications)
    return _run(study, folder_for(study.name, out), jobs, scheduler, fresh, figures)


def rebuild_report(folder: Place, *, figures: bool = True) -> StudyReport:
    """Rebuild a study's tables and figures from its stored estimates, fitting nothing."""
    from rankstudy.report.study import write_report
    from rankstudy.study.store import open_results

    return write_report(open_results(Path(folder)), Path(folder), figures)


def check(config: Config, against: Place | None = None, *, jobs: int | None = None) -> list[str]:
    """Rerun a study elsewhere, and list each cell of its saved tables that now differs."""
    study = read_study(config)
    from rankstudy.report.check import compare_reports

    with TemporaryDirectory() as scratch:
        _run(study, Path(scratch), jobs, scheduler=None, fresh=False, figures=False)
        return compare_reports(Path(scratch), folder_for(study.name, against))


def simulate(
    config: Config, cell: Mapping[str, Any] | None = None, replication: int = 1
) -> pd.DataFrame:
    """The exact data of one replication, in the long layout. `cell` holds the grid's values."""
    choices = [f"{name}={value}" for name, value in (cell or {}).items()]
    return replication_data(config, choices, replication).to_frame()


def fit(
    config: Config,
    data: Place | pd.DataFrame | None = None,
    out: Place | None = None,
    *,
    predict: Place | pd.DataFrame | None = None,
) -> Analysed:
    """Fit an analysis' models. `data` and `predict` stand in for the config's files.

    Files are written only if `out` is given.
    """
    settings, document = read_analysis(config)
    folder = None if out is None else free_folder(settings.name, out)
    from rankstudy.analysis.fit import analyse

    result = analyse(settings, document, data, predict)
    if folder:
        from rankstudy.report.analysis import write_fit

        write_fit(result, folder)
    return result


def diagnose(
    config: Config,
    data: Place | pd.DataFrame | None = None,
    out: Place | None = None,
    *,
    samples: int = BOOTSTRAP_SAMPLES,
    jobs: int | None = None,
) -> Diagnosis:
    """Test for differences in ranking ability and in taste. Files are written only to `out`."""
    return run_diagnosis(*read_analysis(config), data, out, samples, jobs)


def run_diagnosis(
    settings: Analysis,
    document: Document,
    data: Place | pd.DataFrame | None,
    out: Place | None,
    samples: int,
    jobs: int | None,
) -> Diagnosis:
    from rankstudy.study.workers import open_workers

    with open_workers(jobs) as workers:
        workers.preload(*BOOTSTRAP_MODULES)  # before this process' own slow imports
        folder = None if out is None else free_folder(settings.name, out)
        from rankstudy.analysis.diagnose import diagnose

        result = diagnose(settings, document, data, samples, workers)
    if folder:
        from rankstudy.report.analysis import write_diagnosis

        write_diagnosis(result, folder)
    return result


def read_study(config: Config, replications: int | None = None) -> Study:
    from rankstudy.config.study import load_study

    return load_study(config, replications)


def read_analysis(config: Config) -> tuple[Analysis, Document]:
    from rankstudy.config.analysis import load_analysis

    return load_analysis(config)


def folder_for(name: str, out: Place | None) -> Path:
    return Path("results", name) if out is None else Path(out)


def free_folder(name: str, out: Place | None) -> Path:
    """The folder for an analysis. An unfit one is refused before the work, not after."""
    from rankstudy.report.analysis import check_folder

    check_folder(folder := folder_for(name, out))
    return folder


def replication_data(config: Config, cell: Sequence[str], replication: int) -> Dataset:
    study = read_study(config)
    from rankstudy.study.replication import draw_data

    return draw_data(study, study.find_cell(cell), replication)


def _run(
    study: Study, folder: Path, jobs: int | None, scheduler: str | None, fresh: bool, figures: bool
) -> StudyReport:
    from rankstudy.study.runner import run_study

    run_study(study, folder, jobs, scheduler=scheduler, fresh=fresh)
    return rebuild_report(folder, figures=figures)

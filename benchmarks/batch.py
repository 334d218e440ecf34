"""What the runner and the store cost, on a study of tiny fits: 100 people, ROL."""

import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.cases import RNG, warm_up
from benchmarks.harness import (
    Result,
    duration,
    in_turns,
    rankstudy,
    saved,
    scratch,
    shipped,
    slower,
)
from rankstudy.config.study import load_study
from rankstudy.estimation.fitter import Fitter
from rankstudy.settings.study import Study
from rankstudy.simulation.ranked import simulate
from rankstudy.study.runner import run_study

FITS, ROUNDS = 2000, 61


def results() -> Iterator[Result]:
    warm_up()
    config = shipped("taste") | {"models": {"ROL": {"model": "rol"}}, "replications": FITS}
    config["dgp"]["individuals"] = 100
    study = load_study(config)
    with scratch() as folder:
        whole, bare = in_turns(
            lambda: _with_runner(study, folder / "one"), lambda: _bare(study), ROUNDS
        )
        detail = f"{duration(whole / FITS)} a fit; without them {duration(bare / FITS)}"
        yield Result("Added by runner and store", 100 * (whole / bare - 1), "%", detail, at_most=20)
        yield Result(
            "Fits redone by a rerun", run_study(study, folder / "one").computed, "", at_most=0
        )

        command = ("run", saved(config, folder / "tiny.yaml"), "--out", folder / "many", "--fresh")
        small, large = (
            rankstudy(*command, "--replications", fits, watch=True) for fits in (100_000, 1_000_000)
        )
    yield slower("1,000,000 fits over 100,000, with the report", large.seconds, small.seconds, 11)
    yield Result("Memory of its largest process", large.megabytes, " MB", at_most=1000)


def _bare(study: Study) -> float:
    dgp, model, start = study.cells[0].dgp, study.cells[0].models["ROL"], time.perf_counter()
    for _ in range(FITS):
        Fitter(simulate(dgp, RNG), dgp.terms).fit(model)
    return time.perf_counter() - start


def _with_runner(study: Study, folder: Path) -> float:
    start = time.perf_counter()
    run_study(study, folder, jobs=1, fresh=True)
    return time.perf_counter() - start

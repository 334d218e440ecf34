"""The thesis' design: 1,000 people, 4 alternatives, 10 coefficients."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from math import inf
from statistics import mean
from typing import Any

from benchmarks.cases import DESIGNS, mixed, ours, thesis_data, warm_up
from benchmarks.harness import (
    Fitting,
    Result,
    duration,
    faster,
    figure,
    median_round,
    race,
    rankstudy,
    saved,
    scratch,
    shipped,
)
from benchmarks.peers import xlogit

REPLICATIONS = 3000
RANDOM, DRAWS = ["w"], 500
SIMULATION_ERROR = 2  # by which draws may overstate the log-likelihood that quadrature gets right


def xlogit_seconds(stages: int = 3, random: list[str] | None = None) -> float:
    """One fit, as the mean over the designs. The mixed one measures work that no peer does."""
    return mean(xlogit(thesis_data(design), stages, random, DRAWS).seconds for design in DESIGNS)


def results() -> Iterator[Result]:
    warm_up()
    yield _compared("MNL", {"model": "mnl"}, partial(xlogit, stages=1), 3)
    yield _compared("ROL", {"model": "rol"}, partial(xlogit, stages=3), 5)
    peer = partial(xlogit, stages=3, random=RANDOM, draws=DRAWS)
    yield _compared("Mixed ROL, 500 Halton draws", mixed(RANDOM, DRAWS), peer, 75)
    work = "Mixed ROL, default integration, against the same"
    yield _compared(work, mixed(RANDOM), peer, 250, slack=SIMULATION_ERROR)
    work = "LCROL, default starts, against the same"
    yield _compared(work, {"model": "lcrol"}, peer, 200, slack=inf)  # another model
    yield from _whole_replications()


def _compared(
    work: str, model: dict[str, Any], peer: Fitting, target: float, slack: float = 0.01
) -> Result:
    """The time for one data set of each of the thesis' two simulations."""
    own = partial(ours, model=model)
    pairs = [race(partial(thesis_data, design), own, peer, slack) for design in DESIGNS]
    result = faster(work, *map(mean, zip(*pairs, strict=True)), target)
    taste, ability = (figure(theirs / seconds) for seconds, theirs in pairs)
    return replace(result, detail=f"{result.detail}; taste {taste}×, ability {ability}×")


def _whole_replications() -> Iterator[Result]:
    config = shipped("ability") | {"replications": REPLICATIONS // 2}
    del config["models"]["Mixed LCROL"]
    config["grid"] = {"design": {"cases": {name: shipped(name)["dgp"] for name in DESIGNS}}}
    config["dgp"] = "$design"
    with scratch() as folder:
        command = ("run", saved(config, folder / "study.yaml"), "--out", folder / "out", "--fresh")
        against_peer, against_one = [], []
        for _ in range(5):
            peer = xlogit_seconds(1) + xlogit_seconds() + xlogit_seconds(random=RANDOM)
            one, two = (rankstudy(*command, "--no-figures", "--jobs", n).seconds for n in (1, 2))
            against_peer.append((one / REPLICATIONS, peer))
            against_one.append((two, one))
        memory = rankstudy(*command, "--replications", 500, watch=True).megabytes
    yield faster("A whole replication, by the command", *median_round(against_peer), 100)
    two, one = median_round(against_one)
    detail = f"{duration(two)}; one worker {duration(one)}"
    yield Result("Two workers", one / two, "×", detail, at_least=1.8)
    yield Result("Memory of the largest process", memory, " MB", at_most=400)

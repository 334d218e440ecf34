"""The thesis' design: 1,000 people, 4 alternatives, 10 coefficients."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from statistics import mean

from benchmarks.cases import DESIGNS, mixed, ours, thesis_data, warm_up
from benchmarks.harness import (
    Result,
    Timed,
    duration,
    faster,
    figure,
    median_seconds,
    rankstudy,
    require_same_optimum,
    saved,
    scratch,
    shipped,
)
from benchmarks.peers import xlogit

REPLICATIONS = 3000


@cache
def xlogit_mixed_seconds() -> float:
    """The yardstick for work that no peer does."""
    return mean(_by_design([xlogit(data, 3, ["w"], 500) for data in thesis_data(6)]))


def results() -> Iterator[Result]:
    warm_up()
    xlogit_total = 0.0
    for label, stages, target in (("MNL", 1, 3), ("ROL", 3, 5)):
        sets = list(thesis_data(200))
        own = [ours(data, {"model": label.lower()}) for data in sets]
        peer = [xlogit(data, stages) for data in sets]
        require_same_optimum(own, peer)
        xlogit_total += mean(_by_design(peer))
        yield _compared(label, own, peer, target)

    sets = list(thesis_data(40))
    peer = [xlogit(data, 3, ["w"], 500) for data in sets[:10]]
    own = [ours(data, mixed(["w"], 500)) for data in sets]
    require_same_optimum(own, peer)
    yield _compared("Mixed ROL, 500 Halton draws", own, peer, 75)
    for label, model, target in (
        ("Mixed ROL, default integration, against the same", mixed(["w"]), 250),
        ("LCROL, default starts, against the same", {"model": "lcrol"}, 200),
    ):
        yield _compared(label, [ours(data, model) for data in sets], peer, target)
    yield from _whole_replications(xlogit_total + mean(_by_design(peer)))


def _by_design(runs: list[Timed]) -> tuple[float, float]:
    return median_seconds(runs[::2]), median_seconds(runs[1::2])


def _compared(work: str, own: list[Timed], peer: list[Timed], target: float) -> Result:
    """The time for one data set of each of the thesis' two simulations."""
    ours_seconds, theirs = _by_design(own), _by_design(peer)
    result = faster(work, mean(ours_seconds), mean(theirs), target)
    taste, ability = (figure(b / a) for a, b in zip(ours_seconds, theirs, strict=True))
    return replace(result, detail=f"{result.detail}; taste {taste}×, ability {ability}×")


def _whole_replications(xlogit_total: float) -> Iterator[Result]:
    config = shipped("ability") | {"replications": REPLICATIONS // 2}
    del config["models"]["Mixed LCROL"]
    config["grid"] = {"design": {"cases": {name: shipped(name)["dgp"] for name in DESIGNS}}}
    config["dgp"] = "$design"
    with scratch() as folder:
        command = ("run", saved(config, folder / "study.yaml"), "--out", folder / "out", "--fresh")
        one, two = (rankstudy(*command, "--no-figures", "--jobs", jobs).seconds for jobs in (1, 2))
        memory = rankstudy(*command, "--replications", 500, watch=True).megabytes
    yield faster("A whole replication, by the command", one / REPLICATIONS, xlogit_total, 100)
    detail = f"{duration(two)}; one worker {duration(one)}"
    yield Result("Two workers", one / two, "×", detail, at_least=1.8)
    yield Result("Memory of the largest process", memory, " MB", at_most=400)

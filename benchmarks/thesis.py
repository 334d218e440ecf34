"""The thesis' design: 1,000 people, 4 alternatives, 10 coefficients."""

from collections.abc import Iterator
from functools import cache

from benchmarks.cases import mixed, ours, thesis_data, warm_up
from benchmarks.harness import (
    Result,
    duration,
    faster,
    median_seconds,
    race,
    rankstudy,
    saved,
    scratch,
    shipped,
)
from benchmarks.peers import xlogit

REPLICATIONS = 3000


@cache
def xlogit_mixed_seconds() -> float:
    """The yardstick for work that no peer does."""
    return median_seconds([xlogit(data, 3, ["w"], 500) for data in thesis_data(6)])


def results() -> Iterator[Result]:
    warm_up()
    xlogit_total = 0.0
    for label, stages, target in (("MNL", 1, 3), ("ROL", 3, 5)):
        sets = list(thesis_data(200))
        own = [ours(data, {"model": label.lower()}) for data in sets]
        ours_seconds, theirs = race(own, [xlogit(data, stages) for data in sets])
        xlogit_total += theirs
        yield faster(label, ours_seconds, theirs, target)

    sets = list(thesis_data(40))
    peer = [xlogit(data, 3, ["w"], 500) for data in sets[:6]]
    halton, theirs = race([ours(data, mixed(["w"], 500)) for data in sets], peer)
    yield faster("Mixed ROL, 500 Halton draws", halton, theirs, 75)
    for label, model, target in (
        ("Mixed ROL, default integration", mixed(["w"]), 250),
        ("LCROL, default starts", {"model": "lcrol"}, 200),
    ):
        own_seconds = median_seconds([ours(data, model) for data in sets])
        yield faster(label, own_seconds, theirs, target, "xlogit's mixed ROL")
    yield from _whole_replications(xlogit_total + theirs)


def _whole_replications(xlogit_total: float) -> Iterator[Result]:
    config = shipped("taste") | {"replications": REPLICATIONS}
    del config["models"]["Mixed LCROL"]
    config["models"]["LCROL (p0 = 0)"] = {"model": "lcrol", "classes": [1, 2, 3]}
    with scratch() as folder:
        command = ("run", saved(config, folder / "study.yaml"), "--out", folder / "out", "--fresh")
        one, two = (rankstudy(*command, "--no-figures", "--jobs", jobs).seconds for jobs in (1, 2))
        memory = rankstudy(*command, "--replications", 1000, watch=True).megabytes
    yield faster("A whole replication, by the command", one / REPLICATIONS, xlogit_total, 100)
    detail = f"{duration(two)}; one worker {duration(one)}"
    yield Result("Two workers", one / two, "×", detail, at_least=1.8)
    yield Result("Memory of the largest process", memory, " MB", at_most=400)

"""`rankstudy diagnose` on all cores, with its default 199 bootstrap samples per test."""

from collections.abc import Iterator
from functools import partial

from benchmarks.cases import DESIGNS, thesis_data, warm_up
from benchmarks.harness import Result, duration, in_turns, scratch
from benchmarks.survey import by_command
from benchmarks.thesis import RANDOM, xlogit_seconds


def results() -> Iterator[Result]:
    warm_up()
    for truth in DESIGNS:
        seconds, peer = in_turns(partial(_diagnose, truth), partial(xlogit_seconds, random=RANDOM))
        detail = f"{duration(seconds)}; one xlogit fit {duration(peer)}"
        yield Result(f"Data with varying {truth}", seconds / peer, " fits", detail, at_most=5)


def _diagnose(truth: str) -> float:
    with scratch() as folder:
        return by_command("diagnose", thesis_data(truth), {"model": "rol"}, folder).seconds

"""`rankstudy diagnose` on all cores, with its default 199 bootstrap samples per test."""

from collections.abc import Iterator

from benchmarks.cases import DESIGNS, thesis_data, warm_up
from benchmarks.harness import Result, duration, scratch
from benchmarks.survey import by_command
from benchmarks.thesis import xlogit_mixed_seconds


def results() -> Iterator[Result]:
    warm_up()
    for truth, data in zip(DESIGNS, thesis_data(2), strict=True):
        with scratch() as folder:
            seconds = by_command("diagnose", data, {"model": "rol"}, folder).seconds
        peer = xlogit_mixed_seconds()
        detail = f"{duration(seconds)}; one xlogit fit {duration(peer)}"
        yield Result(f"Data with varying {truth}", seconds / peer, " fits", detail, at_most=5)

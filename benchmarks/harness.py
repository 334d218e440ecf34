"""Timing, and results beside their targets."""

import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory, TemporaryFile
from typing import Any, NamedTuple

import psutil
import yaml

ROOT = Path(__file__).parent.parent


@dataclass(frozen=True)
class Result:
    work: str
    measured: float
    unit: str
    detail: str = ""
    at_least: float | None = None
    at_most: float | None = None

    @property
    def is_met(self) -> bool:
        if self.at_least is not None:
            return self.measured >= self.at_least
        return self.at_most is None or self.measured <= self.at_most

    def __str__(self) -> str:
        bound = f"≥ {self.at_least:g}" if self.at_least is not None else f"≤ {self.at_most or 0:g}"
        has_target = self.at_least is not None or self.at_most is not None
        target = (
            f"{bound}{self.unit} | {'met' if self.is_met else 'MISSED'}" if has_target else " |"
        )
        return f"| {self.work} | {figure(self.measured)}{self.unit} | {target} | {self.detail} |"


def figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def duration(seconds: float) -> str:
    return f"{figure(seconds)} s" if seconds >= 1 else f"{figure(seconds * 1000)} ms"


def faster(work: str, ours: float, theirs: float, target: float, peer: str = "xlogit") -> Result:
    detail = f"{duration(ours)}; {peer} {duration(theirs)}"
    return Result(work, theirs / ours, "×", detail, at_least=target)


def slower(work: str, long: float, short: float, limit: float) -> Result:
    return Result(work, long / short, "×", f"{duration(long)}; {duration(short)}", at_most=limit)


class Timed(NamedTuple):
    seconds: float
    loglik: float


def timed(fit: Callable[[], float]) -> Timed:
    start = time.perf_counter()
    loglik = fit()
    return Timed(time.perf_counter() - start, loglik)


def median_seconds(runs: Sequence[Timed]) -> float:
    return median(run.seconds for run in runs)


def require_same_optimum(
    ours: Sequence[Timed], theirs: Sequence[Timed], slack: float = 0.01
) -> None:
    """Speed counts only if our optimum is as high as the peer's."""
    for own, peer in zip(ours, theirs, strict=False):
        assert own.loglik >= peer.loglik - slack, f"{own.loglik} is below {peer.loglik}"


def race(
    ours: Sequence[Timed], theirs: Sequence[Timed], slack: float = 0.01
) -> tuple[float, float]:
    require_same_optimum(ours, theirs, slack)
    return median_seconds(ours), median_seconds(theirs)


class Process(NamedTuple):
    seconds: float
    megabytes: float  # the peak of the largest process, if it was watched
    errors: str


def python(*arguments: object, watch: bool = False, status: int = 0, **options: Any) -> Process:
    """Watching memory takes a little time, so runs that need both cores go without it."""
    with TemporaryFile("w+") as errors:
        start, peak = time.perf_counter(), 0
        command = [sys.executable, *map(str, arguments)]
        process = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=errors, **options)
        while watch and process.poll() is None:
            with suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, *(member.memory_info().rss for member in family))
            time.sleep(0.02)
        ended, seconds = subprocess.Popen.wait(process), time.perf_counter() - start
        errors.seek(0)
        text = errors.read()
    assert ended == status, text
    return Process(seconds, peak / 1e6, text)


def rankstudy(*arguments: object, **options: Any) -> Process:
    return python("-m", "rankstudy", *arguments, **options)


@contextmanager
def scratch() -> Iterator[Path]:
    with TemporaryDirectory() as folder:
        yield Path(folder)


def shipped(name: str) -> dict[str, Any]:
    return yaml.safe_load((ROOT / "configs" / f"{name}.yaml").read_text(encoding="utf-8"))


def saved(config: dict[str, Any], path: Path) -> Path:
    path.write_text(yaml.safe_dump(config, sort_keys=False), encoding="utf-8")
    return path

"""Timing, and results beside their targets."""

import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import count, islice
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory, TemporaryFile
from typing import Any, NamedTuple, TypeVar

import psutil
import yaml

from rankstudy.data import Dataset

ROOT = Path(__file__).parent.parent
ROUNDS_PER_RACE, SECONDS_PER_RACE = 15, 12
LONG_RACE = 45  # seconds; past this, fewer than three rounds will do
SETS_PER_TURN, SECONDS_PER_TURN = 40, 0.4

T = TypeVar("T")
Pair = tuple[float, float]  # the seconds that two sides took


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


Fitting = Callable[[Any], Timed]


def timed(fit: Callable[[], float]) -> Timed:
    start = time.perf_counter()
    loglik = fit()
    return Timed(time.perf_counter() - start, loglik)


def median_seconds(runs: Iterable[Timed]) -> float:
    return median(run.seconds for run in runs)


def median_round(rounds: Iterable[Pair]) -> Pair:
    """The round with the median ratio. Of two, the one that favours the first side less."""
    ordered = sorted(rounds, key=lambda pair: pair[0] / pair[1])
    return ordered[len(ordered) // 2]


def in_turns(first: Callable[[], float], second: Callable[[], float], rounds: int = 5) -> Pair:
    """A shared machine can halve its speed for many seconds, so the two sides must alternate."""
    return median_round((first(), second()) for _ in range(rounds))


def race(draw: Callable[[], Dataset], ours: Fitting, peer: Fitting, slack: float = 0.01) -> Pair:
    """Our time and the peer's, in turns. Where both fit a data set, our optimum must be as high."""
    rounds: list[Pair] = []
    start = time.perf_counter()
    while len(rounds) < ROUNDS_PER_RACE:
        sets = _turn(draw() for _ in count())
        theirs, own = _turn(map(peer, sets), least=1), _turn(map(ours, sets))
        for (_, reached), (_, wanted) in zip(own, theirs, strict=False):
            assert reached >= wanted - slack, f"{reached} is below {wanted}"
        rounds.append((median_seconds(own), median_seconds(theirs)))
        if time.perf_counter() - start > (SECONDS_PER_RACE if len(rounds) > 2 else LONG_RACE):
            break
    return median_round(rounds)


def _turn(work: Iterable[T], least: int = 3) -> list[T]:
    """Several in a row, since the first few fits after other work find the caches cold."""
    done, end = [], time.perf_counter() + SECONDS_PER_TURN
    for result in islice(work, SETS_PER_TURN):
        done.append(result)
        if len(done) >= least and time.perf_counter() > end:
            break
    return done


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

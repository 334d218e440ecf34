"""Numbered tasks in parallel, in batches sized by measured time, with retries.

A task must depend on its number alone (see `seeds`), so that batching cannot change a result.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from itertools import count, islice
from math import ceil
from threading import Lock
from time import perf_counter
from typing import Any, NamedTuple, TypeVar
from warnings import catch_warnings, filterwarnings

from rankstudy.data import Ints
from rankstudy.study.processes import ATTEMPTS
from rankstudy.study.progress import progress
from rankstudy.study.workers import Workers

T = TypeVar("T")

BATCH_SECONDS = 0.5
SHORTEST_BATCH_SECONDS = 0.02
RECOUNT_SECONDS = 5


@dataclass(frozen=True, eq=False)
class Job:
    function: Callable[[Iterable[int]], Any]  # does the tasks with these numbers; must pickle
    numbers: range | Ints
    deaths: int = 0  # of workers that were running these tasks

    def __getitem__(self, part: slice) -> Job:
        return replace(self, numbers=self.numbers[part])

    def run_for(self, seconds: float) -> tuple[int, Any, float]:
        """Do tasks until the time is up. Returns how many, their value and the time taken."""
        started, done = perf_counter(), 0

        def while_there_is_time() -> Iterator[int]:
            nonlocal done
            for number in self.numbers:
                done += 1
                yield int(number)
                if perf_counter() - started > seconds:
                    return

        value = self.function(while_there_is_time())
        return done, value, perf_counter() - started


class Finished(NamedTuple):
    job: Job  # with the numbers that this batch covers
    value: Any  # None for a task that kept killing its workers
    seconds: float


def parallel_map(
    function: Callable[[int], T], total: int, unit: str, workers: Workers
) -> list[T | None]:
    """`function(1)` to `function(total)`, with progress. None stands for a task given up."""
    results: list[T | None] = [None] * total
    job = Job(partial(_each, function), range(1, total + 1))
    with progress(unit, total) as advance:
        for batch in run_jobs([job], workers):
            for number, value in zip(batch.job.numbers, batch.value or [None], strict=True):
                results[number - 1] = value
            advance(len(batch.job.numbers))
    return results


def _each(function: Callable[[int], T], numbers: Iterable[int]) -> list[T]:
    return [function(number) for number in numbers]


def run_jobs(
    jobs: Iterable[Job], workers: Workers, first_alone: bool = False
) -> Generator[Finished, None, None]:
    """Every task exactly once, in any order. `first_alone` lets one worker compile for all."""
    backlog = _Backlog(jobs)
    while backlog.waiting:
        yield from _one_round(backlog, workers, most=1 if first_alone else None)
        yield from backlog.retry_lost()
        first_alone = False


def _one_round(backlog: _Backlog, workers: Workers, most: int | None) -> Iterator[Finished]:
    """Until nothing waits, or a cluster has grown: joblib fixes how many batches are out."""
    backlog.workers, backlog.paused = workers.count(), False
    counted = perf_counter()
    with closing(_quietly(workers.run(islice(backlog.batches(), most)))) as answers:
        for answer in answers:
            if answer is not None:
                yield backlog.finish(answer)
            if perf_counter() - counted > RECOUNT_SECONDS:
                backlog.paused |= workers.count() > 1.2 * backlog.workers
                counted = perf_counter()


def _quietly(answers: Any) -> Generator[_Answer | None, None, None]:
    """joblib warns of cancelled work when a run is stopped, which is no news."""
    try:
        for answer in answers:  # noqa: UP028 (`yield from` would close it before the filter is set)
            yield answer
    finally:
        with catch_warnings():
            filterwarnings("ignore", module="joblib")
            answers.close()


class _Answer(NamedTuple):
    ticket: int
    done: int
    value: Any
    seconds: float


def _run_batch(ticket: int, batch: Job) -> _Answer:
    """Hands back what there was no time for, so a slow cell never holds much unsaved work."""
    return _Answer(ticket, *batch.run_for(2 * BATCH_SECONDS))


class _Backlog:
    """The tasks that wait and the batches that are out. joblib draws batches from its threads."""

    def __init__(self, jobs: Iterable[Job]) -> None:
        self._jobs = deque(job for job in jobs if len(job.numbers))
        self._out: dict[int, Job] = {}
        self._tickets = count()
        self._seconds_per_task = BATCH_SECONDS
        self._lock = Lock()
        self.waiting = sum(len(job.numbers) for job in self._jobs)
        self.workers = 1
        self.paused = False

    def batches(self) -> Iterator[Callable[[], _Answer]]:
        while self.waiting and not self.paused:
            with self._lock:
                job, size, ticket = self._jobs.popleft(), self._batch_size(), next(self._tickets)
                self.waiting -= len(job.numbers)
                self._put_back(job[size:])
                self._out[ticket] = batch = job[:size]
            yield partial(_run_batch, ticket, batch)

    def finish(self, answer: _Answer) -> Finished:
        with self._lock:
            batch = self._out.pop(answer.ticket)
            self._put_back(batch[answer.done :])
            self._seconds_per_task = max(answer.seconds / answer.done, 1e-6)
        return Finished(batch[: answer.done], answer.value, answer.seconds)

    def retry_lost(self) -> Iterator[Finished]:
        """After a round, what is still out died with its worker. Alone, a culprit shows itself."""
        while self._out:
            _, batch = self._out.popitem()
            batch = replace(batch, deaths=batch.deaths + 1)
            if batch.deaths == ATTEMPTS:
                yield Finished(batch, None, 0)
                continue
            for index in range(len(batch.numbers)):
                self._put_back(batch[index : index + 1])

    def _batch_size(self) -> int:
        """Shorter towards the end, so that the workers finish together."""
        share = self.waiting * self._seconds_per_task / (4 * self.workers)
        seconds = min(max(share, SHORTEST_BATCH_SECONDS), BATCH_SECONDS)
        return ceil(seconds / self._seconds_per_task)

    def _put_back(self, job: Job) -> None:
        if len(job.numbers):
            self._jobs.appendleft(job)
            self.waiting += len(job.numbers)

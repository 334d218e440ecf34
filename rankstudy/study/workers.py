"""Where batches run. joblib dispatches them; its own backends end the call if a worker dies."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from importlib import import_module
from queue import LifoQueue
from typing import Any, TypeVar

from joblib import Parallel, ParallelBackendBase, cpu_count, delayed
from threadpoolctl import threadpool_limits

from rankstudy.errors import InputError
from rankstudy.study.processes import ATTEMPTS, Child, Died

T = TypeVar("T")

MAX_JOBS = 1024
MAX_PRELOADED = 4  # the job may yet prove small, or its input bad


def one_blas_thread() -> threadpool_limits:
    """Takes effect at once; used as a context, it also puts the old limits back."""
    import_module("scipy.linalg")  # SciPy has a BLAS of its own, which must be loaded to be seen
    return threadpool_limits(1)


class Workers:
    """The simplest workers: this process alone."""

    def count(self) -> int:
        return 1

    def run(self, calls: Iterable[Callable[[], T]]) -> Iterator[T | None]:
        """The results as they come, and None for each call whose worker died."""
        with one_blas_thread():
            for call in calls:
                yield call()

    def preload(self, *modules: str) -> None:
        """Have other processes start and import these, while this one does something else."""

    def close(self) -> None:
        """Stop at once, whatever is running."""


class OtherProcesses(Workers, ParallelBackendBase):
    """A joblib backend in which a dead worker costs only the call that it was running."""

    supports_retrieve_callback = True

    def __init__(self, most_at_once: int) -> None:
        ParallelBackendBase.__init__(self, nesting_level=0)
        self._threads = ThreadPoolExecutor(most_at_once)

    @abstractmethod
    def call(self, function: Callable[[], T]) -> T:
        """Wait for a worker to run the function. Raises Died."""

    def run(self, calls: Iterable[Callable[[], T]]) -> Iterator[T | None]:
        parallel = Parallel(backend=self, n_jobs=-1, batch_size=1, return_as="generator_unordered")
        return parallel(delayed(call)() for call in calls)

    def effective_n_jobs(self, n_jobs: int) -> int:
        return max(self.count(), 2)  # given 1, joblib would run the calls in this process

    def submit(self, func: Callable[[], T], callback: Any = None) -> Future[T]:
        future = self._threads.submit(self.call, func)
        future.add_done_callback(callback)
        return future

    def retrieve_result_callback(self, out: Future[list[T]]) -> list[T] | list[None]:
        try:
            return out.result()
        except Died:
            return [None]

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)


class LocalProcesses(OtherProcesses):
    def __init__(self, jobs: int) -> None:
        super().__init__(jobs)
        self._children = [Child() for _ in range(jobs)]
        self._idle: LifoQueue[Child] = LifoQueue()  # so that a small job starts few processes
        for child in self._children:
            self._idle.put(child)

    def count(self) -> int:
        return len(self._children)

    def preload(self, *modules: str) -> None:
        for _ in self._children[:MAX_PRELOADED]:
            self._threads.submit(self.call, partial(_import_all, modules))

    def call(self, function: Callable[[], T]) -> T:
        child = self._idle.get()
        try:
            if not child.is_running:
                _wake(child)
            return child.call(function)
        finally:
            self._idle.put(child)

    def close(self) -> None:
        super().close()
        for child in self._children:
            child.close()


def _import_all(modules: Iterable[str]) -> None:
    for module in modules:
        import_module(module)


def _wake(child: Child) -> None:
    """A worker that cannot even start is the machine's fault, never a replication's."""
    for _ in range(ATTEMPTS):
        try:
            child.call(int)
        except Died as death:
            cause = death
        else:
            return
    raise ChildProcessError(f"worker processes die as they start ({cause}). Try --jobs 1.")


def worker_count(jobs: int | None) -> int:
    """By default, the cores that this process may use."""
    if jobs is not None and not 1 <= jobs <= MAX_JOBS:
        raise InputError(f"--jobs {jobs}: give 1 to {MAX_JOBS}, or leave it out to use all cores.")
    return jobs or cpu_count()


@contextmanager
def open_workers(jobs: int | None = None, scheduler: str | None = None) -> Iterator[Workers]:
    jobs = worker_count(jobs)
    workers: Workers
    if scheduler is not None:
        from rankstudy.study.cluster import Cluster

        workers = Cluster(scheduler)
    else:
        workers = Workers() if jobs == 1 else LocalProcesses(jobs)
    try:
        yield workers
    finally:
        workers.close()

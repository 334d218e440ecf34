"""A child process that runs one call at a time, and may crash or be stopped without harm."""

import ctypes
import multiprocessing
import os
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable
from multiprocessing.connection import Connection
from typing import Any, TypeVar

from joblib import ParallelBackendBase
from joblib.externals.loky.backend import get_context
from joblib.externals.loky.backend.utils import kill_process_tree

T = TypeVar("T")

ATTEMPTS = 3  # a call that has killed this many processes is given up
# Threaded linear algebra adds up in another order, which would change the last digits.
ONE_THREAD = dict.fromkeys(ParallelBackendBase.MAX_NUM_THREADS_VARS, "1")
PR_SET_PDEATHSIG = 1

_starting = threading.Lock()


class Died(Exception):
    """The process ended during a call."""


class Child:
    """Starts on first use, and again after it has died or been stopped."""

    def __init__(self) -> None:
        self._running: tuple[Any, Connection] | None = None
        self._closed = False

    @property
    def is_running(self) -> bool:
        return self._running is not None

    def call(self, function: Callable[[], T], time_limit: float | None = None) -> T:
        """Raises what the function raises, or Died, or TimeoutError."""
        process, pipe = self._running or self._start()
        try:
            pipe.send(function)
            answer = pipe.recv() if pipe.poll(time_limit) else None
        except (EOFError, ConnectionError):
            self._stop()
            raise Died(_cause_of_death(process.exitcode)) from None
        except BaseException:
            self._stop()  # or its late answer would be taken for the next call's
            raise
        if answer is None:
            self._stop()
            raise TimeoutError
        value, error = answer
        if error is not None:
            raise error
        return value

    def close(self) -> None:
        """May be called from another thread, whose call then raises Died."""
        with _starting:
            self._closed = True
        self._stop()

    def _start(self) -> tuple[Any, Connection]:
        with _starting:
            if self._closed:
                raise Died("it was closed")
            context = get_context("loky")
            pipe, other_end = context.Pipe()
            process = context.Process(
                target=_serve, args=(other_end, os.getpid()), env=ONE_THREAD, daemon=True
            )
            _start_even_in_a_daemon(process)
            other_end.close()
            self._running = process, pipe
            return process, pipe

    def _stop(self) -> None:
        running, self._running = self._running, None
        if running:
            kill_process_tree(running[0])  # a user's function may have started R, say
            running[0].join()


def _start_even_in_a_daemon(process: Any) -> None:
    """Daemons, such as Dask's workers, are denied children for fear of orphans. Ours leave."""
    current = multiprocessing.current_process()
    was_daemon, current.daemon = current.daemon, False
    try:
        process.start()
    finally:
        current.daemon = was_daemon


def _cause_of_death(exit_code: int | None) -> str:
    if exit_code is not None and exit_code < 0:
        return signal.strsignal(-exit_code) or f"signal {-exit_code}"
    return f"exit status {exit_code}"


def _serve(pipe: Connection, parent: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent to handle
    multiprocessing.current_process().daemon = False  # users' code may start processes
    if sys.platform == "linux":  # works even in compiled code that keeps the thread below waiting
        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
    threading.Thread(target=_leave_with, args=(parent,), daemon=True).start()
    try:
        while True:
            answer = _answer(pipe.recv())
            sys.stdout.flush()  # what users print, since this process ends without clearing up
            pipe.send(answer)
    except (EOFError, ConnectionError):
        os._exit(0)


def _answer(function: Callable[[], T]) -> tuple[T | None, Exception | None]:
    try:
        return function(), None
    except Exception as error:
        error.add_note(f"In the worker:\n{traceback.format_exc()}")
        return None, error


def _leave_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.5)
    os._exit(1)

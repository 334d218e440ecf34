"""Workers on a Dask cluster. All that they need travels with each call."""

import pickle
from collections.abc import Callable, Mapping
from concurrent.futures import CancelledError
from functools import cache
from typing import Any, TypeVar

from rankstudy.errors import InputError
from rankstudy.study.processes import Died
from rankstudy.study.versions import code_difference, code_versions
from rankstudy.study.workers import OtherProcesses, one_blas_thread
from rankstudy.wording import say

T = TypeVar("T")

CONNECT_SECONDS = 4
MAX_BATCHES_OUT = 2048


class Cluster(OtherProcesses):
    def __init__(self, address: str) -> None:
        super().__init__(MAX_BATCHES_OUT)
        self._address = address
        self._client = _connect(address)
        if not self._client.nthreads():
            say(f"The scheduler has no workers yet. Start some with: dask worker {address}")

    def count(self) -> int:
        try:
            return max(sum(self._client.nthreads().values()), 1)
        except (OSError, RuntimeError) as error:
            raise self._lost() from error

    def call(self, function: Callable[[], T]) -> T:
        from distributed import KilledWorker

        # Pickled here, so that a worker checks its own code before it loads any of the call.
        task = _run_checked, code_versions(), pickle.dumps(function)
        try:
            return self._client.submit(*task, pure=False).result()
        except KilledWorker as error:
            raise Died(str(error)) from error
        except ImportError as error:
            raise InputError(
                f"--scheduler {self._address}: the cluster lacks a package ({error}). "
                "Install the same rankstudy for the scheduler and every worker."
            ) from error
        except Exception as error:
            if isinstance(error, CancelledError) or self._client.status != "running":
                raise self._lost() from error
            raise

    def close(self) -> None:
        super().close()
        self._client.close()

    def _lost(self) -> ConnectionError:
        return ConnectionError(f"lost the scheduler at {self._address}. Restart it and run again.")


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError as error:
        raise InputError('--scheduler needs Dask: pip install "rankstudy[dask]"') from error
    try:
        if not address.strip():
            raise ValueError("the address is empty")
        return Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, OverflowError, TypeError, RuntimeError) as error:
        raise InputError(
            f"--scheduler {address}: cannot reach a Dask scheduler there ({error}). "
            "Start one with `dask scheduler` and give the address it prints, tcp://HOST:PORT."
        ) from error


def _run_checked(versions: Mapping[str, str], pickled_call: bytes) -> Any:
    if difference := code_difference(versions):
        raise InputError(
            f"A Dask worker has other code than the run ({difference}), so its results could "
            "differ. Install the same versions everywhere and restart the workers."
        )
    _limit_threads_for_good()
    return pickle.loads(pickled_call)()


_limit_threads_for_good = cache(one_blas_thread)

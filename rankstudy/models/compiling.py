"""How kernels are compiled."""

import gc
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.extending import register_jitable
from numpy.typing import NDArray

from rankstudy.models.kernel_cache import cache_folder

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, and keep the result on disk."""
    compiled: Any = numba.njit(error_model="numpy", nogil=True)(function)
    compiled.compile = _with_room(compiled.compile)
    config = cast(Any, numba.config)
    users_choice, config.CACHE_DIR = config.CACHE_DIR, str(cache_folder())
    with suppress(RuntimeError):  # nowhere is writable, so each process compiles for itself
        compiled.enable_caching()
    config.CACHE_DIR = users_choice
    return cast(Function, compiled)


def _with_room(compile_: Function) -> Function:
    """Spare numba two costs of CPython's, which together would add a third to its time."""

    def call(signature: Any) -> Any:
        thresholds = gc.get_threshold()
        gc.set_threshold(100_000)  # its many small objects set off needless collections
        try:
            return compile_(signature)
        finally:
            gc.set_threshold(*thresholds)

    # Its deep recursion maps and unmaps pieces of stack, unless a large frame has mapped plenty.
    call.__code__ = call.__code__.replace(co_stacksize=2**16)
    return cast(Function, call)


def plain(array: NDArray[Any], dtype: type = np.int64) -> NDArray[Any]:
    """The one kind of array that kernels are compiled for: a read-only one would cost another."""
    suits = array.dtype == dtype and array.flags.carray
    return array if suits else np.array(array, dtype, order="C")


def step(function: Function, inline: bool = True) -> Function:
    """Compile a part of a kernel. It may not allocate, and so counts no references."""
    options = {"_nrt": False, "error_model": "numpy", "forceinline": inline}
    return cast(Function, register_jitable(**options)(function))


def long_step(function: Function) -> Function:
    """A `step` that does enough work to be worth a call, and so is compiled only once."""
    return step(function, inline=False)

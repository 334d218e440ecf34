"""How kernels are compiled."""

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
    compiled = numba.njit(error_model="numpy", nogil=True)(function)
    config = cast(Any, numba.config)
    users_choice, config.CACHE_DIR = config.CACHE_DIR, str(cache_folder())
    with suppress(RuntimeError):  # nowhere is writable, so each process compiles for itself
        compiled.enable_caching()
    config.CACHE_DIR = users_choice
    return cast(Function, compiled)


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

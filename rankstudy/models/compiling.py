"""How kernels are compiled, and where they are kept between runs."""

import hashlib
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.extending import register_jitable
from platformdirs import user_cache_path

Function = TypeVar("Function", bound=Callable[..., Any])


@cache
def cache_folder() -> Path:
    """One folder per version of the source: numba misses changes to a kernel's helpers."""
    digest = hashlib.sha256()
    for source in sorted(Path(__file__).parent.rglob("*.py")):
        text = source.read_bytes()
        if b"rankstudy.models.compiling" in text or b"numba" in text:
            digest.update(text)
    root = Path(numba.config.CACHE_DIR or user_cache_path("rankstudy"))  # type: ignore[attr-defined]
    return root / f"kernels-{digest.hexdigest()[:16]}"


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, and keep the result on disk."""
    compiled = numba.njit(error_model="numpy", nogil=True, no_cfunc_wrapper=True)(function)
    config = cast(Any, numba.config)
    users_choice, config.CACHE_DIR = config.CACHE_DIR, str(cache_folder())
    with suppress(RuntimeError):  # nowhere is writable, so each process compiles for itself
        compiled.enable_caching()
    config.CACHE_DIR = users_choice
    return cast(Function, compiled)


def step(function: Function) -> Function:
    """Compile a part of a kernel. It may not allocate, and so counts no references."""
    return cast(Function, register_jitable(_nrt=False, error_model="numpy")(function))


def inner_step(function: Function) -> Function:
    """A `step` so small or so frequent that a call would cost more than its work."""
    options = {"_nrt": False, "error_model": "numpy", "forceinline": True}
    return cast(Function, register_jitable(**options)(function))


def announce() -> None:
    """Say why the first run is slow."""
    if not any(cache_folder().rglob("*.nbi")):
        print("Compiling the kernels for this machine. This happens once.", file=sys.stderr)

"""Where compiled kernels are kept between runs. Asking does not import numba."""

import hashlib
import os
import sys
from functools import cache
from pathlib import Path

from platformdirs import user_cache_path

from rankstudy.wording import say


@cache
def cache_folder() -> Path:
    """One folder per version of the kernels: numba misses changes to a kernel's helpers."""
    digest = hashlib.sha256(f"{sys.version}{__file__}".encode())
    for source in sorted(Path(__file__).parent.rglob("*.py")):
        if b"from rankstudy.models.compiling import" in (text := source.read_bytes()):
            digest.update(text)
    root = Path(os.environ.get("NUMBA_CACHE_DIR") or user_cache_path("rankstudy"))
    return root / f"kernels-{digest.hexdigest()[:16]}"


def is_cold() -> bool:
    return not any(cache_folder().rglob("*.nbi"))


def announce() -> None:
    """Say why the first run is slow."""
    if is_cold():
        say("Compiling the kernels for this machine. This happens once.")

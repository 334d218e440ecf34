"""Which code computes the numbers, so that results of different code are never mixed."""

import platform
from collections.abc import Iterable, Mapping
from functools import cache
from hashlib import sha256
from importlib.metadata import version
from pathlib import Path

PACKAGE = Path(__file__).parents[1]
# What can change a stored number. A change to the report or the command line does not.
NUMERICAL_SOURCE = (
    "data.py",
    "distributions.py",
    "estimation/**/*.py",
    "models/**/*.py",
    "readers/**/*.py",  # they turn the frames of users' own DGPs into data
    "simulation/**/*.py",
    "settings/*.py",
    "study/ratios.py",
    "study/replication.py",
    "study/scores.py",
    "study/seeds.py",
    "study/user_*.py",
)
NUMERICAL_PACKAGES = ("rankstudy", "numpy", "scipy", "numba")
OTHER_PACKAGES = ("joblib", "pandas", "pyarrow")


def hash_of(sources: Iterable[bytes]) -> str:
    """The same whichever line endings a checkout has."""
    joined = b"\0".join(sources).replace(b"\r\n", b"\n")
    return sha256(joined).hexdigest()[:16]


@cache
def code_versions() -> dict[str, str]:
    files = [file for pattern in NUMERICAL_SOURCE for file in sorted(PACKAGE.glob(pattern))]
    source = hash_of(file.read_bytes() for file in files)
    return {name: version(name) for name in NUMERICAL_PACKAGES} | {"source": source}


def all_versions() -> dict[str, str]:
    others = {name: version(name) for name in OTHER_PACKAGES}
    return code_versions() | others | {"python": platform.python_version()}


def code_difference(versions: Mapping[str, str]) -> str | None:
    """How `versions` differ from the code in this process, in words."""
    differences = [
        f"{name} {versions.get(name)} against {here}"
        for name, here in code_versions().items()
        if versions.get(name) != here
    ]
    return ", ".join(differences) or None

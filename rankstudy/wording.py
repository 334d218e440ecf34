"""Lists and counts as messages and reports put them, and saying things on standard error."""

import sys
from collections.abc import Iterable
from contextlib import suppress


def listing(names: Iterable[str], most: int = 30) -> str:
    """Such as `a, b, … (40 in all)`."""
    names = list(names)
    return ", ".join(names[:most]) + (f", … ({len(names):,} in all)" if len(names) > most else "")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def say(line: str) -> None:
    with suppress(OSError):  # a closed pipe or a full log must not stop a run
        print(line, file=sys.stderr, flush=True)

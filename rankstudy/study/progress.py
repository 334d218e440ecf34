"""Progress on standard error: a bar on a terminal, and a few plain lines anywhere else."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from time import monotonic

from rankstudy.wording import say

Advance = Callable[[int], None]

QUIET_SECONDS = 10  # the least time between plain lines
SILENT_SECONDS = 1800  # the most


def duration(seconds: float) -> str:
    if seconds < 100:
        return f"{seconds:.{1 if seconds < 10 else 0}f} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:,.1f} h"


@contextmanager
def progress(unit: str, total: int) -> Iterator[Advance]:
    """Yields a function to call with the number of units just done."""
    if not sys.stderr.isatty():
        yield _Lines(unit, total).advance
        return
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    console = Console(stderr=True)
    with Progress(*columns, console=console, refresh_per_second=4, redirect_stdout=False) as bar:
        task = bar.add_task(unit, total=total)
        yield lambda done: bar.advance(task, done)


@dataclass
class _Lines:
    """A line at every tenth of a long job, and one at the end of any."""

    unit: str
    total: int
    done: int = 0
    tenths_said: int = 0
    said_at: float = 0
    started: float = field(default_factory=monotonic)

    def advance(self, done: int) -> None:
        self.done += done
        elapsed, tenths = monotonic() - self.started, 10 * self.done // self.total
        wait = QUIET_SECONDS if tenths > self.tenths_said else SILENT_SECONDS
        line = f"{self.unit}: {self.done:,} of {self.total:,} in {duration(elapsed)}"
        if self.done == self.total:
            say(line)
        elif elapsed - self.said_at >= wait:
            say(f"{line}, about {duration(elapsed * (self.total / self.done - 1))} left")
            self.tenths_said, self.said_at = tenths, elapsed

"""Real people's covariates and choice sets, for a DGP to draw from."""

import hashlib
import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from rankstudy.data import Rankings

NOT_COVARIATES = ("id", "task", "alt", "rank")


@dataclass(frozen=True, eq=False)
class Pool:
    rows: Rankings  # the ranks mean nothing, and the weights are chances of being drawn

    @cached_property
    def varying(self) -> frozenset[str]:
        """The covariates that differ between the alternatives of some task."""
        first = self.rows.task_start[self.rows.task_of_row]
        return frozenset(name for name, x in self.rows.covariates.items() if (x != x[first]).any())

    @cached_property
    def sha256(self) -> str:
        """Of the content. It seeds the streams, so how the file was saved must play no part."""
        rows, names = self.rows, sorted(self.rows.covariates, key=str.casefold)
        labels = [rows.alternatives, [name.casefold() for name in names], len(rows.people)]
        digest = hashlib.sha256(json.dumps(labels).encode())
        layout = (rows.person_start, rows.task_start, rows.alternative, rows.people.weights)
        for numbers in (*layout, *map(rows.covariates.__getitem__, names)):
            digest.update((numbers + 0.0).astype("<f8").tobytes())  # adding 0 turns -0 into 0
        return digest.hexdigest()


@dataclass(frozen=True)
class PoolRequest:
    """A file, and the names that a DGP expects in it, as the config spells them."""

    path: Path
    file: str
    weight: str | None
    alternatives: frozenset[str]
    covariates: tuple[str, ...]

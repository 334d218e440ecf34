"""Dividing a study among runs that share a folder."""

from __future__ import annotations

import re
from typing import NamedTuple

import numpy as np

from rankstudy.data import Ints
from rankstudy.errors import InputError

MAX_SHARDS = 100_000


class Shard(NamedTuple):
    """Replications are dealt out to the shards in turn, cell after cell."""

    number: int = 1
    of: int = 1

    @classmethod
    def parse(cls, text: str | None) -> Shard:
        if text is None:
            return cls()
        found = re.fullmatch(r"\s*(\d{1,9})\s*/\s*(\d{1,9})\s*", text)
        if not found or not 1 <= int(found[1]) <= int(found[2]) <= MAX_SHARDS:
            raise InputError(
                f"--shard {text}: write I/N, such as 2/8, where I counts from 1 up to N "
                f"and N is at most {MAX_SHARDS:,}."
            )
        return cls(int(found[1]), int(found[2]))


def shard_numbers(cell_position: int, replications: int, shards: int) -> Ints:
    """The shard of each of a cell's replications."""
    return (cell_position * replications + np.arange(replications)) % shards + 1


def read_shard(text: str | None, fresh: bool) -> Shard:
    shard = Shard.parse(text)
    if fresh and shard.of > 1:
        raise InputError(
            "--fresh with --shard would discard the other shards' work. "
            "Run once with `--fresh --replications 1`, then start the shards without it."
        )
    return shard

"""Random streams. Each depends on the seed, the DGP, the replication and its use: nothing else."""

from enum import IntEnum
from functools import lru_cache
from hashlib import sha256

import numpy as np


class Use(IntEnum):
    DATA = 0
    HOLDOUT = 1
    ESTIMATOR = 2


def stream(seed: int, dgp: str, replication: int, use: Use = Use.DATA) -> np.random.SeedSequence:
    """`dgp` is a DGP's fingerprint, or any other text that names a family of streams."""
    return np.random.SeedSequence(np.array([*_words(seed, dgp), replication, use], np.uint32))


@lru_cache
def _words(seed: int, dgp: str) -> list[int]:
    return np.frombuffer(sha256(f"{seed}:{dgp}".encode()).digest()[:16], "<u4").tolist()

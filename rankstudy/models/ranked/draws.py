"""Halton and Sobol sequences of the tastes' standard variates."""

from collections import deque
from functools import cache
from weakref import WeakValueDictionary

import numpy as np
from numpy.typing import NDArray

from rankstudy.data import Floats
from rankstudy.distributions import Distribution
from rankstudy.models.compiling import kernel

Variates = NDArray[np.float32]  # draws × tastes

MAX_KEPT_VARIATES = 2**22
HALTON_SKIP = 100  # as in mlogit and xlogit, so that results agree digit for digit
SOBOL_AT_ONCE = 2**13
PRIMES = [n for n in range(2, 200) if all(n % divisor for divisor in range(2, n))]

# A quantile function is tabulated as cubics, 32 to each halving of the share in the nearer tail.
# The leading bits of that share then say which cubic it falls in.
HALVINGS = 48
_TRAILING_BITS = 52 - 5
_FIRST_PIECE = (1023 - HALVINGS) << 5
_LAST_PIECE = 1022 << 5

_in_use: WeakValueDictionary[object, Variates] = WeakValueDictionary()
_kept: deque[Variates] = deque(maxlen=4)  # keeps small sequences in `_in_use`


def sequence(length: int, distributions: tuple[Distribution, ...], halton: bool) -> Variates:
    """Predictions reuse the draws of their fit, and replications those of the one before."""
    key = (length, distributions, halton)
    if (variates := _in_use.get(key)) is None:
        variates = np.empty((length, len(distributions)), np.float32)
        (_halton if halton else _sobol)([_cubics(d) for d in distributions], variates)
        _in_use[key] = variates  # only now: another thread may look, or Ctrl-C may come
        if variates.size <= MAX_KEPT_VARIATES:
            _kept.append(variates)
    return variates


def forget_draws() -> None:
    _in_use.clear()


def _sobol(cubics: list[Floats], out: Variates) -> None:
    from scipy.stats import qmc

    engine, off_zero = qmc.Sobol(len(cubics), rng=0), np.array([2.0**-31])
    for start in range(0, len(out), SOBOL_AT_ONCE):
        for d, shares in enumerate(engine.random(SOBOL_AT_ONCE).T.copy()):
            _fill_quantiles(cubics[d], off_zero, shares, 0, out[start:], d)


def _halton(cubics: list[Floats], out: Variates) -> None:
    """Draw n is n with its digits mirrored about the point: its last few, then the others."""
    for d, base in enumerate(PRIMES[: len(cubics)]):
        last_digits = _mirrored_digits(base)
        others = _mirrored(1 + (HALTON_SKIP + len(out)) // len(last_digits), base)
        _fill_quantiles(cubics[d], others / len(last_digits), last_digits, HALTON_SKIP, out, d)


def _mirrored(count: int, base: int) -> Floats:
    """The first `count` numbers from 0, mirrored."""
    last_digits = _mirrored_digits(base)
    if count <= len(last_digits):
        return last_digits[:count]
    others = _mirrored(1 + count // len(last_digits), base)
    return (others[:, None] / len(last_digits) + last_digits).ravel()[:count]


@cache
def _mirrored_digits(base: int) -> Floats:
    """All numbers of a few digits, mirrored."""
    values = np.zeros(1)
    while len(values) < 256:
        values = (values[:, None] + np.arange(base)).ravel() / base
    return values


@cache
def _cubics(distribution: Distribution) -> Floats:
    """Pieces × powers of the distance into the piece. They err by far less than a float32."""
    knots = (np.arange(_FIRST_PIECE, _LAST_PIECE + 2) << _TRAILING_BITS).view(np.float64)
    within, widths = np.array([0, 0.3, 0.7, 1]), np.diff(knots)[:, None]
    heights = distribution.quantile(knots[:-1, None] + widths * within)
    powers = np.linalg.solve(np.vander(within, increasing=True), heights.T).T
    return np.ascontiguousarray(powers / widths ** np.arange(4))


@kernel
def _fill_quantiles(
    cubics: Floats, shifts: Floats, shares: Floats, skip: int, out: Variates, column: int
) -> None:
    """Fill a column with the quantiles of shift + share, for each shift in turn, less `skip`."""
    for i in range(len(shifts)):
        first = i * len(shares) - skip
        for j in range(max(0, -first), min(len(shares), len(out) - first)):
            share = shifts[i] + shares[np.uint64(j)]
            tail = min(share, 1 - share)
            bits = np.float64(tail).view(np.int64) >> _TRAILING_BITS
            x = tail - np.int64(bits << _TRAILING_BITS).view(np.float64)
            piece = np.uint64(bits - _FIRST_PIECE)
            low, high = (
                cubics[piece, 0] + x * cubics[piece, 1],
                cubics[piece, 2] + x * cubics[piece, 3],
            )
            out[np.uint64(first + j), column] = np.copysign(low + x * x * high, share - 0.5)

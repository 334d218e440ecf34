"""Nodes for integrating over tastes: quadrature for one, low-discrepancy draws for any number."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import count
from weakref import WeakValueDictionary

import numpy as np
from numpy.typing import NDArray

from rankstudy.data import Floats, Rankings, starts_of
from rankstudy.distributions import Distribution
from rankstudy.errors import InputError
from rankstudy.models.ranked.block import Answers
from rankstudy.models.ranked.components import Nodes
from rankstudy.settings.ranked_models import Draws

DEFAULT_DRAWS = Draws(sobol=512)
MAX_VARIATES = 2**30  # people × draws × tastes; 4 GB
MAX_KEPT_VARIATES = 2**22
HALTON_SKIP = 100  # as in mlogit and xlogit, so that results agree digit for digit
DRAWS_AT_ONCE = 2**13
CHORDS = 2**16
PRIMES = [n for n in range(2, 200) if all(n % divisor for divisor in range(2, n))]

LEVEL_RATIO = 2**0.25  # between the spacings of successive grids
MAX_LEVEL = 36
MAX_STEEPNESS = 600  # spread × sharpness: what the finest grid resolves

_in_use: WeakValueDictionary[object, NDArray[np.float32]] = WeakValueDictionary()
_kept: deque[NDArray[np.float32]] = deque(maxlen=4)  # keeps small sequences in `_in_use`


@dataclass(frozen=True)
class Grid:
    """A quadrature rule that is accurate while the spread stays below `spread`."""

    spread: float
    refinements: int = 0


def steepest_resolved(draws: int) -> float:
    """Past this, one draw on a near-vertical integrand can dominate the Hessian."""
    return 0.4 * max(draws, 500)


def single_node(answers: Answers) -> Nodes:
    zeros = np.zeros(answers.members.size, np.int64)
    blocks = len(answers.members)
    return Nodes(np.zeros((1, 0), np.float32), zeros, zeros[:blocks] + 1, np.zeros(1), zeros, 1)


def sharpness(values: Floats, data: Rankings) -> Floats:
    """Per person, a bound on how fast the log-likelihood can bend in a coefficient of `values`."""
    means = np.add.reduceat(values, data.task_start[:-1]) / data.task_sizes
    squares = (values - np.repeat(means, data.task_sizes)) ** 2
    return np.sqrt(np.add.reduceat(squares, data.task_start[data.person_start[:-1]]))


def quadrature(answers: Answers, sharp: Floats, distribution: Distribution, grid: Grid) -> Nodes:
    """Each block gets the coarsest grid that resolves its sharpest integrand.

    A logit has poles at a distance of π / (spread × range of the covariate) from the real line,
    and the trapezoid rule's error falls exponentially in that distance over the spacing.
    """
    density = np.sqrt(1.3 + 0.7 * (grid.spread * sharp[answers.members].max(axis=1)) ** 2)
    levels = np.ceil(np.log(density) / np.log(LEVEL_RATIO)) + 2 * grid.refinements
    levels = np.minimum(levels, MAX_LEVEL).astype(np.int64)
    variates, log_weights, starts = _ladder(distribution, int(levels.max()), grid.refinements)
    first_weight, sizes = starts[levels], np.diff(starts)[levels]
    first = np.empty(len(sharp), np.int64)
    first[answers.members] = first_weight[:, None]
    return Nodes(variates, first, sizes, log_weights, first_weight, int(sizes.max()))


@cache
def _ladder(
    distribution: Distribution, top: int, refinements: int
) -> tuple[NDArray[np.float32], Floats, NDArray[np.int64]]:
    """The rules of every level up to `top`, end to end."""
    rules = [_rule(distribution, LEVEL_RATIO**level, refinements) for level in range(top + 1)]
    variates, weights = (np.concatenate(part) for part in zip(*rules, strict=True))
    starts = starts_of(np.array([len(nodes) for nodes, _ in rules]))
    return variates.astype(np.float32)[:, None].copy(), np.log(weights), starts


@cache
def _rule(distribution: Distribution, density: float, refinements: int) -> tuple[Floats, Floats]:
    if distribution.gaussian:
        # An even grid beats Gauss–Hermite on sharp integrands. The spacing is exact in float32.
        spacing = np.floor(2**17 / density) / 2**17
        half = np.arange(0.5, (5.75 + refinements) / spacing) * spacing
        widths = np.ones(len(half))
    else:  # Gauss–Legendre on each half, since the triangle has a kink in the middle
        from scipy.special import roots_legendre

        half, widths = roots_legendre(int(3 + distribution.half_width * density))
        half = (half + 1) * distribution.half_width / 2
    weights = np.tile(widths * distribution.density(half), 2)
    return np.concatenate((-half, half)), weights / weights.sum()


def simulated(
    answers: Answers, people: int, distributions: tuple[Distribution, ...], draws: Draws
) -> Nodes:
    """Person i takes the i-th stretch of one long sequence."""
    blocks = len(answers.members)
    if people * draws.count * len(distributions) > MAX_VARIATES:
        raise InputError(
            f"{people:,} people × {draws.count:,} draws × {len(distributions)} random coefficients "
            f"is over the limit of {MAX_VARIATES:,}. Use fewer `draws`"
        )
    return Nodes(
        _shared_sequence(people * draws.count, distributions, draws.halton is not None),
        np.arange(people) * draws.count,
        np.full(blocks, draws.count),
        np.full(draws.count, -np.log(draws.count)),
        np.zeros(blocks, np.int64),
        draws.count,
    )


def _sequence(
    length: int, distributions: tuple[Distribution, ...], halton: bool
) -> NDArray[np.float32]:
    variates = np.empty((length, len(distributions)), np.float32)
    points = (_halton if halton else _sobol)(len(distributions))
    for start, shares in zip(range(0, length, DRAWS_AT_ONCE), points, strict=False):
        for d, distribution in enumerate(distributions):
            own = shares[d][: length - start]
            variates[start : start + DRAWS_AT_ONCE, d] = _quantiles(distribution, own)
    return variates


def _shared_sequence(
    length: int, distributions: tuple[Distribution, ...], halton: bool
) -> NDArray[np.float32]:
    """Predictions reuse the draws of their fit, and replications those of the one before."""
    key = (length, distributions, halton)
    if (variates := _in_use.get(key)) is None:
        variates = _in_use[key] = _sequence(*key)
        if variates.size <= MAX_KEPT_VARIATES:
            _kept.append(variates)
    return variates


def forget_draws() -> None:
    _in_use.clear()


def _sobol(dimensions: int) -> Iterator[list[Floats]]:
    from scipy.stats import qmc

    engine = qmc.Sobol(dimensions, rng=0)
    while True:
        yield list(engine.random(DRAWS_AT_ONCE).T + 2.0**-31)  # never exactly 0


def _halton(dimensions: int) -> Iterator[list[Floats]]:
    for start in count(HALTON_SKIP, DRAWS_AT_ONCE):
        yield [_mirrored(start, start + DRAWS_AT_ONCE, base) for base in PRIMES[:dimensions]]


def _mirrored(start: int, stop: int, base: int) -> Floats:
    """The numbers from `start` to `stop`, with their digits mirrored about the point."""
    last_digits = _mirrored_digits(base)
    period = len(last_digits)
    if stop <= period:
        return last_digits[start:stop]
    leading = _mirrored(start // period, (stop - 1) // period + 1, base)
    return (leading[:, None] / period + last_digits).ravel()[start % period :][: stop - start]


@cache
def _mirrored_digits(base: int) -> Floats:
    """The same for all numbers of a few digits."""
    values = np.zeros(1)
    while len(values) < 256:
        values = (values[:, None] + np.arange(base)).ravel() / base
    return values


def _quantiles(distribution: Distribution, shares: Floats) -> Floats:
    """Interpolated outside the tails, which is quicker and errs by about a float32's rounding."""
    intercepts, slopes = _chords(distribution)
    chord = (shares * CHORDS).astype(np.intp)
    values = intercepts.take(chord) + slopes.take(chord) * shares
    tails = np.flatnonzero(np.isnan(values))
    values[tails] = distribution.quantile(shares[tails])
    return values


@cache
def _chords(distribution: Distribution) -> tuple[Floats, Floats]:
    knots = np.arange(CHORDS + 1) / CHORDS
    heights = distribution.quantile(np.where(abs(knots - 0.5) < 0.49, knots, np.nan))
    slopes = np.diff(heights) * CHORDS
    return heights[:-1] - slopes * knots[:-1], slopes

"""Nodes for integrating over tastes: quadrature for one, and draws for any number."""

from dataclasses import dataclass
from functools import cache
from math import log, sqrt

import numpy as np
from numpy.typing import NDArray

from rankstudy.data import Floats, Rankings, starts_of
from rankstudy.distributions import Distribution
from rankstudy.errors import InputError
from rankstudy.models.lanes import WIDTH
from rankstudy.models.ranked.block import Answers
from rankstudy.models.ranked.components import Nodes
from rankstudy.models.ranked.draws import sequence
from rankstudy.settings.ranked_models import Draws

DEFAULT_DRAWS = Draws(sobol=512)
MAX_VARIATES = 2**30  # people × draws × tastes; 4 GB

LEVEL_RATIO = 2**0.25  # between the spacings of successive grids
MAX_LEVEL = 36
MAX_STEEPNESS = 600  # spread × sharpness: what the finest grid resolves

_NO_VARIATES, _ALL_WEIGHT = np.zeros((1, 0), np.float32), np.ones(1)


@dataclass(frozen=True)
class Grid:
    """A quadrature rule that is accurate while the spread stays below `spread`."""

    spread: float
    refinements: int = 0


def steepest_resolved(draws: int) -> float:
    """Past this, one draw on a near-vertical integrand can dominate the Hessian."""
    return 0.4 * max(draws, 500)


def single_node(answers: Answers) -> Nodes:
    zeros = np.zeros(len(answers.members), np.int64)
    return Nodes(_NO_VARIATES, answers.members, zeros + 1, _ALL_WEIGHT, zeros, 1)


def sharpness(values: Floats, data: Rankings) -> Floats:
    """Per person, a bound on how fast the log-likelihood can bend in a coefficient of `values`."""
    means = np.add.reduceat(values, data.task_start[:-1]) / data.task_sizes
    squares = (values - means.repeat(data.task_sizes)) ** 2
    return np.sqrt(np.add.reduceat(squares, data.task_start[data.person_start[:-1]]))


def quadrature(sharpest: Floats, distribution: Distribution, grid: Grid) -> Nodes:
    """Each block gets the coarsest grid that resolves its sharpest integrand.

    A logit has poles at a distance of π / (spread × range of the covariate) from the real line,
    and the trapezoid rule's error falls exponentially in that distance over the spacing.
    """
    density = np.hypot(sqrt(1.3), sqrt(0.7) * grid.spread * sharpest)
    levels = np.ceil(np.log(density) / log(LEVEL_RATIO)) + 2 * grid.refinements
    levels = np.minimum(levels, MAX_LEVEL).astype(np.int64)
    variates, weights, starts = _ladder(distribution, int(levels.max()), grid.refinements)
    first = starts[levels]
    sizes = starts[levels + 1] - first
    by_lane = first.repeat(WIDTH).reshape(-1, WIDTH)
    return Nodes(variates, by_lane, sizes, weights, first, int(sizes.max()))


@cache
def _ladder(
    distribution: Distribution, top: int, refinements: int
) -> tuple[NDArray[np.float32], Floats, NDArray[np.int64]]:
    """The rules of every level up to `top`, end to end."""
    rules = [_rule(distribution, LEVEL_RATIO**level, refinements) for level in range(top + 1)]
    variates, weights = (np.concatenate(part) for part in zip(*rules, strict=True))
    starts = starts_of(np.array([len(nodes) for nodes, _ in rules]))
    return variates.astype(np.float32)[:, None].copy(), weights, starts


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
        sequence(people * draws.count, distributions, draws.halton is not None),
        answers.members * (draws.count * len(distributions)),
        np.full(blocks, draws.count),
        np.full(draws.count, 1 / draws.count),
        np.zeros(blocks, np.int64),
        draws.count,
    )


def thinned(answers: Answers, draws: Nodes, count: int) -> Nodes:
    """A stretch of each person's draws. It moves from person to person, so that errors cancel."""
    stretch = answers.members % (draws.most // count)
    return draws._replace(
        first=draws.first + stretch * (count * draws.variates.shape[1]),
        sizes=np.full(len(draws.sizes), count),
        weights=np.full(count, 1 / count),
        most=count,
    )

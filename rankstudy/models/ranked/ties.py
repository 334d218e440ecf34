"""The exact probability of a tie, without enumerating its orders.

Logit choices are a race: each alternative arrives after an exponential time whose rate is its
worth. Take the summed worth of the alternatives below the tie as 1. The first n places then go to
tied alternatives with probability

    ∫ P(at least n of them have arrived by t) exp(-t) dt,

which a trapezoid rule in log t gives to about 1e-9. n is the size of the tie, unless an ability
class or a depth ends inside it. For a small tie, summing over its subsets is quicker.
"""

import math
from typing import NamedTuple

import numpy as np
from numba.extending import register_jitable

from rankstudy.data import Floats
from rankstudy.models.compiling import long_step, step
from rankstudy.models.lanes import (
    LaneArray,
    exp,
    exp_and_complement,
    log,
    maximum,
    minimum,
    new_lanes,
)
from rankstudy.models.ranked.block import Block, clear
from rankstudy.models.ranked.lattice import Lattice, differentiate, new_lattice, sum_orders
from rankstudy.models.ranked.stages import Stages, multiply

SMALL_TIE = 5


class Race(NamedTuple):
    lattice: Lattice
    unit_scales: Floats
    log_worth: LaneArray
    worth: LaneArray
    arrived: LaneArray  # probabilities at the current time
    absent: LaneArray
    speed: LaneArray  # derivative of `arrived` with respect to log worth
    later: LaneArray  # [j, i]: the probability that i of the alternatives from j on are absent
    earlier: LaneArray  # the same for those before j (row 0), and before l but for j (row 1)
    result: LaneArray  # [0]: the probability
    slopes: LaneArray  # the derivatives of its logarithm with respect to the log worths
    curvature: LaneArray  # upper triangle
    share: LaneArray  # of each alternative below the tie in their summed worth


@register_jitable
def new_race(size: int) -> Race:
    return Race(
        new_lattice(SMALL_TIE, SMALL_TIE + 1),
        np.ones(SMALL_TIE),
        new_lanes(size),
        new_lanes(size),
        new_lanes(size),
        new_lanes(size),
        new_lanes(size),
        new_lanes(size + 1, size),
        new_lanes(2, size),
        new_lanes(1),
        new_lanes(size),
        new_lanes(size, size),
        new_lanes(size),
    )


@long_step
def add_ties(
    block: Block, stages: Stages, race: Race, node: int, first: int, last: int, derivatives: bool
) -> None:
    """Multiply each class' probability by a task's ties, or else add to its derivatives."""
    start = first
    while start < last and block.tie_end[start] <= last:  # a tie for last place is certain
        end = block.tie_end[start]
        if end - start > 1:
            _set_worths(stages.utility, start, end, last, race.log_worth)
            known = 0
            for c in range(len(stages.reach)):
                places = min(first + stages.reach[c], end) - start
                if places > known:
                    known = places
                    if end - start <= SMALL_TIE:
                        _sum_subsets(race, end - start, places, derivatives)
                    else:
                        _run(race, end - start, end - start - places, derivatives)
                if known and derivatives:
                    _add_derivatives(stages, race, node, c, first, start, end, last)
                elif known:
                    multiply(stages, node, c, race.result[0], 0.0)
        start = end


@step
def _set_worths(utility: LaneArray, start: int, end: int, last: int, logs: LaneArray) -> None:
    top = 0.0
    for row in range(end, last):
        top = maximum(top, utility[row])
    below = exp(-top)
    for row in range(end, last):
        below += exp(utility[row] - top)
    top += log(below)
    for row in range(start, end):
        logs[row - start] = utility[row] - top


@step
def _sum_subsets(race: Race, size: int, places: int, derivatives: bool) -> None:
    lattice, scales = race.lattice, race.unit_scales[:places]
    for j in range(size):
        lattice.utility[j] = race.log_worth[j]
    lattice.utility[size] = 0.0
    race.result[0] = sum_orders(lattice, size, size, scales)
    if derivatives:
        differentiate(lattice, size, size, scales)
        for j in range(size):
            race.slopes[j] = lattice.slopes[j]
            for other in range(j, size):
                race.curvature[j, other] = lattice.second[j, other]


@step
def _include(race: Race, j: int, counts: LaneArray, source: int, target: int, spare: int) -> None:
    """Add alternative j to a distribution of the number absent."""
    for i in range(spare, 0, -1):
        counts[target, i] = (
            counts[source, i] * race.arrived[j] + counts[source, i - 1] * race.absent[j]
        )
    counts[target, 0] = counts[source, 0] * race.arrived[j]


@long_step
def _run(race: Race, size: int, spare: int, derivatives: bool) -> None:
    """The probability that at most `spare` of the tie lose to the first one below it."""
    later, earlier, curvature = race.later, race.earlier, race.curvature
    clear(curvature, size, size)
    for j in range(size):
        race.slopes[j] = later[size, j] = 0.0
        race.worth[j] = exp(minimum(race.log_worth[j], 50.0))  # which always wins
    later[size, 0] = 1.0
    probability = 0.0
    spacing = min(0.3, 0.75 / math.sqrt(size + 3))
    for point in range(int((15.3 + math.log(25.0 + 2 * size)) / spacing) + 1):
        s = point * spacing - 15.2
        squeeze = math.exp(-12.0 - s)  # hurries through the earliest times, which hardly matter
        time = math.exp(s - squeeze)
        weight = spacing * (1 + squeeze) * time * math.exp(-time)
        for j in range(size - 1, -1, -1):
            hazard = minimum(race.worth[j] * time, 200.0)
            race.absent[j], race.arrived[j] = exp_and_complement(-hazard)
            race.speed[j] = hazard * race.absent[j]
            _include(race, j, later, j + 1, j, spare)
        for i in range(spare + 1):
            probability += weight * later[0, i]
            earlier[0, i] = later[size, i]
        for j in range(size if derivatives else 0):
            pivotal = 0.0
            for i in range(spare + 1):
                pivotal += earlier[0, i] * later[j + 1, spare - i]
                earlier[1, i] = earlier[0, i]
            speed = weight * race.speed[j]
            race.slopes[j] += speed * pivotal
            curvature[j, j] += speed * pivotal * (1.0 - race.worth[j] * time)
            for other in range(j + 1, size):
                both = earlier[1, 0] * later[other + 1, spare]
                for i in range(1, spare + 1):
                    both += (earlier[1, i] - earlier[1, i - 1]) * later[other + 1, spare - i]
                curvature[j, other] += speed * race.speed[other] * both
                _include(race, other, earlier, 1, 1, spare)
            _include(race, j, earlier, 0, 0, spare)
    race.result[0] = probability = maximum(1e-300, probability)
    for j in range(size - 1, -1, -1):
        race.slopes[j] /= probability
        for other in range(j, size):
            square = race.slopes[j] * race.slopes[other]
            curvature[j, other] = curvature[j, other] / probability - square


@step
def _add_derivatives(
    stages: Stages, race: Race, node: int, c: int, first: int, start: int, end: int, last: int
) -> None:
    """The chain rule from log worths, which are relative to the rows below, to utilities."""
    size, below, posterior = end - start, last - end, stages.posterior[c]
    remaining = 1.0
    for i in range(below):
        race.share[i] = remaining * stages.pick[node, end + i]
        remaining *= 1.0 - stages.pick[node, end + i]
    all_slopes, all_curvature = 0.0, 0.0
    for j in range(size):
        stages.slopes[c, start + j] += race.slopes[j]
        all_slopes += race.slopes[j]
        row_sum = 0.0
        for other in range(size):
            entry = posterior * race.curvature[min(j, other), max(j, other)]
            row_sum += entry
            if other >= j:
                stages.curvature[start + j - first, other - j] += entry
        for i in range(below):
            stages.curvature[start + j - first, size - j + i] -= row_sum * race.share[i]
        all_curvature += row_sum
    for i in range(below):
        stages.slopes[c, end + i] -= all_slopes * race.share[i]
        stages.curvature[end + i - first, 0] -= posterior * all_slopes * race.share[i]
        shared = (all_curvature + posterior * all_slopes) * race.share[i]
        for other in range(i, below):
            stages.curvature[end + i - first, other - i] += shared * race.share[other]

"""The probability of a tie, summed over the subsets of it that may have been picked so far.

That takes 2^m states in place of m! orders, and lets each stage scale the utilities.
"""

from typing import NamedTuple

from numba.extending import register_jitable

from rankstudy.data import Floats
from rankstudy.models.compiling import long_step, step
from rankstudy.models.lanes import LaneArray, Lanes, exp, maximum, new_lanes
from rankstudy.models.ranked.block import clear


class Lattice(NamedTuple):
    """A state is a bit set of picked rows. Coordinates are the rows left, then the tie's scales."""

    choice: LaneArray  # states × rows: the probability of being picked next
    forward: LaneArray  # the probability of reaching each state
    backward: LaneArray  # and of completing the tie from there
    so_far: LaneArray  # states × coordinates: the mean score on the way there, times `forward`
    mean: LaneArray  # coordinates: the mean derivative of the scaled utility at the current state
    own: LaneArray  # the current state's part in the score
    slopes: LaneArray  # the tie's score
    second: LaneArray  # its Hessian, upper triangle
    utility: LaneArray  # of the rows left, the task's last included


@register_jitable
def new_lattice(largest_tie: int, alternatives: int) -> Lattice:
    states, size = 1 << largest_tie, alternatives + largest_tie
    return Lattice(
        new_lanes(states, alternatives),
        new_lanes(states),
        new_lanes(states),
        new_lanes(states, size),
        new_lanes(size),
        new_lanes(size),
        new_lanes(size),
        new_lanes(size, size),
        new_lanes(alternatives),
    )


@step
def _is_picked(state: int, row: int, size: int) -> bool:
    return row < size and (state >> row) & 1 == 1


@step
def _picks(state: int) -> int:
    count = 0
    while state:
        state &= state - 1
        count += 1
    return count


@long_step
def sum_orders(lattice: Lattice, size: int, rows: int, scales: Floats) -> Lanes:
    """The probability that the next len(scales) picks all come from the first `size` rows."""
    choice, backward = lattice.choice, lattice.backward
    for state in range((1 << size) - 1, -1, -1):
        lattice.forward[state], backward[state] = 0.0, 1.0
        if _picks(state) >= len(scales):
            continue
        scale, top, total, onwards = scales[_picks(state)], 0.0, 0.0, 0.0
        for row in range(rows):
            if not _is_picked(state, row, size):
                top = maximum(top, lattice.utility[row])
        for row in range(rows + 1):
            choice[state, row] = 0.0
            if not _is_picked(state, row, size):
                choice[state, row] = exp(scale * (lattice.utility[row] - top))
                total += choice[state, row]
        for row in range(rows + 1):
            choice[state, row] /= total
            if row < size and not _is_picked(state, row, size):
                onwards += choice[state, row] * backward[state | 1 << row]
        backward[state] = maximum(1e-300, onwards)
    return backward[0]


@long_step
def differentiate(lattice: Lattice, size: int, rows: int, scales: Floats) -> None:
    """The posterior mean of the orders' scores, and of their Hessians plus their variance."""
    choice, forward, backward, so_far, mean, own, slopes, second, utility = lattice
    coordinates = rows + len(scales)
    clear(so_far, 1 << size, coordinates)
    clear(second, coordinates, coordinates)
    for i in range(coordinates):
        slopes[i] = 0.0
    forward[0] = 1.0 / backward[0]
    for state in range(1 << size):
        if _picks(state) >= len(scales):
            continue
        scale, at = scales[_picks(state)], rows + _picks(state)
        for i in range(rows, coordinates):
            mean[i] = own[i] = 0.0
        for row in range(rows):
            surprise = -backward[state]
            if row < size and not _is_picked(state, row, size):
                surprise += backward[state | 1 << row]
            surprise *= choice[state, row]
            mean[row], own[row] = scale * choice[state, row], scale * surprise
            mean[at] += utility[row] * choice[state, row]
            own[at] += utility[row] * surprise
            surprise *= forward[state]
            second[row, row] += surprise * scale * scale
            second[row, at] += surprise * (scale * utility[row] + 1.0)
            second[at, at] += surprise * utility[row] * utility[row]
        for i in range(at + 1):
            so_far[state, i] -= forward[state] * mean[i]
            slopes[i] += forward[state] * own[i]
            for j in range(i + 1):
                second[j, i] += own[i] * so_far[state, j] + own[j] * so_far[state, i]
        for row in range(size):
            if not _is_picked(state, row, size):
                following, reached = state | 1 << row, forward[state] * choice[state, row]
                forward[following] += reached
                for i in range(at + 1):
                    so_far[following, i] += choice[state, row] * so_far[state, i]
                so_far[following, row] += reached * scale
                so_far[following, at] += reached * utility[row]
    for i in range(coordinates):
        for j in range(i + 1):
            second[j, i] -= slopes[i] * slopes[j]

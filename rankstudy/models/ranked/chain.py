"""Where every ranked kernel ends: from derivatives by the utilities to those by θ."""

from typing import NamedTuple

from rankstudy.data import Floats
from rankstudy.models.compiling import step
from rankstudy.models.lanes import LaneArray, Lanes, as_lanes, maximum, minimum, scatter
from rankstudy.models.ranked.block import Block, clear


class Totals(NamedTuple):
    """What a kernel returns. The last axis runs over the people of a block."""

    loglik: Floats  # blocks
    gradient: Floats  # parameters; weighted and summed over blocks
    hessian: Floats  # parameters × parameters, likewise; the upper triangle only
    scores: Floats  # blocks × parameters, or empty if they are not wanted


@step
def project(block: Block, tasks: int, slopes: LaneArray, c: int, out: LaneArray) -> None:
    """Row c of `slopes`, by the utilities, gives row c of `out`, by the linear coefficients."""
    answers, by_slot = block.answers, block.by_slot
    values, slot = as_lanes(answers.values), as_lanes(answers.slot)
    for k in range(len(block.x)):
        total = 0.0
        for row in range(block.first_row[tasks] if answers.is_dense[k] else 0):
            total += block.x[k, row] * slopes[c, row]
        out[c, k] = total
    for t in range(tasks if answers.slots else 0):
        source, first = block.source[t], block.first_row[t]
        size, last = block.first_row[t + 1] - first, 0.0  # a task's slopes sum to zero
        clear(by_slot, 1, answers.slots)
        for j in range(size + 1):
            slope = slopes[c, first + j] if j < size else last
            scatter(by_slot, slot[source + j], slope)
            last -= slope
        for k in range(len(block.x)):
            if not answers.is_dense[k]:
                value = values[answers.covariate_of[k], source]
                out[c, k] += value * by_slot[0, answers.slot_of[k]]


@step
def add_curvature(block: Block, tasks: int, weight: Lanes, hessian: LaneArray) -> None:
    """Add X' curvature X and X' cross to the Hessian's rows for the linear coefficients."""
    is_dense, projected, linear = block.answers.is_dense, block.by_coefficient, len(block.x)
    for m in range(len(block.cross)):
        project(block, tasks, block.cross, m, projected)
        for k in range(linear):
            hessian[k, linear + m] += weight * projected[m, k]
    for k in range(linear):
        if is_dense[k]:
            for t in range(tasks):
                _curve(block, block.first_row[t], block.first_row[t + 1], k)
            project(block, tasks, block.by_row, 0, projected)
            for j in range(linear):
                if j <= k or not is_dense[j]:
                    hessian[min(j, k), max(j, k)] += weight * projected[0, j]
    for t in range(tasks if block.answers.slots else 0):
        _move_curvature_to_slots(block, t)
        _add_slot_pairs(block, block.source[t], weight, hessian)


@step
def _curve(block: Block, first: int, last: int, k: int) -> None:
    """Set `by_row` to a task's curvature times a dense covariate, or times 1 if k is -1."""
    for row in range(last - 1, first - 1, -1):
        own = block.x[k, row] if k >= 0 else 1.0
        total = block.curvature[row, 0] * own
        for later in range(row + 1, last):
            entry = block.curvature[row, later - row]
            total += entry * block.x[k, later] if k >= 0 else entry
            block.by_row[0, later] += entry * own
        block.by_row[0, row] = total


@step
def _move_curvature_to_slots(block: Block, t: int) -> None:
    """Fill the upper triangle of `by_slot_pair` with a task's curvature."""
    source, first = block.source[t], block.first_row[t]
    size, slots = block.first_row[t + 1] - first, block.answers.slots
    slot, corner = as_lanes(block.answers.slot), 0.0
    _curve(block, first, first + size, -1)  # with the last alternative, each row sums to zero
    for i in range(slots):
        for j in range(i, slots):
            block.by_slot_pair[i, j] = 0.0
    for i in range(size + 1):
        for j in range(i, size + 1):
            if j < size:
                entry = block.curvature[first + i, j - i]
            elif i < size:
                entry = -block.by_row[0, first + i]
                corner -= entry
            else:
                entry = corner
            a, b = slot[source + i], slot[source + j]
            scatter(block.by_slot_pair, minimum(a, b) * float(slots) + maximum(a, b), entry)


@step
def _add_slot_pairs(block: Block, source: int, weight: Lanes, hessian: LaneArray) -> None:
    answers, pair = block.answers, block.by_slot_pair
    values, slot_of = as_lanes(answers.values), answers.slot_of
    for j in range(len(slot_of)):
        if not answers.is_dense[j]:
            weighted = weight * values[answers.covariate_of[j], source]
            for k in range(j, len(slot_of)):
                if not answers.is_dense[k]:
                    entry = pair[min(slot_of[j], slot_of[k]), max(slot_of[j], slot_of[k])]
                    hessian[j, k] += weighted * entry * values[answers.covariate_of[k], source]


@step
def add_score(score: LaneArray, weight: Lanes, index: int, totals: Totals) -> None:
    gradient, scores = as_lanes(totals.gradient), as_lanes(totals.scores)
    for k in range(len(gradient)):
        gradient[k] += weight * score[0, k]
        if len(scores):
            scores[index, k] = score[0, k]

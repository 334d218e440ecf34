"""The two ends of every ranked kernel: gather a block of people, and apply the chain rule.

A block holds people whose answers have one shape: the same number of tasks, sizes and ties.
Only differences in utility matter, so a task's last alternative is the zero of its utilities and
has no row in the block.
"""

from typing import NamedTuple

import numpy as np
from numba.extending import register_jitable

from rankstudy.data import Floats, Ints
from rankstudy.models.compiling import step
from rankstudy.models.lanes import WIDTH, LaneArray, Lanes, as_lanes, if_equal, scatter


class Answers(NamedTuple):
    """A data set, laid out in blocks."""

    members: Ints  # blocks × WIDTH people; a block that is not full repeats one of them
    weights: Floats  # blocks × WIDTH; zero for the repeats
    first_task: Ints  # block b has the tasks first_task[b]:first_task[b + 1]
    first_row: Ints  # and task t the rows first_row[t]:first_row[t + 1]
    rank: Ints  # rows
    slots: int  # alternatives with coefficients of their own; the others share one more slot
    slot: Floats  # rows × WIDTH
    values: Floats  # covariates × rows × WIDTH
    covariate_of: Ints  # per coefficient
    slot_of: Ints  # per coefficient; -1 if the alternatives share it
    most_rows: int  # of any person
    most_alternatives: int  # of any task


class Totals(NamedTuple):
    """What a kernel returns. The last axis runs over the people of a block."""

    loglik: Floats  # blocks
    gradient: Floats  # parameters; weighted and summed over blocks
    hessian: Floats  # parameters × parameters, likewise; the upper triangle only
    scores: Floats  # blocks × parameters, or empty if they are not wanted


class Block(NamedTuple):
    first_row: Ints  # task t has the rows first_row[t]:first_row[t + 1]
    tie_start: Ints  # per row, its tie's rows. A task's last tie ends one past the task's rows
    tie_end: Ints
    x: LaneArray  # coefficients × rows
    utility: LaneArray  # rows; from the fixed coefficients
    # Second derivatives of a person's log-likelihood, with respect to a utility and ...
    curvature: LaneArray  # ... a later one of its task: rows × distance between the two
    cross: LaneArray  # ... a parameter that does not enter the utilities linearly: rows × those
    curved_x: LaneArray  # rows
    by_slot: LaneArray  # slots × slots


@register_jitable
def new_lanes(rows: int, columns: int) -> LaneArray:
    return as_lanes(np.empty((rows, columns, WIDTH)))


@register_jitable
def new_row(length: int) -> LaneArray:
    return as_lanes(np.empty((length, WIDTH)))


@register_jitable
def new_block(answers: Answers, nonlinear: int) -> Block:
    rows = answers.most_rows
    return Block(
        np.empty(rows + 1, np.int64),
        np.empty(rows, np.int64),
        np.empty(rows, np.int64),
        new_lanes(len(answers.covariate_of), rows),
        new_row(rows),
        new_lanes(rows, answers.most_alternatives),
        new_lanes(rows, nonlinear),
        new_row(rows),
        new_lanes(answers.slots + 1, answers.slots + 1),
    )


@step
def clear(array: LaneArray, rows: int, columns: int) -> None:
    for i in range(rows):
        for j in range(columns):
            array[i, j] = 0.0


@step
def gather(answers: Answers, index: int, beta: Floats, block: Block) -> int:
    """Fill `block` with block number `index`, and return how many tasks each person has."""
    values, slot, x = as_lanes(answers.values), as_lanes(answers.slot), block.x
    tasks = answers.first_task[index + 1] - answers.first_task[index]
    first = block.first_row[0] = 0
    for t in range(tasks):
        source = answers.first_row[answers.first_task[index] + t]
        size = answers.first_row[answers.first_task[index] + t + 1] - source - 1
        end = first + size + 1
        for j in range(size - 1, -1, -1):
            if answers.rank[source + j] != answers.rank[source + j + 1]:
                end = first + j + 1
            block.tie_start[first + j] = first + answers.rank[source + j] - 1
            block.tie_end[first + j] = end
        for k in range(len(x)):
            covariate, own = answers.covariate_of[k], float(answers.slot_of[k])
            zero = values[covariate, source + size]
            if own >= 0:
                zero = if_equal(slot[source + size], own, zero)
            for j in range(size):
                value = values[covariate, source + j]
                if own >= 0:
                    value = if_equal(slot[source + j], own, value)
                x[k, first + j] = value - zero
        first = block.first_row[t + 1] = first + size
    for row in range(first):
        utility = 0.0
        for k in range(len(beta)):
            utility += x[k, row] * beta[k]
        block.utility[row] = utility
    clear(block.curvature, first, block.curvature.shape[1])
    clear(block.cross, first, block.cross.shape[1])
    return tasks


@step
def project(
    block: Block, rows: int, linear: int, slopes: LaneArray, c: int, out: LaneArray
) -> None:
    """From derivatives with respect to the utilities to those for the linear coefficients."""
    for k in range(linear):
        total = 0.0
        for row in range(rows):
            total += block.x[k, row] * slopes[c, row]
        out[c, k] = total


@step
def add_curvature(
    answers: Answers, index: int, tasks: int, block: Block, hessian: LaneArray
) -> None:
    """Add X' curvature X and X' cross to the Hessian's rows for the linear coefficients."""
    x, curved_x, linear = block.x, block.curved_x, len(block.x)
    rows, weight = block.first_row[tasks], as_lanes(answers.weights)[index]
    for k in range(linear):
        for m in range(block.cross.shape[1]):
            total = 0.0
            for row in range(rows):
                total += x[k, row] * block.cross[row, m]
            hessian[k, linear + m] += weight * total
        if answers.slot_of[k] >= 0:
            continue
        for t in range(tasks):
            first, last = block.first_row[t], block.first_row[t + 1]
            for row in range(first, last):
                total = 0.0
                for other in range(first, last):
                    total += block.curvature[min(row, other), abs(row - other)] * x[k, other]
                curved_x[row] = weight * total
        for j in range(linear):
            if j <= k or answers.slot_of[j] >= 0:
                total = 0.0
                for row in range(rows):
                    total += x[j, row] * curved_x[row]
                hessian[min(j, k), max(j, k)] += total
    for t in range(tasks if len(block.by_slot) > 1 else 0):
        source = answers.first_row[answers.first_task[index] + t]
        _sort_by_slot(answers, source, block.first_row[t], block.first_row[t + 1], block)
        _add_specific_pairs(answers, source, weight, block.by_slot, hessian)


@step
def _sort_by_slot(answers: Answers, source: int, first: int, last: int, block: Block) -> None:
    """Move a task's curvature from each person's order into `by_slot` plus its transpose."""
    size, edge = last - first, block.curved_x
    edge[size] = 0.0  # the last alternative's entries follow from rows that sum to zero
    for i in range(size):
        total = 0.0
        for j in range(size):
            total -= block.curvature[first + min(i, j), abs(i - j)]
        edge[i] = total
        edge[size] -= total
    slot, slots = as_lanes(answers.slot), len(block.by_slot)
    clear(block.by_slot, slots, slots)
    for i in range(size + 1):
        for j in range(i, size + 1):
            entry = block.curvature[first + i, j - i] if j < size else edge[i]
            position = slot[source + i] * float(slots) + slot[source + j]
            scatter(block.by_slot, position, entry * (0.5 if i == j else 1.0))


@step
def _add_specific_pairs(
    answers: Answers, source: int, weight: Lanes, by_slot: LaneArray, hessian: LaneArray
) -> None:
    """Two coefficients of single alternatives meet in one entry of the curvature."""
    values, slot_of, covariate_of = as_lanes(answers.values), answers.slot_of, answers.covariate_of
    for k in range(len(slot_of)):
        weighted = weight * values[covariate_of[k], source]
        for j in range(k + 1 if slot_of[k] >= 0 else 0):
            if slot_of[j] >= 0:
                entry = by_slot[slot_of[j], slot_of[k]] + by_slot[slot_of[k], slot_of[j]]
                hessian[j, k] += weighted * values[covariate_of[j], source] * entry


@step
def add_score(score: LaneArray, weights: LaneArray, index: int, totals: Totals) -> None:
    gradient, scores = as_lanes(totals.gradient), as_lanes(totals.scores)
    for k in range(len(gradient)):
        gradient[k] += weights[index] * score[0, k]
        if len(scores):
            scores[index, k] = score[0, k]

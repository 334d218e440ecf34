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
from rankstudy.models.lanes import WIDTH, LaneArray, as_lanes, if_equal


class Answers(NamedTuple):
    """A data set, laid out in blocks."""

    members: Ints  # blocks × WIDTH people; a block that is not full repeats one of them
    weights: Floats  # blocks × WIDTH; zero for the repeats
    first_task: Ints  # block b has the tasks first_task[b]:first_task[b + 1]
    first_row: Ints  # and task t the rows first_row[t]:first_row[t + 1]
    rank: Ints  # rows
    alternative: Floats  # rows × WIDTH
    values: Floats  # covariates × rows × WIDTH
    covariate_of: Ints  # per coefficient
    alternative_of: Ints  # per coefficient; -1 if it serves them all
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
    )


@step
def clear(array: LaneArray, rows: int, columns: int) -> None:
    for i in range(rows):
        for j in range(columns):
            array[i, j] = 0.0


@step
def gather(answers: Answers, index: int, beta: Floats, block: Block) -> int:
    """Fill `block` with block number `index`, and return how many tasks each person has."""
    values, alternative, x = as_lanes(answers.values), as_lanes(answers.alternative), block.x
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
            covariate, own = answers.covariate_of[k], float(answers.alternative_of[k])
            zero = values[covariate, source + size]
            if own >= 0:
                zero = if_equal(alternative[source + size], own, zero)
            for j in range(size):
                value = values[covariate, source + j]
                if own >= 0:
                    value = if_equal(alternative[source + j], own, value)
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
    block: Block, tasks: int, linear: int, weights: LaneArray, index: int, hessian: LaneArray
) -> None:
    """Add X' curvature X and X' cross to the Hessian's rows for the linear coefficients."""
    x, curvature, curved_x = block.x, block.curvature, block.curved_x
    rows, weight = block.first_row[tasks], weights[index]
    for k in range(linear):
        for t in range(tasks):
            first, last = block.first_row[t], block.first_row[t + 1]
            for row in range(first, last):
                total = 0.0
                for other in range(first, row):
                    total += curvature[other, row - other] * x[k, other]
                for other in range(row, last):
                    total += curvature[row, other - row] * x[k, other]
                curved_x[row] = weight * total
        for j in range(k + 1):
            total = hessian[j, k]
            for row in range(rows):
                total += x[j, row] * curved_x[row]
            hessian[j, k] = total
        for m in range(block.cross.shape[1]):
            total = 0.0
            for row in range(rows):
                total += x[k, row] * block.cross[row, m]
            hessian[k, linear + m] += weight * total


@step
def add_score(score: LaneArray, weights: LaneArray, index: int, totals: Totals) -> None:
    gradient, scores = as_lanes(totals.gradient), as_lanes(totals.scores)
    for k in range(len(gradient)):
        gradient[k] += weights[index] * score[0, k]
        if len(scores):
            scores[index, k] = score[0, k]

"""Where every ranked kernel starts: gathering a block of people and their utilities.

A block holds people whose answers have one shape: the same number of tasks, sizes and ties.
Only differences in utility matter, so a task's last alternative is the zero of its utilities and
has no row in the block.

A coefficient of a single alternative multiplies zero in every row but one, and which one differs
from person to person. Such coefficients have no dense covariate. Their work is done in *slots*, one
for each alternative, and moved to and from each person's order.
"""

from typing import NamedTuple

import numpy as np
from numba.extending import register_jitable

from rankstudy.data import Flags, Floats, Ints
from rankstudy.models.compiling import step
from rankstudy.models.lanes import LaneArray, as_lanes, fetch, if_equal, new_lanes, prefetch


class Answers(NamedTuple):
    """A data set, laid out in blocks."""

    members: Ints  # blocks × WIDTH people; a block that is not full repeats one of them
    weights: Floats  # blocks × WIDTH; zero for the repeats
    first_task: Ints  # block b has the tasks first_task[b]:first_task[b + 1]
    first_row: Ints  # and task t the rows first_row[t]:first_row[t + 1]
    rank: Ints  # rows
    slots: int  # alternatives with no coefficient of their own share the last; 0 if all are dense
    slot: Floats  # rows × WIDTH
    values: Floats  # covariates × rows × WIDTH
    covariate_of: Ints  # per coefficient
    slot_of: Ints  # per coefficient; -1 if the alternatives share it
    is_dense: Flags  # per coefficient: shared, random, or one of few
    most_rows: int  # of any person
    most_alternatives: int  # of any task


class Block(NamedTuple):
    answers: Answers
    source: Ints  # per task, its first row in `answers`
    first_row: Ints  # task t has the rows first_row[t]:first_row[t + 1]
    tie_start: Ints  # per row, its tie's rows. A task's last tie ends one past the task's rows
    tie_end: Ints
    x: LaneArray  # coefficients × rows; filled for the dense ones
    utility: LaneArray  # rows; from the linear coefficients
    # Second derivatives of a person's log-likelihood, with respect to a utility and ...
    curvature: LaneArray  # ... a later one of its task: rows × distance between the two
    cross: LaneArray  # ... a parameter that does not enter the utilities linearly: those × rows
    by_row: LaneArray  # the rest is workspace
    by_coefficient: LaneArray
    by_slot: LaneArray
    by_slot_pair: LaneArray


@register_jitable
def new_block(answers: Answers, nonlinear: int) -> Block:
    rows, coefficients = answers.most_rows, len(answers.slot_of)
    return Block(
        answers,
        np.empty(rows, np.int64),
        np.empty(rows + 1, np.int64),
        np.empty(rows, np.int64),
        np.empty(rows, np.int64),
        new_lanes(coefficients, rows),
        new_lanes(rows),
        new_lanes(rows, answers.most_alternatives - 1),
        new_lanes(nonlinear, rows),
        new_lanes(1, rows),
        new_lanes(max(nonlinear, 1), coefficients),
        new_lanes(1, answers.slots),
        new_lanes(answers.slots, answers.slots),
    )


@step
def clear(array: LaneArray, rows: int, columns: int) -> None:
    for i in range(rows):
        for j in range(columns):
            array[i, j] = 0.0


@step
def gather(block: Block, index: int, beta: Floats) -> int:
    """Fill `block` with block number `index`, and return how many tasks each person has."""
    answers = block.answers
    tasks = answers.first_task[index + 1] - answers.first_task[index]
    first = block.first_row[0] = 0
    for t in range(tasks):
        source = block.source[t] = answers.first_row[answers.first_task[index] + t]
        size = answers.first_row[answers.first_task[index] + t + 1] - source - 1
        end = first + size + 1
        for j in range(size - 1, -1, -1):
            if answers.rank[source + j] != answers.rank[source + j + 1]:
                end = first + j + 1
            block.tie_start[first + j] = first + answers.rank[source + j] - 1
            block.tie_end[first + j] = end
            for distance in range(size - j):
                block.curvature[first + j, distance] = 0.0
        _set_slot_utilities(block, source, first, size, beta)
        for k in range(len(beta)):
            if answers.is_dense[k]:
                _add_dense(block, source, first, size, k, beta[k])
        first = block.first_row[t + 1] = first + size
    clear(block.cross, len(block.cross), first)
    if index + 1 < len(answers.members):
        _prefetch_block(answers, index + 1)
    return tasks


@step
def _prefetch_block(answers: Answers, index: int) -> None:
    """A large sample outgrows the cache, and a fifth of the time would go on waiting for it."""
    values, slot = as_lanes(answers.values), as_lanes(answers.slot)
    first, last = answers.first_task[index], answers.first_task[index + 1]
    for row in range(answers.first_row[first], answers.first_row[last]):
        prefetch(slot, row)
        for covariate in range(len(values)):
            prefetch(values, (covariate, row))


@step
def _set_slot_utilities(block: Block, source: int, first: int, size: int, beta: Floats) -> None:
    answers, by_slot = block.answers, block.by_slot
    values, slot = as_lanes(answers.values), as_lanes(answers.slot)
    if not answers.slots:
        for row in range(first, first + size):
            block.utility[row] = 0.0
        return
    clear(by_slot, 1, answers.slots)
    for k in range(len(beta)):
        if not answers.is_dense[k]:
            by_slot[0, answers.slot_of[k]] += beta[k] * values[answers.covariate_of[k], source]
    zero = fetch(by_slot, slot[source + size])
    for j in range(size):
        block.utility[first + j] = fetch(by_slot, slot[source + j]) - zero


@step
def _add_dense(block: Block, source: int, first: int, size: int, k: int, beta: float) -> None:
    values, slot = as_lanes(block.answers.values), as_lanes(block.answers.slot)
    covariate, own = block.answers.covariate_of[k], float(block.answers.slot_of[k])
    zero = 0.0
    for j in range(size, -1, -1):
        value = values[covariate, source + j]
        if own >= 0:
            value = if_equal(slot[source + j], own, value)
        if j == size:
            zero = value
        else:
            block.x[k, first + j] = value - zero
            block.utility[first + j] += beta * (value - zero)

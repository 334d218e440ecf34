"""Sorting people into blocks whose answers have one shape."""

from collections.abc import Sequence

import numpy as np

from rankstudy.data import MAX_CHOICE_SET, Floats, Ints, Rankings
from rankstudy.models.compiling import kernel, plain
from rankstudy.models.lanes import WIDTH
from rankstudy.models.ranked.block import Answers
from rankstudy.models.ranked.design import Design

FEW_CELLS = 32  # coefficients × alternatives; up to here, dense covariates are quicker than slots

_SALTS = np.random.default_rng(0).integers(-(2**63), 2**63 - 1, MAX_CHOICE_SET)


def pack(
    data: Rankings, design: Design, random: Sequence[int] = (), sort_by: Floats | None = None
) -> Answers:
    """People who are close in `sort_by` share a block where their shapes allow."""
    person_start, task_start = plain(data.person_start), plain(data.task_start)
    task_shapes = _hash_tasks(task_start, plain(data.rank), _SALTS)
    if len(task_shapes) == len(data.people):
        task_order, shapes = np.arange(len(task_shapes)), task_shapes
    else:
        task_order = np.lexsort((task_shapes, data.person_of_task))
        shapes = np.add.reduceat(task_shapes, person_start[:-1])
    order = np.lexsort((shapes,) if sort_by is None else (sort_by, shapes))
    members, weights, first_task, first_row, rows, most_rows = _deal(
        order, shapes, plain(data.people.weights, np.float64), person_start, task_order, task_start
    )
    specific = sorted(set(design.alternative_of.tolist()) - {-1})
    slot_of = np.full(len(data.alternatives) + 1, len(specific))
    slot_of[[*specific, -1]] = [*range(len(specific)), -1]
    is_dense = design.alternative_of < 0
    if len(is_dense) * data.largest_task <= FEW_CELLS:
        is_dense.fill(True)
    is_dense[list(random)] = True
    return Answers(
        members,
        weights,
        first_task,
        first_row,
        plain(data.rank[rows[:, 0]]),
        0 if all(is_dense.tolist()) else len(specific) + 1,
        slot_of.astype(np.float64).take(data.alternative.take(rows)),
        design.scaled_values(data, rows),
        design.covariate_of,
        slot_of[design.alternative_of],
        is_dense,
        most_rows,
        data.largest_task,
    )


def by_person(per_block: Floats, answers: Answers) -> Floats:
    """From a kernel's blocks × … × WIDTH to people × …."""
    members = answers.members.ravel()
    per_slot = np.moveaxis(per_block, -1, 1).reshape(len(members), *per_block.shape[1:-1])
    slot = np.empty(members.max() + 1, np.int64)
    slot[members] = np.arange(len(members))
    return per_slot[slot]


@kernel
def _hash_tasks(task_start: Ints, rank: Ints, salts: Ints) -> Ints:
    """64 bits that stand for a task's size and ties, mixed so that their sums are hashes too."""
    hashes = np.empty(len(task_start) - 1, np.int64)
    for t in range(len(hashes)):
        total = 0
        for j in range(task_start[t + 1] - task_start[t]):
            total += salts[j] * rank[task_start[t] + j]
        total = (total ^ (total >> 31)) * salts[0]
        hashes[t] = total ^ (total >> 29)
    return hashes


@kernel
def _deal(
    order: Ints,
    shapes: Ints,
    weights: Floats,
    person_start: Ints,
    task_order: Ints,
    task_start: Ints,
) -> tuple[Ints, Floats, Ints, Ints, Ints, int]:
    """Cut `order` into blocks, and list the data's row behind each lane of each block's rows."""
    cuts = np.empty(len(order) + 1, np.int64)
    blocks = tasks = rows = most_rows = 0
    for i in range(len(order)):
        if i == 0 or i - cuts[blocks - 1] == WIDTH or shapes[order[i]] != shapes[order[i - 1]]:
            first, last = person_start[order[i]], person_start[order[i] + 1]
            cuts[blocks] = i
            blocks, tasks = blocks + 1, tasks + last - first
            rows += task_start[last] - task_start[first]
            most_rows = max(most_rows, task_start[last] - task_start[first])
    cuts[blocks] = len(order)
    members, block_weights = np.empty((blocks, WIDTH), np.int64), np.empty((blocks, WIDTH))
    first_task, first_row = np.empty(blocks + 1, np.int64), np.empty(tasks + 1, np.int64)
    sources = np.empty((rows, WIDTH), np.int64)
    first_task[0] = first_row[0] = 0
    for b in range(blocks):
        for lane in range(WIDTH):
            person = members[b, lane] = order[min(cuts[b] + lane, cuts[b + 1] - 1)]
            block_weights[b, lane] = weights[person] if cuts[b] + lane < cuts[b + 1] else 0.0
            slot = first_task[b]
            for t in range(person_start[person], person_start[person + 1]):
                source, end = task_start[task_order[t]], task_start[task_order[t] + 1]
                for j in range(end - source):
                    sources[first_row[slot] + j, lane] = source + j
                first_row[slot + 1] = first_row[slot] + end - source
                slot += 1
            first_task[b + 1] = slot
    return members, block_weights, first_task, first_row, sources, most_rows

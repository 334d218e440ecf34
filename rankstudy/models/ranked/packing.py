"""Sorting people into blocks whose answers have one shape."""

import numpy as np

from rankstudy.data import MAX_CHOICE_SET, Floats, Ints, Rankings, starts_of
from rankstudy.models.lanes import WIDTH
from rankstudy.models.ranked.block import Answers
from rankstudy.models.ranked.design import Design

_SALTS = np.random.default_rng(0).integers(-(2**63), 2**63 - 1, MAX_CHOICE_SET)


def pack(data: Rankings, design: Design, values: Floats, sort_by: Floats | None = None) -> Answers:
    """People who are close in `sort_by` share a block where their shapes allow."""
    task_order, shapes = _shapes(data)
    order = np.lexsort((shapes,) if sort_by is None else (sort_by, shapes))
    group_start = np.flatnonzero(np.diff(shapes[order], prepend=shapes[order[0]] - 1))
    group_sizes = np.diff(group_start, append=len(order))
    padded_start = starts_of(-(-group_sizes // WIDTH) * WIDTH)
    slots = np.arange(len(order)) + np.repeat(padded_start[:-1] - group_start, group_sizes)
    members = np.repeat(order[group_start + group_sizes - 1], np.diff(padded_start))
    weights = np.zeros(len(members))
    members[slots], weights[slots] = order, data.people.weights[order]
    return Answers(
        members.reshape(-1, WIDTH),
        weights.reshape(-1, WIDTH),
        _plain(data.person_start),
        task_order,
        _plain(data.task_start),
        _plain(data.alternative),
        _plain(data.rank),
        values,
        design.columns,
        len(design.names),
        int(np.diff(data.task_start[data.person_start]).max()),
        int(data.task_sizes.max()),
    )


def by_person(per_block: Floats, answers: Answers) -> Floats:
    """From a kernel's blocks × … × WIDTH to people × …."""
    per_slot = np.moveaxis(per_block, -1, 1).reshape(answers.members.size, *per_block.shape[1:-1])
    slot = np.empty(len(answers.person_start) - 1, np.int64)
    slot[answers.members.ravel()] = np.arange(answers.members.size)
    return per_slot[slot]


def _plain(array: Ints) -> Ints:
    """numba would compile again for any other kind of array."""
    return np.require(array, np.int64, ["C", "W"])


def _shapes(data: Rankings) -> tuple[Ints, Ints]:
    """Each person's tasks in order of shape, and a 64-bit hash of each person's shapes."""
    tasks, people, size = len(data.task_sizes), len(data.people), data.task_start[1]
    alike = (data.task_sizes == size).all() and (
        data.rank.reshape(tasks, size) == data.rank[:size]
    ).all()
    if alike:
        return np.arange(tasks), np.diff(data.person_start)
    position = np.arange(len(data.rank)) - data.task_start[data.task_of_row]
    shapes = np.add.reduceat(_SALTS[position] * data.rank, data.task_start[:-1])
    if tasks == people:
        return np.arange(tasks), shapes
    scrambled = (shapes ^ (shapes >> 31)) * _SALTS[0]  # so that sums of different shapes differ
    order = np.lexsort((shapes, data.person_of_task))
    return order, np.add.reduceat(scrambled ^ (scrambled >> 29), data.person_start[:-1])

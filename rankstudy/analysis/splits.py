"""Divide a data set into people to fit on and people to score on."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rankstudy.data import Dataset, Flags, Floats, Ints, People
from rankstudy.settings.base import SettingError

MAX_COPIES = 50_000_000


class Split(NamedTuple):
    training: Dataset
    held_out: Dataset


def by_share(data: Dataset, share: float, seed: int) -> Split:
    """Hold out the last `share` of a seeded permutation."""
    person, place = _shuffled(data.people, seed)
    kept = round((place.max() + 1) * (1 - share))
    return _split(data, person, place >= kept, "share")


def by_marker(data: Dataset, held_out: Flags) -> Split:
    """Hold out the people who are marked."""
    weights = data.people.weights
    return _from_weights(data, weights * ~held_out, weights * held_out, "column")


def by_folds(data: Dataset, folds: int, seed: int) -> Iterator[Split]:
    """Hold out each of some consecutive stretches of a seeded permutation."""
    person, place = _shuffled(data.people, seed)
    units = place.max() + 1
    if folds > units:
        kind = "people" if data.people.clusters is None else "clusters"
        raise SettingError(f"there are only {units} {kind}. Ask for fewer folds", "folds")
    fold = place * folds // units
    return (_split(data, person, fold == index, "folds") for index in range(folds))


def copies(people: People) -> Ints:
    """`people.copies()`, within a limit."""
    if not people.sampled and people.sample_size > MAX_COPIES:
        raise SettingError(
            f"the weights stand for {people.sample_size:,} people, and at most {MAX_COPIES:,} can "
            "be resampled. If they are survey weights, name the column under `sampling_weight`"
        )
    return people.copies()


def with_weights(data: Dataset, weights: Floats) -> Dataset:
    return replace(data, people=replace(data.people, weights=weights))


def _shuffled(people: People, seed: int) -> tuple[Ints, Ints]:
    """The units to divide: each one's person, and its place in the permutation.

    Copies of a respondent are different people, and may part. A cluster shares one place.
    """
    if people.clusters is None:
        person = copies(people)
        unit = np.arange(len(person))
    else:
        person = np.arange(len(people))
        unit = np.unique(people.clusters, return_inverse=True)[1]
    # RandomState's stream is frozen across NumPy versions, and is the one pandas' `sample` uses.
    order = np.random.RandomState(seed).permutation(unit.max() + 1)
    place = np.empty_like(order)
    place[order] = np.arange(len(order))
    return person, place[unit]


def _split(data: Dataset, person: Ints, held: Flags, key: str) -> Split:
    weights = data.people.weights
    count = len(weights)
    share = np.bincount(person[held], minlength=count) / np.bincount(person, minlength=count)
    held_out = weights * share if data.people.sampled else (weights * share).round()
    return _from_weights(data, weights - held_out, held_out, key)


def _from_weights(data: Dataset, training: Floats, held_out: Floats, key: str) -> Split:
    for weights, purpose in ((training, "fit"), (held_out, "score")):
        if not weights.any():
            raise SettingError(f"this leaves nobody to {purpose} the models on. Change it", key)
    return Split(_part(data, training), _part(data, held_out))


def _part(data: Dataset, weights: Floats) -> Dataset:
    return with_weights(data, weights).take(np.flatnonzero(weights))

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rankstudy.analysis import splits
from rankstudy.data import Outcomes, People
from rankstudy.settings.base import SettingError


def outcomes(count, **people):
    everyone = replace(People.numbered(count), **people)
    return Outcomes(("low", "high"), everyone, np.arange(count) % 2, {})


def test_the_split_is_that_of_pandas_sample():
    training, held_out = splits.by_share(outcomes(39_793), 0.2, seed=100)
    sampled = pd.Series(np.arange(1, 39_794)).sample(frac=0.8, random_state=100)
    assert training.people.ids.tolist() == sorted(sampled)
    assert len(held_out.people) == 7959


@given(st.lists(st.integers(1, 5), min_size=5, max_size=30), st.integers(0, 99))
def test_frequency_weights_split_as_their_copies_do(weights, seed):
    data = outcomes(len(weights), weights=np.array(weights, float))
    copied = data.take(np.repeat(np.arange(len(weights)), weights))
    copied = splits.with_weights(copied, np.ones(sum(weights)))
    pairs = zip(splits.by_share(data, 0.3, seed), splits.by_share(copied, 0.3, seed), strict=True)
    for part, copies in pairs:
        ids = np.repeat(part.people.ids, part.people.weights.astype(int))
        assert ids.tolist() == copies.people.ids.tolist()


@given(st.integers(2, 7), st.integers(0, 99))
def test_folds_hold_everyone_out_once_and_keep_clusters_whole(folds, seed):
    data = outcomes(40, clusters=np.arange(40) % 9 * 3)
    parts = list(splits.by_folds(data, folds, seed))
    held_out = np.concatenate([part.held_out.people.ids for part in parts])
    assert sorted(held_out) == list(range(1, 41))
    for training, held in parts:
        assert len(training.people) + len(held.people) == 40
        assert not set(training.people.clusters) & set(held.people.clusters)


def test_sampling_weights_stay_with_their_person():
    weights = np.linspace(0.5, 1.5, 10)
    training, held_out = splits.by_share(outcomes(10, weights=weights, sampled=True), 0.3, 1)
    assert (training.people.sample_size, held_out.people.sample_size) == (7, 3)
    own = weights[training.people.ids - 1]
    assert training.people.weights == pytest.approx(own / own.mean())


def test_an_empty_part_is_refused():
    with pytest.raises(SettingError, match="nobody to score"):
        splits.by_share(outcomes(10), 0.01, 1)
    with pytest.raises(SettingError, match="only 3 people"):
        splits.by_folds(outcomes(3), 5, 1)

"""Small data sets and a brute-force likelihood, for the tests of the ranked models."""

from itertools import permutations
from pathlib import Path

import numpy as np
import pandas as pd

from rankstudy.data import People, Rankings, starts_of
from rankstudy.settings.model import Term

ROOT = Path(__file__).parent.parent


def terms(*names):
    return tuple(Term.model_validate(name) for name in names)


THESIS_TERMS = terms("intercept", "x1", "x2", "w")


def rankings(people, alternatives, covariates=None, weights=None):
    """`people` is a list of lists of tasks; a task is a list of ties, best first."""
    tasks = [task for person in people for task in person]
    rank = [
        1 + sum(map(len, task[:i])) for task in tasks for i, tie in enumerate(task) for _ in tie
    ]
    return Rankings(
        tuple("ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"[:alternatives]),
        alternatives - 1,
        People(np.arange(len(people)), np.ones(len(people)) if weights is None else weights),
        starts_of(np.array([len(person) for person in people])),
        starts_of(np.array([sum(map(len, task)) for task in tasks])),
        np.array([item for task in tasks for tie in task for item in tie]),
        np.array(rank),
        covariates or {},
    )


def messy_rankings(seed, people=7, alternatives=5, tie_chance=0.35):
    """Choice sets, numbers of tasks, ties and weights all vary."""
    rng = np.random.default_rng(seed)

    def task():
        items = rng.permutation(alternatives)[: rng.integers(2, alternatives + 1)]
        cuts = np.flatnonzero(rng.random(len(items) - 1) > tie_chance) + 1
        return [tie.tolist() for tie in np.split(items, cuts if len(cuts) else [1])]

    answers = [[task() for _ in range(rng.integers(1, 4))] for _ in range(people - 1)]
    answers.append([[[item] for item in range(alternatives)]])
    data = rankings(answers, alternatives)
    covariates = {
        "age": rng.normal(size=people)[data.person_of_row],
        "v": rng.normal(size=len(data.rank)),
        "w": rng.normal(size=len(data.rank)) * 3,
    }
    return rankings(answers, alternatives, covariates, rng.integers(1, 4, people).astype(float))


def from_frame(frame, alternatives):
    frame = frame.sort_values(["id", "rank"])
    people = frame["id"].nunique()
    return Rankings(
        alternatives,
        len(alternatives) - 1,
        People.numbered(people),
        np.arange(people + 1),
        np.arange(people + 1) * len(alternatives),
        frame["alt"].astype(str).map(alternatives.index).to_numpy(),
        frame["rank"].to_numpy(),
        {name: frame[name].to_numpy(float) for name in frame.columns.drop(["id", "alt", "rank"])},
    )


def thesis_data(name):
    return from_frame(pd.read_csv(ROOT / "tests" / "data" / f"{name}.csv"), tuple("1234"))


def game_data():
    wide = pd.read_csv(ROOT / "configs" / "data" / "game.csv").rename_axis("id").reset_index()
    long = pd.wide_to_long(wide, ["ch", "own"], "id", "alt", ".", r"\w+").reset_index()
    names = tuple(column[3:] for column in wide.columns if column.startswith("ch."))
    return from_frame(long.rename(columns={"ch": "rank"}), names)


def enumerated(utilities, rank, scales, depth=None):
    """The summed probability of every order of the top `depth` that agrees with the answer.

    `utilities` is rows × nodes. A scale of zero fills its place at random.
    """
    size = len(rank)
    depth, total = min(depth or size, size), 0
    for order in permutations(range(size), depth):
        if list(rank[list(order)]) == list(rank[:depth]):
            left, probability = list(range(size)), 1
            for scale, row in zip(scales, order, strict=False):
                relative = np.exp(scale * (utilities[left] - utilities[left].max(axis=0)))
                probability = probability * relative[left.index(row)] / relative.sum(axis=0)
                left.remove(row)
            total = total + probability
    return total

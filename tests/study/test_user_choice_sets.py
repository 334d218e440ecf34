"""In what a user's DGP returns, a missing row was not on offer, and an empty rank is last."""

import numpy as np
import pytest

from rankstudy.settings.user_code import UserDGP
from rankstudy.study.user_calls import release
from rankstudy.study.user_methods import simulate_with
from rankstudy.study.user_source import read_function

CODE = """
import pandas as pd

def simulate(rng, individuals, answers, shape):
    rows = [(n, alt, rank) for n, answer in enumerate(answers) for alt, rank in answer.items()]
    frame = pd.DataFrame(rows, columns=["id", "alt", "rank"])
    if shape == "prices":
        frame["price"] = rng.normal(size=len(frame))
    if shape == "tasks":
        frame["task"], frame["id"] = frame["id"], 1
    return frame
"""
FULL = [{"a": 1, "b": 2}, {"c": 1, "b": 2, "d": 3}, {"d": 1, "a": 2}]


@pytest.mark.parametrize("shape", ["plain", "prices", "tasks"])
@pytest.mark.parametrize(
    ("returned", "meant"),
    [
        pytest.param([], [], id="no empty rank"),
        pytest.param([{"c": 1, "a": None, "b": None}], [{"c": 1, "a": 2, "b": 2}], id="both"),
        pytest.param([{"a": 1, "b": 1, "c": 3}], [{"a": 1, "b": 1, "c": 3}], id="a tie"),
        pytest.param([{"a": 1, "b": 1, "c": None}], [{"a": 1, "b": 1, "c": 3}], id="tie and empty"),
        pytest.param([{"a": None}], [], id="a lone empty rank"),
        pytest.param([{"a": 1}], [], id="a lone item"),
    ],
)
def test_choice_sets_are_the_rows_returned(tmp_path, returned, meant, shape):
    (tmp_path / "own.py").write_text(CODE)
    options = {"answers": FULL + returned, "shape": shape}
    dgp = UserDGP(function="own.py:simulate", individuals=4, options=options)
    try:
        data = simulate_with(read_function(dgp.function, tmp_path), dgp, np.random.SeedSequence(1))
    finally:
        release()
    tasks = data.to_frame().groupby(data.task_of_row)
    assert [dict(zip(t["alt"], t["rank"], strict=True)) for _, t in tasks] == FULL + meant

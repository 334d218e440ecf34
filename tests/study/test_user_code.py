"""Users' own estimators and DGPs."""

import sys
from pathlib import Path

import numpy as np
import pytest
from study.support import assert_identical, config, estimates, run

from rankstudy.config.study import load_study
from rankstudy.errors import InputError
from rankstudy.settings.user_code import UserModel
from rankstudy.study.replication import draw_data
from rankstudy.study.runner import run_study
from rankstudy.study.store import open_results
from rankstudy.study.user_methods import fit_once

CONFIGS = Path(__file__).parents[2] / "configs"
METHODS = """
import os, random, sys, time
from pathlib import Path
import numpy as np
import pandas as pd
from shared import winners

def mean(data):
    w = winners(data).w
    return {"w": w.mean()}, {"w": w.sem()}

def noise(data, rng):
    return pd.Series({"own": rng.random(), "numpy": np.random.rand(), "python": random.random()})

def fail(data, how):
    marker = Path(__file__).with_name("crashed")
    if how == "raise":
        raise ValueError("no luck")
    if how == "exit":
        sys.exit(3)
    if how == "crash" or (how == "crash once" and not marker.exists()):
        marker.touch()
        os._exit(9)
    if how == "hang":
        time.sleep(600)
    return {"list": [1], "nan": {"w": np.nan}, "text": {"w": "high"}}.get(how, {"w": 1})

def rankings(rng, individuals, slope):
    w = rng.normal(size=(individuals, 3))
    rank = (-slope * w - rng.gumbel(size=w.shape)).argsort().argsort() + 1
    people = np.repeat(np.arange(individuals), 3)
    return pd.DataFrame(
        {"id": people, "alt": list("abc") * individuals, "rank": rank.ravel(), "w": w.ravel()}
    )

def outcomes(rng, individuals, slope):
    if slope == 0:
        raise ValueError("flat")
    x = rng.normal(size=individuals)
    level = np.digitize(slope * x + rng.logistic(size=individuals), [-1, 1])
    return pd.DataFrame({"outcome": np.array(["low", "mid", "high"])[level], "w": x})
"""


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "methods.py").write_text(METHODS)
    (tmp_path / "shared.py").write_text("def winners(data): return data[data['rank'] == 1]")
    return tmp_path


def own_dgp(function, **keys):
    common = {"individuals": 300, "options": {"slope": "$slope"}, "truth": {"w": "$slope"}}
    return {"function": f"methods.py:{function}", "terms": ["w"], **common, **keys}


def test_an_estimator_gets_the_same_data_and_a_seeded_stream(folder):
    models = {"Mean": {"model": "methods.py:mean"}, "Noise": {"model": "methods.py:noise"}}
    run(folder, replications=4, models=models)
    frame = estimates(folder)
    study = load_study(config())
    winners = draw_data(study, study.cells[1], 3).to_frame().query("rank == 1").w
    row = frame.query("model == 'Mean' and slope == 1 and replication == 3").iloc[0]
    assert (row.estimate, row.se, row["true"]) == pytest.approx((winners.mean(), winners.sem(), 1))
    assert frame.query("model == 'Noise'").estimate.is_unique
    assert frame.query("model == 'Noise'").se.isna().all()
    assert "methods" not in sys.modules

    run(folder, jobs=2, fresh=True, replications=4, models=models)
    assert_identical(estimates(folder), frame)

    (folder / "shared.py").write_text("def winners(data): return data")
    with pytest.raises(InputError, match=r"code of models\.Mean .* was edited"):
        run(folder, models=models)
    (folder / "methods.py").unlink()
    assert open_results(folder / "out").missing == ()


def test_each_kind_of_failure_is_recorded(folder):
    expected = {
        "raise": ("error", "ValueError: no luck (methods.py, line 18)"),
        "exit": ("error", "SystemExit: 3"),
        "crash once": ("converged", ""),
        "crash": ("error", "killed its process 3 times (exit status 9)"),
        "hang": ("error", "passed its limit of 0.2 s"),
        "list": ("error", "returned a list"),
        "text": ("error", "returned a str as 'w'"),
        "nan": ("not_converged", "no finite estimate of w"),
    }
    models = {how: {"model": "methods.py:fail", "options": {"how": how}} for how in expected}
    models["hang"]["time_limit"] = 0.2
    run(folder, replications=1, grid={"slope": [1]}, models=models | {"ROL": {"model": "rol"}})
    (cell,) = open_results(folder / "out").cells()
    assert cell.models["ROL"].status.tolist() == ["converged"]
    for how, (status, words) in expected.items():
        assert cell.models[how].status.tolist() == [status]
        assert words in "".join(cell.models[how].failure_messages)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (None, "cannot read it"),
        ("\ndef fit(data:", "line 2"),
        ("def fitt(data): ...", "no function 'fit'. Did you mean 'fitt'"),
        ("import not_installed", r"ModuleNotFoundError.*line 1"),
        ("def fit(data, needed): ...", "cannot be called .*needed"),
    ],
)
def test_code_that_cannot_run_is_refused_before_any_work(tmp_path, source, message):
    if source:
        (tmp_path / "own.py").write_text(source)
    with pytest.raises(InputError, match=rf"own\.py.*{message}"):
        run(tmp_path, models={"Own": {"model": "own.py:fit"}})
    assert not (tmp_path / "out").exists()


def test_a_dgp_can_be_a_function(folder):
    run(folder, replications=8, dgp=own_dgp("rankings", base="a"))
    frame = estimates(folder)
    assert len(frame) == 2 * 8 * 2
    assert frame.estimate.is_unique
    assert (abs(frame.estimate - frame["true"]) < 4 * frame.se).all()


def test_a_dgp_of_ordered_outcomes_that_sometimes_fails(folder):
    dgp = own_dgp("outcomes", levels=["low", "mid", "high"])
    run(folder, replications=3, dgp=dgp, models={"Ordered": {"model": "ordered_logit"}})
    flat, steep = open_results(folder / "out").cells()
    assert list(flat.models["Ordered"].failure_messages.values()) == [3]
    assert flat.counts is None
    assert steep.models["Ordered"].status.tolist() == ["converged"] * 3
    assert list(steep.counts.index) == ["low", "mid", "high"]
    assert steep.counts.to_numpy().sum() == pytest.approx(300)


def test_a_function_runs_on_given_data(folder):
    study = load_study(config())
    data = draw_data(study, study.cells[0], 1)
    fit = fit_once(UserModel(model="methods.py:mean"), data, folder, seed=1)
    winners = data.covariates["w"][data.rank == 1]
    assert (fit.names, fit.sample_size) == (("w",), 60)
    np.testing.assert_allclose(fit.estimates, winners.mean())


def test_the_shipped_example_recovers_its_coefficients(tmp_path):
    run_study(load_study(CONFIGS / "own-estimator.yaml", replications=5), tmp_path / "out", 1)
    *_, largest = open_results(tmp_path / "out").cells()
    pairwise = largest.models["Pairwise"]
    assert (abs(pairwise.estimate - pairwise.true) < 4 * pairwise.se).all()
    assert (pairwise.se < 0.15).all()

"""The report of a study that was really run."""

import numpy as np
from pytest import approx

import rankstudy

STUDY = {
    "name": "small",
    "replications": 8,
    "holdout": 50,
    "ratios": [{"numerator": "quality", "denominator": "price"}],
    "dgp": {
        "individuals": 100,
        "alternatives": 3,
        "covariates": {
            "price": {"distribution": "normal", "mean": [0, 0, 0], "sd": 1},
            "quality": {"distribution": "normal", "mean": [0, 0, 0], "sd": 1},
        },
        "coefficients": {"price": -1, "quality": 0.5},
    },
    "models": {"MNL": {"model": "mnl"}, "ROL": {"model": "rol"}},
    "report": {"figures": []},
}


def test_the_summary_follows_from_the_stored_estimates(tmp_path):
    report = rankstudy.run(STUDY, out=tmp_path, jobs=1)
    assert len(report.summary) == 6
    for row in report.summary.itertuples():
        stored = report.estimates.query("model == @row.model and parameter == @row.parameter")
        assert row.rmse == approx(np.sqrt(np.mean((stored["estimate"] - row.true) ** 2)))
    assert "| quality / price | -0.500 |" in (tmp_path / "tables/ratios.md").read_text()
    assert (tmp_path / "tables/holdout-top-choice.md").exists()
    assert not (tmp_path / "figures").exists()


def test_a_grid_variable_may_stand_for_the_whole_dgp(tmp_path):
    design = {"individuals": 100, "alternatives": 3, "coefficients": {"intercept": [1, 0]}}
    cases = {"small": design, "large": design | {"individuals": 321}}
    config = {"replications": 2, "dgp": "$design", "grid": {"design": {"cases": cases}}}
    report = rankstudy.run(config | {"models": {"ROL": {"model": "rol"}}}, tmp_path, jobs=1)
    assert list(report.models["n"]) == [2, 2]
    assert "individuals: 321" in (tmp_path / "report.html").read_text(encoding="utf-8")

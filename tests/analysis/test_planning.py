import numpy as np
import pytest

import rankstudy
from rankstudy.config.study import load_study
from rankstudy.report.analysis.plan import plan_files
from rankstudy.report.study import write_report
from rankstudy.settings.ranked_dgp import RankedDGP
from rankstudy.simulation.ranked import simulate
from rankstudy.study.runner import run_study
from rankstudy.study.store import open_results

MODELS = [
    {"model": "rol", "terms": [{"x1": ["$a", "c"]}, {"w": ["$a", "=b"]}, "region"]},
    {"model": "lcrol", "depth": 2},
    {"model": "hausman_ruud"},
    {"model": "mixed_lcrol", "random": {"w": "negative_lognormal"}},
]


def planned(result, folder, replications=None):
    for name, content in plan_files(result.plan, folder)[0].items():
        (folder / name).write_bytes(content)
    return load_study(folder / "plan.yaml", replications)


@pytest.mark.parametrize("model", MODELS, ids=lambda model: model["model"])
def test_the_truth_is_the_fitted_model(answers, config, tmp_path, model):
    answers["alt"] = answers["alt"].map({1: "$a", 2: "=b", 3: "c", 4: "d"})
    answers["region"] = np.where(answers["id"] % 3, "North", "South")
    answers["copies"] = 1 + answers["id"] % 2
    result = rankstudy.fit(
        config(data={"weight": "copies"}, base="=b", models={"M": model}), answers
    )
    fit, cell = result.fits["M"], planned(result, tmp_path).cells[-1]
    assert cell.values["ranks"] == fit.depth
    truth = [cell.dgp.true_values(cell.models["M"])[name] for name in fit.names]
    assert truth == pytest.approx(fit.estimates, abs=2e-4)
    assert np.unique(cell.dgp.resample.pool.rows.people.weights * 450) == pytest.approx([1, 2])


def test_the_longest_name_still_gives_a_valid_plan(answers, config, tmp_path):
    result = rankstudy.fit(config(name="a" * 60), answers)
    assert planned(result, tmp_path).name == "a" * 55 + "-plan"


def test_a_term_named_like_a_layout_column_gives_a_reason_and_no_plan(answers, config, tmp_path):
    renamed = answers.rename(columns={"rank": "answer", "w": "rank"})
    result = rankstudy.fit(config(data={"rank": "answer"}, terms=["intercept", "rank"]), renamed)
    files, (notice,) = plan_files(result.plan, tmp_path)
    assert files == {}
    assert "column 'rank'" in notice


def test_correlated_tastes_carry_over(tmp_path):
    varying = {"distribution": "normal", "mean": [0] * 4, "sd": [1] * 4}
    dgp = RankedDGP(
        individuals=400,
        alternatives=4,
        covariates={"a": varying, "b": varying},
        coefficients={"a": {"mean": 1, "sd": 1}, "b": {"mean": -1, "sd": 1}},
        coefficient_correlations={"a": {"b": 0.5}},
    )
    random = {"a": "normal", "b": "normal"}
    model = {"model": "mixed_rol", "random": random, "correlated": True, "draws": {"sobol": 32}}
    config = {"data": {}, "terms": ["a", "b"], "models": {"M": model}}
    result = rankstudy.fit(config, simulate(dgp, np.random.default_rng(1)).to_frame())
    fit, cell = result.fits["M"], planned(result, tmp_path).cells[-1]
    assert fit.names[-1] == "corr(a,b)"
    truth = [cell.dgp.true_values(cell.models["M"])[name] for name in fit.names]
    assert truth == pytest.approx(fit.estimates, abs=2e-4)


def test_the_plan_runs_and_gives_power_and_rmse(answers, config, tmp_path):
    models = {"MNL": {"model": "mnl"}, "ROL": {"model": "rol"}}
    result = rankstudy.fit(config(models=models), answers)
    assert result.plan.truth == "ROL"
    run_study(planned(result, tmp_path, replications=20), tmp_path / "out", jobs=1)
    summary = write_report(open_results(tmp_path / "out"), tmp_path / "out", figures=False).summary
    by_design = summary.groupby(["people", "ranks"])[["rmse", "rejection"]].mean()
    assert len(by_design) == 12
    least, most = by_design.loc[150, 1], by_design.loc[1200, 3]
    assert most["rmse"] < least["rmse"] / 2
    assert most["rejection"] > least["rejection"]

"""Where and when a replication runs never changes its result."""

import numpy as np
import pytest
from study.support import CONFIG, assert_identical, config, estimates, run

import rankstudy
from rankstudy.config.study import load_study
from rankstudy.errors import InputError
from rankstudy.estimation.fitter import Fitter
from rankstudy.study import replication
from rankstudy.study.pilot import dry_run
from rankstudy.study.replication import Recipe, draw_data
from rankstudy.study.runner import Run
from rankstudy.study.seeds import Use, stream
from rankstudy.study.store import open_results
from rankstudy.study.workers import Workers


def test_there_is_a_row_for_each_cell_replication_model_and_parameter(reference):
    assert len(reference) == 2 * 20 * 2 * 3
    assert set(reference.status) == {"converged"}
    slopes = reference[reference.parameter == "w"]
    assert (slopes["true"] == slopes.slope).all()
    assert slopes.estimate.is_unique
    assert (abs(slopes.estimate - slopes.slope) < 5 * slopes.se).all()


def test_two_workers(tmp_path, reference):
    run(tmp_path, jobs=2)
    assert_identical(estimates(tmp_path), reference)


def test_three_shards(tmp_path, reference):
    assert run(tmp_path, shard="2/3").computed == 26
    assert "Not finished: shards 1, 3 of 3." in open_results(tmp_path / "out").missing
    run(tmp_path, shard="3/3")
    run(tmp_path, shard="1/3")
    assert open_results(tmp_path / "out").missing == ()
    assert_identical(estimates(tmp_path), reference)


def test_extending_computes_only_what_is_missing(tmp_path, reference):
    rol = {"ROL": {"model": "rol"}}
    assert run(tmp_path, replications=10, grid={"slope": [1]}, models=rol) == Run(10, 0)
    assert run(tmp_path, grid={"slope": [1]}, models=rol) == Run(10, 10)
    assert run(tmp_path, models=rol) == Run(20, 20)
    assert run(tmp_path) == Run(40, 40)
    assert_identical(estimates(tmp_path), reference)


def test_a_finished_study_fits_nothing(tmp_path, monkeypatch):
    run(tmp_path)
    monkeypatch.delattr(Recipe, "__call__")
    assert run(tmp_path) == Run(0, 80)


@pytest.mark.parametrize("shard", ["0/3", "4/3", "1/0", "2", "a/b", "-1/2", "1/2/3", "1/9999999"])
def test_a_bad_shard_is_refused(tmp_path, shard):
    with pytest.raises(InputError, match="write I/N"):
        run(tmp_path, shard=shard)
    assert not (tmp_path / "out").exists()


def test_draw_data_gives_the_data_that_were_fitted(reference):
    study = load_study(config())
    cell = study.cells[1]
    fit = Fitter(draw_data(study, cell, 13), cell.dgp.terms).fit(cell.models["ROL"])
    stored = reference.query("slope == 1 and replication == 13 and model == 'ROL'")
    assert dict(zip(fit.names, fit.estimates, strict=True)) == dict(
        zip(stored.parameter, stored.estimate, strict=True)
    )


def test_a_replication_written_to_a_file_and_fitted_gives_the_stored_estimates(tmp_path, reference):
    rankstudy.simulate(config(), {"slope": 1}, 13).to_csv(tmp_path / "13.csv", index=False)
    analysis = {"name": "again", "data": {"path": str(tmp_path / "13.csv")}, "base": "3"}
    analysis |= {"terms": ["intercept", "w"], "models": CONFIG["models"]}
    again = rankstudy.fit(analysis).coefficients
    stored = reference.query("slope == 1 and replication == 13")
    assert list(again.parameter) == list(stored.parameter)
    np.testing.assert_allclose(again[["estimate", "se"]], stored[["estimate", "se"]], atol=1e-6)


def test_streams_differ_with_each_of_their_inputs():
    inputs = [(1, "a", 1, Use.DATA), (2, "a", 1, Use.DATA), (1, "b", 1, Use.DATA)]
    inputs += [(1, "a", 2, Use.DATA), (1, "a", 1, Use.HOLDOUT), (1, "a", 1, Use.ESTIMATOR)]
    assert len({np.random.default_rng(stream(*each)).random() for each in inputs}) == len(inputs)


def test_holdout_scores_and_ratios_leave_the_estimates_as_they_are(tmp_path, reference):
    ratio = {"numerator": "intercept[1]", "denominator": "w", "times": -1}
    run(tmp_path, holdout=60, ratios=[ratio])
    frame = estimates(tmp_path)
    is_ratio = frame.parameter.str.contains("/")
    assert_identical(frame[~is_ratio][reference.columns].reset_index(drop=True), reference)
    by_name = {name: rows.estimate.to_numpy() for name, rows in frame.groupby("parameter")}
    np.testing.assert_allclose(frame[is_ratio].estimate, -by_name["intercept[1]"] / by_name["w"])
    np.testing.assert_equal(frame[is_ratio]["true"].unique(), [np.nan, -0.5])
    assert (frame.holdout_loglik != frame.loglik).all()  # fresh data of the same size
    scores = next(open_results(tmp_path / "out").cells()).models["ROL"].statistics
    assert np.isfinite(scores["holdout_top_choice"]).all()
    assert "holdout_kappa" not in scores


def test_a_failed_fit_keeps_its_rows_status_and_message(tmp_path):
    run(tmp_path, dgp=CONFIG["dgp"] | {"individuals": 1}, replications=5)
    rows = estimates(tmp_path).query("model == 'MNL'")
    assert len(rows) == 2 * 5 * 3
    assert set(rows.status) == {"unidentified"}
    assert rows.estimate.isna().all()
    assert (rows.message != "").all()


def test_an_exception_in_one_model_spares_the_others(tmp_path, monkeypatch, reference):
    def score(fit, *_):
        if fit.depth == 1:
            raise ValueError("a bug")
        return {}

    monkeypatch.setattr(replication, "study_scores", score)
    run(tmp_path)
    frame = estimates(tmp_path)
    assert set(frame.query("model == 'MNL'").message) == {"ValueError: a bug"}
    rol = [each.query("model == 'ROL'").reset_index(drop=True) for each in (frame, reference)]
    assert_identical(*rol)


def test_only_the_fit_that_keeps_killing_workers_is_an_error(tmp_path, monkeypatch):
    def run_or_die(self, calls):
        for call in calls:
            batch = call.args[1]
            yield None if 4 in batch.numbers and "MNL" in batch.function.models else call()

    monkeypatch.setattr(Workers, "run", run_or_die)
    run(tmp_path, grid={"slope": [1]})
    fits = estimates(tmp_path).drop_duplicates(["replication", "model"])
    failed = fits.query("status != 'converged'")
    assert len(fits) == 40
    assert failed[["replication", "model", "status"]].to_numpy().tolist() == [[4, "MNL", "error"]]
    assert "worker died 3 times" in failed.message.item()


def test_a_dry_run_lists_the_work_and_writes_nothing(tmp_path):
    plan = dry_run(load_study(config()), tmp_path / "out", jobs=2)
    assert not (tmp_path / "out").exists()
    assert (plan.to_do, plan.stored) == (80, 0)
    assert plan.pilot.seconds > 0
    for words in ("slope=1", "MNL, ROL", "80 to do", "on one core", "MB"):
        assert words in str(plan)


def test_a_dry_run_counts_what_is_stored_and_refuses_like_a_run(tmp_path):
    run(tmp_path, replications=5)
    plan = dry_run(load_study(config()), tmp_path / "out")
    assert (plan.to_do, plan.stored) == (60, 20)
    with pytest.raises(InputError, match="`seed`"):
        dry_run(load_study(config(seed=8)), tmp_path / "out")

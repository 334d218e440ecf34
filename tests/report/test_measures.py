from math import nan

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from report.made_up import errors_only, fits, noisy, study

from rankstudy.report import measures
from rankstudy.report.study import write_report
from rankstudy.settings.report import RESULT_COLUMNS, SCORES


@pytest.fixture
def report(tmp_path):
    return lambda *args, **kwargs: write_report(study(*args, **kwargs), tmp_path, figures=False)


def test_four_estimates_of_a_true_two(report):
    row = report({"A": fits([1, 2, 3, 4], [2])}).summary.iloc[0]
    found = row[["bias", "bias_mcse", "empirical_se", "mse", "mse_mcse", "rmse"]]
    assert list(found) == approx([0.5, 0.6455, 1.2910, 1.5, 0.8660, 1.2247], abs=5e-5)
    assert row["rmse_mcse"] == approx(0.8660 / (2 * 1.2247), abs=5e-5)
    assert (row["median"], row["coverage"], row["rejection"]) == (2.5, 0.75, 0.75)


def test_measures_follow_the_formulas_of_rsimsum(report):
    rng = np.random.default_rng(1)
    n, true, z = 200, -0.4, 1.959963984540054
    a, se = rng.normal(-0.3, 0.2, n), rng.uniform(0.1, 0.3, n)
    b = 0.5 * a + rng.normal(0, 0.1, n)
    result = report({"A": fits(a, [true], se), "B": fits(b, [true], se)})
    spread, model_se, variance = a.std(ddof=1), np.sqrt(np.mean(se**2)), np.var(se**2, ddof=1)
    cover = np.mean(np.abs(a - true) <= z * se)
    expected = {
        "relative_bias": np.mean((a - true) / true),
        "relative_bias_mcse": np.std((a - true) / true, ddof=1) / np.sqrt(n),
        "empirical_se_mcse": spread / np.sqrt(2 * (n - 1)),
        "median_se2": np.median(se**2),
        "model_se": model_se,
        "model_se_mcse": np.sqrt(variance / (4 * n * model_se**2)),
        "model_se_error": 100 * (model_se / spread - 1),
        "model_se_error_mcse": 100
        * (model_se / spread)
        * np.sqrt(variance / (4 * n * model_se**4) + 1 / (2 * (n - 1))),
        "coverage": cover,
        "coverage_mcse": np.sqrt(cover * (1 - cover) / n),
        "bias_eliminated_coverage": np.mean(np.abs(a - a.mean()) <= z * se),
        "rejection": np.mean(np.abs(a) >= z * se),
    }
    assert dict(result.summary.iloc[0][list(expected)]) == approx(expected)
    ratio, rho = a.var() / b.var(), np.corrcoef(a, b)[0, 1]
    gain = result.differences.iloc[0]
    assert gain["relative_precision"] == approx(100 * (ratio - 1))
    assert gain["relative_precision_mcse"] == approx(200 * ratio * np.sqrt((1 - rho**2) / (n - 1)))


def test_a_missing_standard_error_shrinks_only_coverage(report, tmp_path):
    row = report({"A": fits([1, 2, 3, 4, 10], [2], [1, 1, 1, 1, nan])}).summary.iloc[0]
    assert (row["n"], row["bias"], row["n_se"], row["coverage"]) == (5, 2, 4, 0.75)
    table = (tmp_path / "tables/coverage.md").read_text()
    assert "[4]" in table and "5 of 5" in table


def test_an_estimate_on_its_bound_does_not_reject(report):
    row = report({"A": fits([0, 0, 0, 3], [1], [nan, nan, nan, 1])}).summary.iloc[0]
    assert (row["n_se"], row["n_tested"], row["rejection"]) == (1, 4, 0.25)


def test_failures_pair_by_replication(report, tmp_path):
    a, b = fits([1, nan, 3, 4, 5], [2]), fits([2, 2, nan, nan, 8], [2])
    result = report({"A": a, "B": b, "C": errors_only(5)})
    assert list(result.summary["n"]) == [4, 3, 0]
    assert list(result.summary_common["n"]) == [2, 2, 0]
    assert list(result.summary_common["mean"][:2]) == [3, 5]
    assert list(result.differences.iloc[0][["n", "mean", "mean_mcse"]]) == approx([2, 2, 1])
    assert list(result.models["n_error"]) == [0, 0, 5]
    assert list(result.models["mean_rmse_common"][:2]) == approx([5**0.5, 18**0.5])
    for name in ("estimates", "bias", "coverage", "mean-rmse", "replications"):
        assert "0 of 5" in (tmp_path / f"tables/{name}.md").read_text()


def test_a_partial_run_pairs_by_replication_number(report):
    a, b = fits([1, 2, 3], [2], replications=[1, 4, 6]), fits([7, 9], [2], replications=[4, 5])
    result = report({"A": a, "B": b})
    assert list(result.differences.iloc[0][["n", "mean"]]) == [1, 5]
    assert list(result.models["failure_rate"]) == [0, 0]


def test_a_true_zero_or_no_truth_leaves_blanks(report):
    summary = report({"A": fits([[1, 1], [2, 3]], [0, nan])}).summary
    assert summary["relative_bias"].isna().all() and summary["bias"][0] == 1.5
    assert summary.loc[1, ["bias", "bias_mcse", "rmse", "coverage"]].isna().all()
    assert summary["mean"][1] == 2


def test_each_cell_has_its_own_truth(report):
    summary = report(lambda beta: {"A": fits([1, 3], [beta])}, {"beta": [1, 2]}).summary
    assert summary[["beta", "true", "bias"]].to_numpy().tolist() == [[1, 1, 1], [2, 2, 0]]


def test_mean_rmse_has_the_error_that_repeated_studies_show():
    rng = np.random.default_rng(2)
    shared = rng.normal(size=(1500, 1, 200))
    first = shared + 0.3 * rng.normal(size=(1500, 6, 200))
    second = 0.9 * shared + 0.3 * rng.normal(size=(1500, 6, 200)) + 0.2
    for others in ([None] * 1500, second):
        value, mcse, _ = np.array([*map(measures.mean_rmse, first, others)]).T
        assert mcse.mean() == approx(value.std(), rel=0.06)


@given(st.integers(0, 1000), st.integers(2, 6))
def test_copies_of_a_parameter_do_not_shrink_the_error_of_mean_rmse(seed, copies):
    errors = np.random.default_rng(seed).normal(size=(1, 20))
    assert measures.mean_rmse(errors.repeat(copies, axis=0)) == approx(measures.mean_rmse(errors))


def test_mean_rmse_is_over_coefficients_and_pairs_use_shared_ones(report, tmp_path):
    full = fits([[1, 3, 50], [-1, -3, 50]], [0, 0, 0], names=["a", "b", "p0"])
    short = fits([2, -2], [0], names=["a"])
    result = report({"Full": full, "Short": short}, coefficients=["a", "b"])
    assert list(result.models["mean_rmse"]) == [2, 2]
    assert list(result.models["mean_rmse_common"]) == [1, 2]
    assert list(result.model_differences["mean_rmse"]) == [1]
    assert "different sets" in (tmp_path / "tables/mean-rmse.md").read_text()


def test_selection_is_among_equal_depths_and_a_failure_loses(report):
    def model(depth, criteria, estimate=(1, 1, 1, 1)):
        return fits(estimate, [1], depth=[depth] * 4, aic=criteria, bic=criteria)

    models = {
        "Top": model(1, [0, 0, 0, 0]),
        "A": model(3, [5, 7, 6, 9]),
        "B": model(3, [6, 6, 6, 1], estimate=[1, 1, 1, nan]),
    }
    result = report(models).models
    assert list(result["bic_selected"]) == approx([nan, 2.5 / 4, 1.5 / 4], nan_ok=True)


def test_scores_are_paired_and_log_likelihoods_need_equal_depths(report):
    def model(depth, scores):
        return fits(
            [1, 1], [1], depth=[depth] * 2, holdout_loglik=scores, holdout_top_choice=scores
        )

    result = report({"A": model(1, [1, 2]), "B": model(3, [2, 5]), "C": model(3, [3, 6])})
    assert list(result.models["holdout_top_choice"]) == [1.5, 3.5, 4.5]
    pairs = result.model_differences
    assert list(pairs["holdout_top_choice_mcse"]) == [1, 1, 0]
    assert list(pairs["holdout_loglik"]) == approx([nan, nan, 1], nan_ok=True)


def test_measuring_in_blocks_changes_nothing(report, monkeypatch):
    models = {"A": noisy(0), "B": noisy(1, seed=1)}
    whole = report(models)
    monkeypatch.setattr(measures, "BLOCK_SIZE", 1)
    blocks = report(models)
    for name in ("summary", "models", "differences", "model_differences"):
        pd.testing.assert_frame_equal(getattr(whole, name), getattr(blocks, name))


def test_replications_needed(report, tmp_path):
    report({"A": fits([1, 2, 3, 4], [2])}, report={"precision": {"bias": 0.1}})
    assert " 167 |" in (tmp_path / "tables/replications.md").read_text()  # 1.291² / 0.1²


def test_summary_starts_with_the_promised_columns_and_labels_read_back(report, tmp_path):
    labels = ["LCROL (p0 = 0)", 'a, "b"', "50%_$x$", "<b>", "σ", "=1+1"]
    report(dict.fromkeys(labels, fits([1, 2], [1])), {"shift": [-0.6]})
    summary = pd.read_csv(tmp_path / "summary.csv")
    promised = "shift model parameter true n mean bias bias_mcse rmse rmse_mcse coverage"
    assert list(summary)[:12] == [*promised.split(), "coverage_mcse"]
    assert list(summary["model"]) == [*labels[:-1], "'=1+1"]
    assert set(summary["shift"]) == {-0.6}


def test_every_column_is_reserved_against_grid_variables(report, tmp_path):
    statistics = dict.fromkeys([*SCORES, "aic", "bic"], np.ones(40))
    report({"A": noisy(0, **statistics), "B": noisy(1, **statistics)})
    files = list(tmp_path.glob("*.csv"))
    assert len(files) == 6
    assert {column for path in files for column in pd.read_csv(path)} <= RESULT_COLUMNS

import numpy as np
import pandas as pd
import pytest

import rankstudy
from rankstudy.errors import InputError

BOTH = {"model": "mixed_lcrol", "random": {"w": "normal"}}


def rol_loglik(answers, fit):
    """The ROL's log-likelihood, stage by stage."""
    beta = dict(zip(fit.names, fit.estimates, strict=True))
    rows = answers.sort_values(["id", "rank"]).assign(intercept=1)
    utility = beta["w"] * rows["w"]
    for term in ("intercept", "x1", "x2"):
        utility += rows[term] * [beta.get(f"{term}[{alt}]", 0) for alt in rows["alt"]]
    worths = np.exp(utility.to_numpy().reshape(-1, 4))
    return np.log(worths / worths[:, ::-1].cumsum(axis=1)[:, ::-1]).sum()


def test_a_split_reports_the_training_fit_and_scores_the_rest(answers, config):
    result = rankstudy.fit(config(holdout={"share": 0.2}, seed=7), answers)
    held_out = answers["id"].isin(np.random.RandomState(7).permutation(300)[240:] + 1)
    fit = result.fits["ROL"]
    assert fit.sample_size == 240
    assert fit.loglik == pytest.approx(rol_loglik(answers[~held_out], fit))
    assert result.holdout["loglik"][0] == pytest.approx(rol_loglik(answers[held_out], fit))

    marked = answers.assign(part=np.where(held_out, "Test", "train"))
    same = rankstudy.fit(config(holdout={"column": "part"}), marked)
    pd.testing.assert_frame_equal(same.holdout, result.holdout)


def test_folds_score_everyone_and_report_the_full_fit(answers, config):
    result = rankstudy.fit(config(holdout={"folds": 3}), answers)
    total = 0
    for fold in np.split(np.random.RandomState(1).permutation(300) + 1, 3):
        held_out = answers["id"].isin(fold)
        fit = rankstudy.fit(config(), answers[~held_out]).fits["ROL"]
        total += rol_loglik(answers[held_out], fit)
    assert result.holdout[["n", "loglik"]].iloc[0].tolist() == pytest.approx([300, total])
    assert result.fits["ROL"].sample_size == 300


def test_posteriors_average_to_the_shares_and_the_mean_taste(answers, config):
    result = rankstudy.fit(config(models={"ROL": {"model": "rol"}, "Both": BOTH}), answers)
    assert set(result.posteriors["model"]) == {"Both"}
    assert result.posteriors["id"].astype(int).tolist() == list(range(1, 301))
    estimates = result.coefficients.query("model == 'Both'").set_index("parameter")["estimate"]
    names = ["p0", "p1", "p2", "p3", "w"]
    assert result.posteriors[names].mean().tolist() == pytest.approx(
        estimates[names].tolist(), abs=1e-3
    )


def test_spreads_and_shares_get_no_normal_p_value(answers, config):
    table = rankstudy.fit(config(models={"Both": BOTH}), answers).coefficients.set_index(
        "parameter"
    )
    assert table.index[table["p_value"].isna()].tolist() == ["sd(w)", "p0", "p1", "p2", "p3"]


def test_nor_do_correlated_spreads(answers, config):
    random = {"w": "normal", "intercept[1]": "normal"}
    model = {"model": "mixed_rol", "random": random, "correlated": True, "draws": {"sobol": 32}}
    table = rankstudy.fit(config(models={"M": model}), answers).coefficients.set_index("parameter")
    assert table["se"].notna().all()
    assert table.index[table["p_value"].isna()].tolist() == ["sd(intercept[1])", "sd(w)"]


def test_new_people_need_no_answers(answers, config):
    new = pd.DataFrame({"id": "new", "alt": [1, 4], "x1": 0.0, "x2": 0, "w": [2.0, 1.0]})
    result = rankstudy.fit(config(), answers, predict=new)
    beta = result.coefficients.set_index("parameter")["estimate"]
    chance = 1 / (1 + np.exp(-beta["intercept[1]"] - beta["w"]))
    assert result.predictions["first_place"].tolist() == pytest.approx([chance, 1 - chance])
    first = result.predicted_counts.query("rank == 1")["share"]
    assert first.tolist() == pytest.approx([chance, 0, 0, 1 - chance])


def test_a_users_estimator_stands_beside_the_built_in_ones(answers, config, tmp_path):
    (tmp_path / "own.py").write_text(
        "def fit(data):\n    return {'w': data['w'].mean()}, {'w': 0.5}\n"
        "def broken(data):\n    raise ValueError('no luck')\n"
    )
    models = {
        "ROL": {"model": "rol"},
        "Own": {"model": f"{tmp_path}/own.py:fit"},
        "Broken": {"model": f"{tmp_path}/own.py:broken"},
    }
    result = rankstudy.fit(config(models=models, holdout={"folds": 2}), answers)
    own = result.coefficients.query("model == 'Own'")[["estimate", "se"]]
    assert own.to_numpy().tolist() == [[pytest.approx(answers["w"].mean()), 0.5]]
    assert result.models["status"].tolist() == ["converged", "converged", "error"]
    assert "no luck" in result.models["message"][2]
    assert result.holdout["loglik"].notna().tolist() == [True, False, False]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"models": {}}, "nothing to fit"),
        ({"ratios": [{"numerator": "x1[1]", "denominator": "W"}]}, "Did you mean 'w'"),
        ({"holdout": {"share": 0.2, "folds": 3}}, "give one of"),
        ({"holdout": {"share": 0.0001}}, "nobody to score"),
        ({"holdout": {"column": "x1"}}, "data row 1, column 'x1'"),
        ({"holdout": {"share": 0.2, "class_rules": {"ROL": "median"}}}, "for ordered outcomes"),
        ({"plan": "RoL"}, "Did you mean 'ROL'"),
        ({"models": {"A": {"model": "ordered_logit"}}}, "ordered outcome"),
        ({"models": {"A": {"model": "mixed_rol", "random": {"z": "normal"}}}}, "models.A.*'z'"),
        ({"name": "../elsewhere"}, "name"),
    ],
)
def test_bad_settings_are_explained(answers, config, keys, message):
    with pytest.raises(InputError, match=message):
        rankstudy.fit(config(**keys), answers)

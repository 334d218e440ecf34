from io import StringIO

import numpy as np
import pandas as pd
import pytest
from rich.console import Console

import rankstudy
from rankstudy.errors import InputError
from rankstudy.report.analysis import print_fit, write_fit
from rankstudy.report.analysis.tables import parameter_roles


@pytest.fixture
def small(answers, config):
    return rankstudy.fit(config(terms=["w"]), answers)


def printed(result):
    console = Console(file=StringIO(), width=200)
    print_fit(result, console)
    return console.file.getvalue()


def test_files_and_terminal_keep_labels_as_text(answers, config, tmp_path):
    labels = ["<b>[red]x", "=1+1", "_50%_$x$"]
    models = dict(
        zip(labels, [{"model": "mnl"}, {"model": "rol"}, {"model": "lcrol"}], strict=True)
    )
    models["Collinear"] = {"model": "rol", "terms": ["w", "twice"]}
    ratios = [{"numerator": "x1[1]", "denominator": "w"}]
    keys = {"models": models, "ratios": ratios, "holdout": {"share": 0.2}}
    answers["twice"] = 2 * answers["w"]
    result = rankstudy.fit(config(**keys), answers, predict=answers.head(8))
    write_fit(result, tmp_path)

    text = printed(result)
    assert text.index("First answer") < text.index("Rank distribution") < text.index("Parameter")
    assert all(label in text for label in labels)
    assert "Collinear has no estimates (unidentified)" in text
    page = (tmp_path / "report.html").read_text()
    assert "&lt;b&gt;[red]x" in page and "<b>[red]" not in page
    assert r"\_50\%\_\$x\$" in (tmp_path / "tables" / "estimates.tex").read_text()
    table = pd.read_csv(tmp_path / "models.csv")
    assert list(table)[:7] == ["model", "status", "loglik", "n", "parameters", "aic", "bic"]
    assert table["model"][1] == "'=1+1"
    assert table["loglik"].isna().tolist() == [False, False, False, True]
    coefficients = pd.read_csv(tmp_path / "coefficients.csv")
    assert list(coefficients)[:4] == ["model", "parameter", "estimate", "se"]
    assert coefficients.query("model == 'Collinear'")["estimate"].isna().all()


def test_tiny_coefficients_keep_their_digits(answers, config):
    result = rankstudy.fit(config(terms=["w"]), answers.assign(w=answers["w"] * 1e5))
    assert f"{result.fits['ROL'].estimates[0]:.8f}" in printed(result)


def test_estimates_are_listed_by_role_whatever_a_covariate_is_called(answers, config):
    models = {
        "Scaled": {"model": "hausman_ruud"},
        "Both": {"model": "mixed_lcrol", "random": {"w": "normal"}, "classes": [2, 3]},
        "Plain": {"model": "rol", "terms": ["w", "p1"]},
    }
    result = rankstudy.fit(config(terms=["w"], models=models), answers.assign(p1=answers["w"] ** 2))
    names = ["w", "p1", "sd(w)", "p2", "p3", "scale[2]", "scale[3]"]
    assert list(parameter_roles(result.fits)) == names


def test_an_ordered_outcome_gets_its_own_tables(tmp_path):
    rng = np.random.default_rng(1)
    x = rng.normal(size=600)
    data = pd.DataFrame({"x": x, "y": np.digitize(x + rng.logistic(size=600), [-1, 0, 2])})
    config = {
        "data": {"outcome": "y"},
        "terms": ["x"],
        "holdout": {"folds": 3},
        "models": {"Ordered": {"model": "ordered_logit"}, "MNL": {"model": "mnl"}},
    }
    result = rankstudy.fit(config, data, predict=data[["x"]].head(3))
    write_fit(result, tmp_path)
    assert result.confusion.groupby("model")["count"].sum().tolist() == [600] * 3
    assert result.effects.groupby("model")["estimate"].sum().tolist() == pytest.approx([0, 0])
    assert result.predictions.filter(like="P(").sum(axis=1).tolist() == pytest.approx([1] * 6)
    assert result.holdout["gmpca"].idxmin() == 2
    page = (tmp_path / "report.html").read_text()
    for title in ("Brant test", "Confusion matrix", "marginal effects", "constants only"):
        assert title in page


def test_a_file_of_the_users_is_never_overwritten(small, tmp_path):
    (tmp_path / "models.csv").write_text("mine")
    with pytest.raises(InputError, match=r"models\.csv: rankstudy did not write"):
        write_fit(small, tmp_path)
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [
        ("models.csv", "mine")
    ]


@pytest.mark.parametrize("command", [rankstudy.fit, rankstudy.diagnose])
def test_an_unfit_folder_is_refused_before_the_data_are_read(command, config, tmp_path):
    (tmp_path / "report.html").write_text("mine")
    with pytest.raises(InputError, match="did not write"):
        command(config(), tmp_path / "absent.csv", tmp_path)


def test_a_studys_folder_is_refused(small, tmp_path):
    (tmp_path / "manifest.json").write_text("{}")
    with pytest.raises(InputError, match="results of a study"):
        write_fit(small, tmp_path)


def test_a_rerun_replaces_its_own_files_but_not_an_edited_plan(small, tmp_path):
    assert write_fit(small, tmp_path) == []
    assert write_fit(small, tmp_path) == []
    plan = tmp_path / "plan.yaml"
    edited = plan.read_text().replace("replications: 200", "replications: 5000")
    plan.write_text(edited)
    assert "edited" in write_fit(small, tmp_path)[0]
    assert plan.read_text() == edited
    assert (tmp_path / "plan-covariates.csv").exists()


def test_the_page_says_where_the_plan_is_without_a_path(small, tmp_path):
    write_fit(small, tmp_path)
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "the folder that holds this page" in page and str(tmp_path) not in page

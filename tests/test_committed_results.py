"""The committed results against the thesis' printed tables, and against the truth.

`make check-results` and `make results` tie those files to the code.
"""

import json
from pathlib import Path

import pandas as pd
import pytest

ROOT = Path(__file__).parent.parent
PRINTED = json.loads((ROOT / "tests" / "data" / "thesis_tables.json").read_text())
BETAS = list(PRINTED["true"])


def results(study, name="summary"):
    return pd.read_csv(ROOT / "results" / study / f"{name}.csv")


@pytest.mark.parametrize(("study", "table"), [("ability", "table1"), ("taste", "table2")])
def test_the_published_configs_give_the_printed_tables(study, table):
    summary = results(f"published-{study}").set_index(["model", "parameter"])
    for model, column in PRINTED[table].items():
        for parameter, printed in column.items():
            found = summary.loc[model, parameter]
            assert found["mean"] == pytest.approx(printed["mean"], abs=0.04)
            if parameter in BETAS:
                assert found["rmse"] == pytest.approx(printed["rmse"], abs=0.09)


def test_the_published_ability_config_gives_table_4():
    counts = results("published-ability", "counts")["mean_count"].to_numpy().reshape(4, 4)
    assert abs(counts - PRINTED["table4"]).max() <= 5


@pytest.mark.parametrize(
    ("study", "models"),
    [
        ("ability", ["MNL", "LCROL", "LCROL (p0 = 0)", "Mixed LCROL"]),
        ("taste", ["Mixed ROL", "Mixed LCROL"]),
    ],
)
def test_correct_models_are_unbiased_and_cover(study, models):
    summary = results(study)
    rows = summary[summary["model"].isin(models) & summary["parameter"].isin(BETAS)]
    assert len(rows) == 10 * len(models)
    assert rows["bias"].abs().max() < 0.05
    assert rows["coverage"].between(0.92, 0.98).all()
    fits = results(study, "models")
    assert fits["n"].sum() > 0.999 * fits["n_run"].sum()


def test_mixing_costs_little_where_tastes_do_not_vary():
    rmse = results("taste-grid", "models").set_index(["sigma", "model"])["mean_rmse"]
    assert rmse[0, "Mixed ROL"] == pytest.approx(rmse[0, "ROL"], rel=0.1)


def test_bic_finds_the_true_model():
    selected = results("selection", "models").set_index(["ability", "sigma", "model"])
    for truth in [
        ("equal", 0, "ROL"),
        ("varies", 0, "LCROL"),
        ("equal", 1, "Mixed ROL"),
        ("varies", 1, "Mixed LCROL"),
    ]:
        assert selected.loc[truth, "bic_selected"] >= 0.95


def test_each_ordered_family_covers_its_own_parameters():
    summary = results("ordered").dropna(subset="true")
    assert summary["model"].nunique() == 4
    assert summary["coverage"].between(0.92, 0.98).all()

from math import isnan

import pytest
from pydantic import ValidationError

from rankstudy.settings.ranked_dgp import RankedDGP
from rankstudy.settings.ranked_models import RankedModel

NORMAL = {"distribution": "normal"}
COVARIATES = {"x": NORMAL, "z": NORMAL, "w": NORMAL | {"per": "alternative"}}
COEFFICIENTS = {"x": [0.5, -1, 2], "w": -0.75}
ROL = RankedModel(model="rol")


def dgp(**keys):
    usual = {"individuals": 10, "alternatives": 4, "covariates": COVARIATES}
    return RankedDGP(**usual | {"coefficients": COEFFICIENTS} | keys)


@pytest.mark.parametrize(
    "keys",
    [
        {"individuals": 10.0, "alternatives": [1, "2", 3, 4]},
        {"covariates": dict(reversed(COVARIATES.items()))},
        {"covariates": COVARIATES | {"x": NORMAL | {"mean": 0, "sd": 1.0, "per": "person"}}},
        {"coefficients": {"w": {"mean": -0.75}, "x": [0.5, -1.0, 2.0]}},
        {"coefficients": COEFFICIENTS | {"w": {"mean": -0.75, "sd": 0, "distribution": "uniform"}}},
        {"coefficients": COEFFICIENTS | {"w": {"mean": -0.75, "alternatives": [4, 3, 2, 1]}}},
        {"coefficients": COEFFICIENTS | {"x": {"mean": [2, 0.5, -1], "alternatives": [3, 1, 2]}}},
        {"ability": [0, 0, 0, "rest"], "depth": 3, "subset": 4, "tasks": 1, "scales": [1, 1]},
        {"errors": "gumbel", "covariate_correlations": {"x": {"z": 0}}},
    ],
)
def test_spelling_leaves_the_fingerprint_alone(keys):
    assert dgp(**keys).fingerprint == dgp().fingerprint


def test_whatever_changes_the_data_changes_the_fingerprint():
    changes = [
        {},
        {"individuals": 11},
        {"alternatives": list("abcd")},
        {"covariates": COVARIATES | {"x": NORMAL | {"per": "task"}}},
        {"covariate_correlations": {"x": {"z": 0.1}}},
        {"ability": [0, 0, 0.5, 0.5]},
        *({key: 2} for key in ("depth", "subset", "tasks")),
        {"errors": "normal"},
        {"scales": [1, 0.5]},
        *(
            {"coefficients": COEFFICIENTS | {"w": {"mean": -0.75} | extra}}
            for extra in ({"sd": 1}, {"sd": 1, "distribution": "uniform"}, {"alternatives": [1]})
        ),
    ]
    assert len({dgp(**keys).fingerprint for keys in changes}) == len(changes)


def test_true_shares_are_merged_as_the_model_merges_them():
    truth = dgp(ability=[0.4, 0.3, 0.2, 0.1])
    lcrol, top_two = RankedModel(model="lcrol"), RankedModel(model="lcrol", depth=2)
    assert [truth.true_values(lcrol)[f"p{k}"] for k in range(4)] == [0.4, 0.3, 0.2, 0.1]
    assert truth.true_values(top_two)["p2+"] == 0.3
    assert dgp(ability=[0.4, 0.3, 0.2, 0.1], subset=3).true_values(lcrol)["p2"] == 0.3
    assert [dgp().true_values(lcrol)[f"p{k}"] for k in range(4)] == [0, 0, 0, 1]


def test_what_the_dgp_lacks_is_truly_absent():
    model = RankedModel(model="hausman_ruud", terms=["intercept", "z", "w"])
    names = ("intercept[1]", "z[3]", "sd(w)", "scale[2]")
    assert [dgp().true_values(model)[name] for name in names] == [0, 0, 0, 1]
    assert dgp(scales=[1, 0.5]).true_values(model)["scale[3]"] == 0.5
    assert "threshold[1|2]" not in dgp().true_values(model)


def test_a_limited_term_is_measured_against_the_models_base():
    truth = dgp(coefficients={"x": {"mean": [1, 3], "alternatives": [1, 4]}})
    assert truth.coefficient_names == ("x[1]", "x[4]")
    assert [truth.true_values(ROL)[name] for name in truth.coefficient_names] == [1, 3]
    free = RankedModel(model="rol", terms=["x"])
    assert [truth.true_values(free)[f"x[{j}]"] for j in (1, 2, 3)] == [-2, -3, -3]


def test_a_correlation_has_a_truth_only_between_random_coefficients():
    truth = dgp(
        coefficients={"x": {"mean": [1, 2, 3], "sd": [1, 2, 0]}, "w": {"mean": 1, "sd": 1}},
        coefficient_correlations={"w": {"x[1]": 0.4, "x[3]": 0.2}},
    )
    model = RankedModel(model="mixed_rol", random={"x": "normal", "w": "normal"}, correlated=True)
    names = ("corr(x[1],w)", "corr(w,x[1])", "corr(x[2],w)", "sd(x[2])")
    assert [truth.true_values(model)[name] for name in names] == [0.4, 0.4, 0, 2]
    assert isnan(truth.true_values(model)["corr(x[3],w)"])


@pytest.mark.parametrize(
    ("distribution", "correlations", "message"),
    [
        ("normal", {"w": {"x[1]": 0.9, "x[2]": 0.9}}, "cannot have all these"),
        ("lognormal", {"w": {"x[1]": -0.7}}, "cannot have all these"),  # the bound is -0.5
        ("uniform", {"w": {"x[1]": 0.5}}, "normal or lognormal"),
        ("normal", {"w": {"x[1]": 0.5}, "x[1]": {"w": 0.4}}, "each pair once"),
        ("normal", {"w": {"x": 0.5}}, "no random coefficient 'x'"),
    ],
)
def test_impossible_correlations_are_refused(distribution, correlations, message):
    spread = {"sd": 1, "distribution": distribution}
    coefficients = {"x": {"mean": [1, 1, 1], **spread}, "w": {"mean": 1, **spread}}
    with pytest.raises(ValidationError, match=message):
        dgp(coefficients=coefficients, coefficient_correlations=correlations)

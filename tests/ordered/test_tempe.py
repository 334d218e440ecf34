"""The Tempe crash data, against the fits in tempe_fits.json and the figures of the slides."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import rankstudy
from rankstudy.data import Outcomes, People
from rankstudy.estimation.covariance import delta_method
from rankstudy.estimation.fitter import Fitter
from rankstudy.estimation.ordered_checks import brant_test, share_not_unimodal
from rankstudy.settings.model import Term
from rankstudy.settings.ordered_models import OrderedModel
from rankstudy.settings.ranked_models import RankedModel

REFERENCE = json.loads((Path(__file__).parent / "tempe_fits.json").read_text())
CONFIGS = Path(__file__).parents[2] / "configs"
UNIMODAL = {"model": "unimodal_logit"}
MODELS = {
    "ordered": {"model": "ordered_logit"},
    "ordered_tau1_fixed0": {
        "model": "ordered_logit",
        "first_threshold": "zero",
        "intercept": False,
    },
    "gol_small": {
        "model": "generalized_ordered_logit",
        "gaps": ["age", "alcohol", "type_cyclist", "type_pedestrian"],
    },
    "unimodal_authors": {**UNIMODAL, "first_utility": "zero"},
    "zt_authors": {**UNIMODAL, "first_utility": "zero", "zero_truncated": True},
    "unimodal_slides": UNIMODAL,
    "unimodal_slides_intercept": {**UNIMODAL, "intercept": True},
    "unimodal_strict_origin1": {**UNIMODAL, "constants": "none"},
    "unimodal_strict_origin0": {**UNIMODAL, "constants": "none", "origin": 0},
    "mnl": {"model": "mnl"},
}


@pytest.fixture(scope="module")
def training(outside_data):
    frame = pd.read_csv(outside_data / "tempe_cleaneddata.csv", sep="\t")
    frame = frame.sample(frac=0.8, random_state=100)
    covariates = {name: frame[name].to_numpy(float) for name in frame}
    level = frame["severity"].to_numpy()
    return Outcomes(tuple("01234"), People.numbered(len(frame)), level, covariates)


def fit(data, case, **settings):
    covariates, name = case.split()
    terms = tuple(Term(name=term) for term in REFERENCE["covariates"][covariates])
    kind = RankedModel if name == "mnl" else OrderedModel
    return Fitter(data, terms).fit(kind(**MODELS[name], **settings))


def as_in_reference(result, case):
    places = [i for i, name in enumerate(result.names) if name.startswith("threshold")]

    def with_gaps(estimates):
        values = estimates.copy()
        gaps = np.diff(estimates[..., places])
        values[..., places[1:]] = np.log(gaps) if "gol" in case else gaps
        return values

    values, covariance = delta_method(with_gaps, result.estimates, result.covariance)
    return values, values / np.sqrt(np.diag(covariance))


@pytest.mark.parametrize("case", REFERENCE["fits"])
def test_well_posed_fits_match(training, case):
    expected, result = REFERENCE["fits"][case], fit(training, case, errors="robust")
    assert result.status == "converged"
    assert result.loglik == pytest.approx(expected["loglik"], abs=1e-3)
    values, robust_t = as_in_reference(result, case)
    assert values == pytest.approx(expected["values"], abs=1e-4)
    assert robust_t == pytest.approx(expected["robust_t"], abs=0.01)
    assert share_not_unimodal(result) * 31834 == pytest.approx(expected["not_unimodal"])


@pytest.mark.parametrize(
    ("scale", "loglik"), [(0.25, -26376.10395), (0.5, -26336.96856), (4, -26339.74887)]
)
def test_fixed_scales_match(training, scale, loglik):
    assert fit(training, "x27 unimodal_slides", scale=scale).loglik == pytest.approx(
        loglik, abs=1e-3
    )


@pytest.mark.parametrize(
    ("case", "loglik", "named"),
    [
        ("x28 mnl", -8102.993, "total_injuries"),
        ("x27 mnl", -25939.022, "type_driverless, cause_unsafe, cause_following"),
        ("x28 unimodal_slides", -9610.583, "total_injuries"),
        ("x28 unimodal_slides_intercept", -9591.461, "total_injuries"),
        ("x22 unimodal_slides_intercept", -26611.876, "intercept"),
    ],
)
def test_separated_and_degenerate_fits_name_the_term(training, case, loglik, named):
    result = fit(training, case)
    assert result.status == "unidentified"
    assert named in result.message
    assert np.isnan(result.estimates).all()
    assert result.loglik == pytest.approx(loglik, abs=0.01)


def test_brant_leaves_out_separated_thresholds(training):
    test = brant_test(fit(training, "x27 ordered"))
    assert "2|3, 3|4" in test.note
    assert test.rows[0].degrees == 27


def test_published_config_gives_the_slides_figures(outside_data, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    data = outside_data / "tempe_cleaneddata.csv"
    result = rankstudy.fit(CONFIGS / "published" / "tempe.yaml", data=data)
    labels = ["Ordered", "Unimodal", "Zero-truncated"]
    models = result.models.set_index("model").loc[labels]
    holdout = result.holdout.set_index("model").loc[labels]
    assert list(models["loglik"]) == pytest.approx([-17148.449, -13471.316, -16731.045], abs=0.01)
    assert list(models["parameters"]) == [31, 32, 32]
    assert list(models["rho2"]) == pytest.approx([0.665, 0.737, 0.673], abs=1e-3)
    assert list(holdout["accuracy"]) == pytest.approx([0.839, 0.842, 0.826], abs=1e-3)
    assert list(holdout["gmpca"]) == pytest.approx([0.581, 0.653, 0.590], abs=1e-3)
    assert list(holdout["kappa"]) == pytest.approx([0.758, 0.805, 0.787], abs=1e-3)

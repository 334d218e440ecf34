"""What a user sees of a fit: names, constants, weights, statuses and messages."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from ordered_cases import (
    FAMILIES,
    GENERALIZED,
    MNL,
    ORDERED,
    TERMS,
    UNIMODAL,
    describe,
    fit,
    settings,
    survey,
)
from pydantic import ValidationError

from rankstudy.errors import InputError
from rankstudy.estimation.fitter import Fitter
from rankstudy.estimation.ordered_checks import share_not_unimodal
from rankstudy.models.ordered import cumulative
from rankstudy.settings.model import Term
from rankstudy.settings.ranked_models import RankedModel

DATA = survey(600)
every_family = pytest.mark.parametrize("variant", FAMILIES, ids=describe)


def changed(**covariates):
    return replace(DATA, covariates=DATA.covariates | covariates)


def notes(result):
    return " ".join(result.solution.likelihood.notes(result.solution.theta))


@every_family
def test_constants_alone_give_the_observed_shares(variant):
    counts = DATA.level_counts()
    result = fit(variant, DATA, (Term(name="intercept"),))
    assert result.loglik == pytest.approx(counts @ np.log(counts / 600))
    assert result.free_parameters == 3


@every_family
def test_listing_the_intercept_changes_nothing(variant):
    listed = fit(variant, DATA, (Term(name="intercept"), *TERMS))
    assert_allclose(listed.estimates, fit(variant, DATA).estimates)
    assert listed.status == "converged"


@every_family
@pytest.mark.parametrize("errors", ["hessian", "robust"])
def test_a_weight_equals_copies(variant, errors):
    weighted = survey(300, weighted=True)
    copies = survey(300).take(np.repeat(np.arange(300), weighted.people.weights.astype(int)))
    a, b = (fit({**variant, "errors": errors}, data) for data in (weighted, copies))
    assert_allclose([a.estimates, a.se], [b.estimates, b.se], rtol=1e-4)
    assert share_not_unimodal(a) == pytest.approx(share_not_unimodal(b))


@every_family
def test_units_do_not_matter(variant):
    result = fit(variant, changed(x=DATA.covariates["x"] * 1e7, age=DATA.covariates["age"] / 1e5))
    assert result.status == "converged"
    assert result.loglik == pytest.approx(fit(variant, DATA).loglik)


def test_a_zero_first_threshold_restricts_only_without_an_intercept():
    free, zero = fit(ORDERED, DATA), fit({**ORDERED, "first_threshold": "zero"}, DATA)
    assert free.names[3:] == ("threshold[1|2]", "threshold[2|3]", "threshold[3|4]")
    assert zero.names[3:] == ("intercept", "threshold[2|3]", "threshold[3|4]")
    first, *others = free.estimates[3:]
    assert_allclose(zero.estimates[3:], [-first, *(others - first)])
    restricted = fit({**ORDERED, "first_threshold": "zero", "intercept": False}, DATA)
    assert restricted.loglik < free.loglik
    assert "restricts" in notes(restricted)
    assert not notes(zero)


def test_a_pilot_sample_changes_no_estimate(monkeypatch):
    plain = fit(ORDERED, DATA)
    monkeypatch.setattr(cumulative, "PILOT_PEOPLE", 100)
    for data in (DATA, DATA.take(np.argsort(DATA.level))):
        assert_allclose(fit(ORDERED, data).estimates, plain.estimates, atol=1e-6)


def test_a_year_is_fitted_or_explained():
    years = changed(age=2000 + DATA.covariates["age"] / 5)
    for variant in (ORDERED, GENERALIZED, MNL, {**UNIMODAL, "constants": "none"}):
        assert fit(variant, years).loglik == pytest.approx(fit(variant, DATA).loglik)
    assert "age = 0, far outside" in notes(fit(GENERALIZED, years))


def test_crossing_thresholds_are_reported_and_still_give_probabilities():
    x = DATA.covariates["x"]
    data = replace(DATA, level=np.where((DATA.level == 1) & (x > 0), 2, DATA.level))
    result = fit({**GENERALIZED, "specific": ["x"]}, data)
    assert "thresholds cross" in notes(result)
    probabilities = result.solution.likelihood.probabilities(result.solution.theta)
    assert probabilities.min() > 0
    assert_allclose(probabilities.sum(axis=1), 1)
    assert not notes(fit({**GENERALIZED, "gaps": ["x"]}, data))


def test_constraints_bind_on_data_with_two_peaks():
    data = replace(
        DATA, level=np.where((DATA.level == 1) & (np.arange(600) % 5 > 0), 0, DATA.level)
    )
    free, constrained = fit(UNIMODAL, data), fit({**UNIMODAL, "constants": "constrained"}, data)
    assert share_not_unimodal(free) > 0.5
    assert share_not_unimodal(constrained) == 0
    assert constrained.status == "boundary"
    assert "slack[2]" in constrained.message
    a = [0, *constrained.estimates[3:]]
    assert a[2] - 2 * a[1] + a[0] == pytest.approx(np.log(3 / 2))


def test_the_dispersion_of_narrow_counts_ends_on_its_bound():
    narrow = replace(DATA, level=np.clip(DATA.level, 1, 2))
    variant = {**UNIMODAL, "constants": "none"}
    result = fit({**variant, "counts": "negative_binomial"}, narrow)
    assert (result.status, result.names[-1], result.estimates[-1]) == ("boundary", "dispersion", 0)
    assert np.isnan(result.se[-1])
    assert result.loglik == pytest.approx(fit(variant, narrow).loglik)


@every_family
@pytest.mark.parametrize(
    ("data", "words"),
    [
        (replace(DATA, level=np.where(DATA.level == 1, 2, DATA.level)), ["level '2'"]),
        (replace(DATA, level=np.minimum(DATA.level, 2)), ["level '4'"]),
        (changed(d=1.0 * (DATA.level > 1)), ["separation", "whose d is"]),
        (changed(d=3 * DATA.covariates["x"]), ["collinear", "x", " d"]),
    ],
    ids=["empty middle level", "empty top level", "separated", "collinear"],
)
def test_unidentified_fits_name_the_cause(variant, data, words):
    result = fit(variant, data)
    assert result.status == "unidentified"
    assert [word for word in words if word not in result.message] == []


@pytest.mark.parametrize(
    ("variant", "message"),
    [
        ({**UNIMODAL, "zero_truncated": True}, "cancels"),
        ({**UNIMODAL, "constants": "constrained", "first_utility": "zero"}, "guarantee"),
        ({**UNIMODAL, "constants": "constrained", "specific": ["x"]}, "guarantee"),
        ({**ORDERED, "intercept": True}, "first_threshold: zero"),
        ({**ORDERED, "scale": 2}, "is for unimodal_logit"),
        ({**ORDERED, "gaps": ["x"]}, "is for generalized_ordered_logit"),
        ({**GENERALIZED, "gaps": ["x"], "specific": ["x"]}, "listed twice"),
        ({**GENERALIZED, "gaps": ["intercept"]}, "need no listing"),
    ],
)
def test_settings_that_make_no_sense_are_refused(variant, message):
    with pytest.raises(ValidationError, match=message):
        settings(variant)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (RankedModel(model="rol"), "is for rankings"),
        (settings({**GENERALIZED, "gaps": ["agee"]}), "Did you mean 'age'"),
        (settings({**ORDERED, "terms": [{"x": ["2"]}]}), "cannot be limited"),
        (settings({**MNL, "terms": [{"x": ["9"]}]}), "no level '9'"),
    ],
)
def test_settings_that_do_not_suit_the_data_are_refused(model, message):
    with pytest.raises(InputError, match=message):
        Fitter(DATA, TERMS).fit(model)

import gc
import json
import weakref
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from ranked_cases import ROOT, THESIS_TERMS, game_data, messy_rankings, rankings, terms, thesis_data
from scipy import special

from rankstudy.config.study import load_study
from rankstudy.data import People
from rankstudy.errors import InputError
from rankstudy.estimation.fitter import Fitter
from rankstudy.models.ranked.redrawn import stages_as_people
from rankstudy.settings.ranked_dgp import RankedDGP
from rankstudy.settings.ranked_models import RankedModel
from rankstudy.simulation.ranked import simulate
from rankstudy.study.replication import draw_data

REFERENCE = json.loads(Path(__file__).with_name("reference_fits.json").read_text())["fits"]
GAME_TERMS = terms("intercept", "hours", "own")
NORMAL = {"w": "normal"}
EVERY_KIND = [
    {"model": "rol"},
    {"model": "lcrol"},
    {"model": "hausman_ruud"},
    {"model": "mixed_rol", "random": NORMAL},
    {"model": "mixed_lcrol", "random": NORMAL},
]


def fit(data, model, model_terms=THESIS_TERMS):
    return Fitter(data, model_terms).fit(RankedModel(**model))


def named(result, values=None):
    return dict(zip(result.names, result.estimates if values is None else values, strict=True))


def thesis_design(seed, sigma=0.0, people=1000, taste=None, **more):
    dgp = RankedDGP(
        individuals=people,
        alternatives=4,
        covariates={
            "x1": {"distribution": "normal", "mean": 0, "sd": 1},
            "x2": {"distribution": "bernoulli", "p": 0.5},
            "w": {"distribution": "normal", "mean": [3, 4, 5, 2], "sd": [1, 2, 3, 0.5]},
        },
        coefficients={
            "intercept": [1, 0.25, -0.25],
            "x1": [0.75, -0.5, 1],
            "x2": [-0.3, 0.45, 0.8],
            "w": {"distribution": taste or "normal", "mean": -0.75, "sd": sigma},
        },
        **more,
    )
    return simulate(dgp, np.random.default_rng(seed))


@pytest.mark.parametrize("entry", REFERENCE, ids=lambda entry: f"{entry['data']} {entry['model']}")
def test_fits_match_other_packages(entry):
    if entry["data"].startswith("game"):
        rows = np.delete(np.arange(91), [48] if entry["data"] == "game90" else [])
        data, model_terms = game_data().take(rows), GAME_TERMS
    else:
        data, model_terms = thesis_data(entry["data"]), THESIS_TERMS
    if entry["model"]["model"] == "rol" and "errors" in entry["model"]:
        data, _ = stages_as_people(data)  # these packages sum scores by stage, and we by person
    result = fit(data, entry["model"], model_terms)
    se = {name: np.nan if value is None else value for name, value in entry["se"].items()}
    assert result.status == ("boundary" if None in entry["se"].values() else "converged")
    assert result.loglik == pytest.approx(entry["loglik"], abs=1e-3)
    assert named(result) == pytest.approx(entry["coef"], abs=1e-3)
    people = len(data.people)  # jaxlogit's sandwich has a small-sample factor
    factor = np.sqrt(people / (people - 1)) if "jaxlogit" in entry["source"] else 1
    assert named(result, factor * result.se) == pytest.approx(se, abs=1e-3, nan_ok=True)


@pytest.mark.parametrize("sigma", [0.3, 1, 2, 3])
def test_default_quadrature_is_accurate(sigma):
    data = thesis_design(seed=1, sigma=sigma)
    result = fit(data, {"model": "mixed_rol", "random": NORMAL})
    value, z = named(result), np.linspace(-8, 8, 2001)
    table = np.array(
        [[value.get(f"{term}[{j}]", 0) for j in "1234"] for term in ("intercept", "x1", "x2")]
    )
    x = np.array([np.ones(4000), data.covariates["x1"], data.covariates["x2"]])
    utilities = (table[:, data.alternative] * x).sum(axis=0)[:, None]
    utilities = utilities + np.outer(data.covariates["w"], value["w"] + value["sd(w)"] * z)
    backwards = utilities.reshape(1000, 4, -1)[:, ::-1]
    at_nodes = (backwards - np.logaddexp.accumulate(backwards, axis=1)).sum(axis=1)
    exact = special.logsumexp(at_nodes + special.log_softmax(-z * z / 2), axis=1).sum()
    assert result.loglik == pytest.approx(exact, abs=0.002)


def test_a_spread_of_zero_is_an_ordinary_outcome():
    statuses = []
    for seed in range(20):
        fitter = Fitter(thesis_design(seed), THESIS_TERMS)
        rol = fitter.fit(RankedModel(model="rol"))
        mixed = fitter.fit(RankedModel(model="mixed_rol", random=NORMAL))
        statuses.append(mixed.status)
        assert mixed.loglik >= rol.loglik - 1e-6
        if mixed.status == "boundary":
            assert mixed.estimates == pytest.approx([*rol.estimates, 0], abs=1e-6)
            assert mixed.se == pytest.approx([*rol.se, np.nan], rel=1e-3, nan_ok=True)
            likelihood, theta, _ = mixed.solution
            assert likelihood.evaluate(theta).hessian[-1, -1] < 0
    assert set(statuses) == {"converged", "boundary"}


@pytest.mark.parametrize("seed", range(6))
def test_a_larger_model_never_ends_below_one_it_nests(seed):
    data = thesis_design(seed, sigma=seed % 3 / 2, people=200, ability=[0, 0.1, 0.1, 0.8])
    rol, lcrol, scaled, mixed, both = (fit(data, model).loglik for model in EVERY_KIND)
    assert min(lcrol, scaled, mixed) >= rol - 1e-3
    assert both >= max(lcrol, mixed) - 1e-3


@pytest.mark.parametrize("taste", ["negative_lognormal", "uniform", "triangular"])
def test_each_distribution_recovers_its_own_mean_and_sd(taste):
    data = thesis_design(seed=2, sigma=0.6, people=4000, taste=taste)
    result = fit(data, {"model": "mixed_rol", "random": {"w": taste}})
    assert np.abs((result.estimates[-2:] - [-0.75, 0.6]) / result.se[-2:]).max() < 3.5


def test_correlated_tastes_are_recovered():
    covariate = {"distribution": "normal", "mean": 0, "sd": 1, "per": "alternative"}
    dgp = RankedDGP(
        individuals=1500,
        alternatives=6,
        covariates={"v": covariate, "w": covariate},
        coefficients={
            "v": {"distribution": "normal", "mean": -1, "sd": 0.8},
            "w": {"distribution": "lognormal", "mean": 1.2, "sd": 0.9},
        },
        coefficient_correlations={"v": {"w": -0.5}},
    )
    model = {"model": "mixed_rol", "random": {"v": "normal", "w": "lognormal"}, "correlated": True}
    model["draws"] = {"sobol": 128}
    results = [
        fit(simulate(dgp, np.random.default_rng(seed)), model, terms("v", "w"))
        for seed in range(20)
    ]
    assert results[0].names == ("v", "w", "sd(v)", "sd(w)", "corr(v,w)")
    errors = np.array([result.estimates for result in results]) - [-1, 1.2, 0.8, 0.9, -0.5]
    se = np.mean([result.se for result in results], axis=0)
    assert np.abs(errors.mean(axis=0) / (se / np.sqrt(20))).max() < 3.5


@pytest.mark.parametrize("errors", ["hessian", "outer_product", "robust"])
@pytest.mark.parametrize("model", EVERY_KIND, ids=str)
def test_a_weight_of_three_equals_three_copies(model, errors):
    data = thesis_data("ability").take(np.arange(300))
    counts = 1 + np.arange(300) % 3
    weighted = replace(data, people=People(data.people.ids, counts.astype(float)))
    model = {**model, "errors": errors}
    one, other = fit(weighted, model), fit(data.take(np.repeat(np.arange(300), counts)), model)
    assert one.bic == pytest.approx(other.bic, abs=1e-3)
    assert one.estimates == pytest.approx(other.estimates, abs=1e-5)
    assert one.se == pytest.approx(other.se, rel=1e-3, nan_ok=True)


def test_copies_in_one_cluster_add_no_information():
    data = thesis_data("ability")
    twice = data.take(np.repeat(np.arange(1000), 2))
    twice = replace(twice, people=replace(twice.people, clusters=twice.people.ids))
    robust, clustered = fit(data, {"model": "lcrol", "errors": "robust"}), fit(twice, EVERY_KIND[1])
    assert clustered.errors == "clustered"
    assert clustered.se == pytest.approx(robust.se * np.sqrt(1000 / 999), rel=1e-3)


@pytest.mark.parametrize("errors", ["outer_product", "robust"])
def test_errors_of_shares_equal_those_of_an_explicit_simplex(errors):
    result = fit(thesis_data("ability"), {"model": "lcrol", "errors": errors})
    likelihood, theta, _ = result.solution
    onto_simplex = np.vstack((np.eye(13), [0] * 10 + [-1] * 3))
    scores = likelihood.scores(theta) @ onto_simplex
    bread = np.linalg.inv(onto_simplex.T @ likelihood.evaluate(theta).hessian @ onto_simplex)
    meat = scores.T @ scores
    covariance = bread @ meat @ bread if errors == "robust" else np.linalg.inv(meat)
    expected = np.sqrt(np.diag(onto_simplex @ covariance @ onto_simplex.T))
    assert result.se[10:] == pytest.approx(expected[10:], rel=1e-3)


@pytest.mark.parametrize("unit", [1e-6, 1e6])
def test_units_do_not_matter(unit):
    data, model = thesis_data("taste"), EVERY_KIND[3]
    rescaled = replace(data, covariates={**data.covariates, "w": data.covariates["w"] * unit})
    one, other = fit(data, model), fit(rescaled, model)
    assert other.estimates * ([1] * 9 + [unit] * 2) == pytest.approx(one.estimates, rel=1e-6)


def test_an_uncentred_covariate_is_not_mistaken_for_collinearity():
    data = thesis_data("taste")
    year = replace(data, covariates={**data.covariates, "x1": 2000 + data.covariates["x1"]})
    one, other = fit(data, {"model": "rol"}), fit(year, {"model": "rol"})
    assert other.estimates[3:] == pytest.approx(one.estimates[3:], abs=1e-6)


@pytest.mark.parametrize("model", EVERY_KIND, ids=str)
def test_collinear_terms_are_named(model):
    data = thesis_data("taste")
    data = replace(data, covariates={**data.covariates, "cents": 100 * data.covariates["w"] + 3})
    result = fit(data, model, terms("intercept", "w", "x1", "cents"))
    assert result.status == "unidentified"
    assert "cannot tell apart w, cents (" in result.message
    assert np.isnan(result.estimates).all()


@pytest.mark.parametrize("model", EVERY_KIND[:1] + EVERY_KIND[3:4], ids=str)
def test_a_separating_term_is_named(model):
    data = thesis_data("taste")
    giveaway = ((data.rank == 1) & (data.person_of_row < 5)).astype(float)
    data = replace(data, covariates={**data.covariates, "giveaway": giveaway})
    result = fit(data, model, (*THESIS_TERMS, *terms("giveaway")))
    assert result.status == "unidentified"
    assert result.message.startswith("no finite estimate of giveaway:")


@pytest.mark.parametrize("name", ["mnl", "rol", "lcrol", "hausman_ruud"])
def test_an_unbeaten_alternative_is_named(name):
    rng = np.random.default_rng(0)
    answers = [[[[1], *([item] for item in rng.permutation([0, 2, 3]))]] for _ in range(40)]
    result = fit(rankings(answers, 4), {"model": name}, terms("intercept"))
    assert result.status == "unidentified"
    assert result.message.startswith("'B' is never ranked below any other alternative")


def test_a_lognormal_of_the_wrong_sign_says_so():
    result = fit(thesis_design(0), {"model": "mixed_rol", "random": {"w": "lognormal"}})
    assert result.status == "unidentified"
    assert "negative_lognormal" in result.message


def test_classes_beyond_the_answers_are_merged():
    data = thesis_data("ability")
    top_two = fit(replace(data, rank=np.minimum(data.rank, 3)), {"model": "lcrol"})
    cut = fit(data, {"model": "lcrol", "depth": 2})
    assert top_two.names[-3:] == cut.names[-3:] == ("p0", "p1", "p2+")
    assert top_two.loglik == pytest.approx(cut.loglik, abs=1e-6)


@pytest.mark.parametrize("seed", range(5))
def test_a_curved_ridge_is_unidentified(seed):
    """Four first-place shares cannot fix three intercepts and a class."""
    result = fit(thesis_design(seed), {"model": "lcrol", "depth": 1}, terms("intercept"))
    assert result.status == "unidentified"
    assert "Fewer `classes`" in result.message


def test_the_mixed_lcrol_leaves_the_lcrols_spurious_class_behind():
    """From the LCROL's optimum alone, this ends 105 lower, with p0 = 0.66 and no spread."""
    study = load_study(ROOT / "configs" / "both-grid.yaml")
    data = draw_data(study, study.find_cell(["sigma=1.5", "p3=0.1"]), 352)
    default, thorough = (fit(data, EVERY_KIND[-1] | more) for more in ({}, {"starts": 8}))
    assert default.loglik == pytest.approx(thorough.loglik, abs=2e-3)


def test_a_spread_that_creeps_to_zero_is_on_its_bound():
    """The likelihood is so flat there that Newton's last step ends at 6e-6."""
    study = load_study(ROOT / "configs" / "ability-grid.yaml")
    result = fit(draw_data(study, study.find_cell(["p1=0.5", "p3=0.2"]), 342), EVERY_KIND[-1])
    assert (result.status, named(result)["sd(w)"]) == ("boundary", 0)


@pytest.mark.parametrize(("cell", "replication"), [("sigma=0.4", 541), ("sigma=1.6", 847)])
def test_a_share_that_is_rounded_to_zero_passes_the_check_of_the_quadrature(cell, replication):
    """The shares then sum to 1 - 4e-6, which moves the bare log-likelihood by 0.004."""
    study = load_study(ROOT / "configs" / "taste-grid.yaml")
    result = fit(draw_data(study, study.find_cell([cell]), replication), EVERY_KIND[-1])
    assert (result.status, named(result)["p2"]) == ("boundary", 0)
    assert result.estimates[-4:].sum() == pytest.approx(1, abs=1e-12)


def test_a_date_is_called_collinear_with_the_intercept():
    data = thesis_data("taste")
    data = replace(data, covariates={**data.covariates, "x1": 20200101 + data.covariates["x1"]})
    assert "centre a covariate" in fit(data, {"model": "rol"}).message


@pytest.mark.parametrize("draws", [None, {"halton": 500}])
def test_a_wild_covariate_is_not_integrated_over(draws):
    data = thesis_data("taste")
    wild = np.where(np.arange(4000) == 27, 9999999, data.covariates["w"])
    data = replace(data, covariates={**data.covariates, "w": wild})
    result = fit(data, {"model": "mixed_rol", "random": NORMAL, "draws": draws})
    assert result.status == "not_converged"
    assert "for id 7 " in result.message


@pytest.mark.parametrize("seed", range(8))
def test_correlated_tastes_do_not_stick_at_a_spread_of_zero(seed):
    covariate = {"distribution": "normal", "per": "alternative"}
    dgp = RankedDGP(
        individuals=200,
        alternatives=4,
        tasks=2,
        covariates={"v": covariate, "w": covariate},
        coefficients={"v": -0.8, "w": {"mean": 0.6, "sd": 1}},
    )
    data = simulate(dgp, np.random.default_rng(seed))
    model = {"model": "mixed_rol", "random": {"v": "normal", "w": "normal"}, "correlated": True}
    default, thorough = (fit(data, model | more, terms("w", "v")) for more in ({}, {"starts": 6}))
    assert default.loglik == pytest.approx(thorough.loglik, abs=0.05)  # simulation error


def test_draws_do_not_depend_on_the_order_of_alternatives_or_terms():
    data = thesis_data("taste").take(np.arange(200))
    order = np.array([2, 0, 1, 3])
    relabelled = replace(data, alternatives=tuple("2314"), alternative=order[data.alternative])
    model = {"model": "mixed_rol", "random": {"intercept": "normal", "w": "normal"}}
    model["draws"] = {"halton": 50}
    one, other = fit(data, model), fit(relabelled, model, THESIS_TERMS[::-1])
    assert named(other) == pytest.approx(named(one), abs=1e-6)


def test_new_data_must_keep_a_trait_constant_within_tasks():
    data = thesis_data("taste")
    likelihood = fit(data, {"model": "lcrol"}).solution.likelihood
    with pytest.raises(InputError, match="'x1' varies"):
        likelihood.on(replace(data, covariates={**data.covariates, "x1": data.covariates["w"]}))


def test_too_few_people_for_an_outer_product_say_so():
    order = [[item] for item in range(12)]
    data = rankings([[order], [order[::-1]]], 12)
    result = fit(data, {"model": "rol", "errors": "outer_product"}, terms("intercept"))
    assert np.isfinite(result.estimates).all() and np.isnan(result.se).all()
    assert "outer product of the scores is singular" in result.message


def test_sampling_weights_need_robust_errors():
    data = thesis_data("taste")
    data = replace(data, people=replace(data.people, sampled=True))
    assert fit(data, {"model": "rol"}).errors == "robust"
    with pytest.raises(InputError, match="too small under sampling weights"):
        fit(data, {"model": "rol", "errors": "hessian"})


def test_a_term_may_not_take_the_name_of_a_parameter_or_a_column():
    data = thesis_data("ability")
    data = replace(data, covariates={"p1": data.covariates["w"], "rank": data.covariates["x1"]})
    with pytest.raises(InputError, match="'p1' names both"):
        fit(data, {"model": "lcrol"}, terms("p1"))
    scaled = replace(data, covariates={"scale": data.covariates["rank"]})
    with pytest.raises(InputError, match=r"'scale\[2\]' names both"):
        fit(scaled, {"model": "hausman_ruud"}, terms("scale"))
    with pytest.raises(InputError, match="'rank'"):
        data.to_frame()


def test_models_share_their_packed_data_only_while_the_data_live():
    data = thesis_data("ability")
    rol, lcrol = (fit(data, model).solution.likelihood.answers for model in EVERY_KIND[:2])
    assert rol is lcrol
    values = weakref.ref(rol.values)
    del data, rol, lcrol
    gc.collect()
    assert values() is None


def test_a_fit_does_not_depend_on_what_was_fitted_before():
    fitter = Fitter(thesis_data("taste"), THESIS_TERMS)
    last = [fitter.fit(RankedModel(**model)) for model in EVERY_KIND][-1]
    assert np.array_equal(last.estimates, fit(thesis_data("taste"), EVERY_KIND[-1]).estimates)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ({"model": "lcrol", "classes": [1, 5]}, "no class 5"),
        ({"model": "rol", "terms": ["ag"]}, "Did you mean 'age'"),
        ({"model": "rol", "terms": ["w", "w"]}, "List each term once"),
        ({"model": "rol", "terms": [{"w": ["Z"]}]}, "not an alternative"),
        ({"model": "rol", "errors": "clustered"}, "need clusters"),
        ({"model": "mixed_rol", "random": {"v": "normal"}}, "not among the model's terms"),
        ({"model": "mixed_rol", "random": NORMAL, "redraw": "stage"}, "have ties"),
    ],
)
def test_settings_that_do_not_suit_the_data(model, message):
    with pytest.raises(InputError, match=message):
        fit(messy_rankings(0, people=30), model, terms("w"))

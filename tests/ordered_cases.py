"""Data and model settings that the tests of ordered outcomes share."""

from itertools import product

import numpy as np

from rankstudy.data import Outcomes, People
from rankstudy.estimation.fitter import Fitter
from rankstudy.settings.model import Term
from rankstudy.settings.ordered_models import OrderedModel
from rankstudy.settings.ranked_models import RankedModel

TERMS = (Term(name="x"), Term(name="d"), Term(name="age"))
ORDERED = {"model": "ordered_logit"}
GENERALIZED = {"model": "generalized_ordered_logit"}
UNIMODAL = {"model": "unimodal_logit"}
MNL = {"model": "mnl"}
FAMILIES = [ORDERED, GENERALIZED, UNIMODAL, MNL]

_FORMS = [{}, {"first_utility": "zero"}, {"first_utility": "zero", "zero_truncated": True}]
VARIANTS = [
    ORDERED,
    {**ORDERED, "first_threshold": "zero"},
    {**ORDERED, "first_threshold": "zero", "intercept": False},
    {**ORDERED, "terms": ["intercept"]},
    GENERALIZED,
    {**GENERALIZED, "specific": ["d"]},
    {**GENERALIZED, "specific": ["age"], "gaps": ["x"], "first_threshold": "zero"},
    {**GENERALIZED, "first_threshold": "zero", "intercept": False},
    MNL,
    {**MNL, "terms": ["intercept"]},
    {**MNL, "terms": ["x", {"age": ["1", "2"]}]},
    {**UNIMODAL, "terms": ["intercept"]},
    {**UNIMODAL, "terms": ["intercept"], "constants": "none", "counts": "negative_binomial"},
    {**UNIMODAL, "scale": 2.5, "specific": ["age"], "intercept": True},
    {**UNIMODAL, "constants": "none", "intercept": False, "specific": [{"d": ["2"]}]},
    *(
        {**UNIMODAL, **form, "constants": constants, "counts": counts, "origin": origin}
        for form, constants, counts, origin in product(
            _FORMS, ["free", "none", "constrained"], ["poisson", "negative_binomial"], [0, 1]
        )
        if not (form and constants == "constrained")
    ),
]


def describe(variant):
    return " ".join(map(str, variant.values()))


def settings(variant):
    return (RankedModel if variant["model"] == "mnl" else OrderedModel)(**variant)


def fit(variant, data, terms=TERMS):
    return Fitter(data, terms).fit(settings(variant))


def survey(people=300, levels=4, seed=0, weighted=False):
    """Answers from an ordered logit. `age` stays away from 0, so that it is centred."""
    rng = np.random.default_rng(seed)
    x, d, age = rng.normal(size=people), rng.integers(2, size=people), rng.uniform(18, 80, people)
    latent = 0.8 * x - 0.5 * d + 0.02 * age + rng.logistic(size=people)
    level = np.digitize(latent, np.linspace(-0.5, 2, levels - 1))
    weights = rng.integers(1, 4, people) if weighted else np.ones(people)
    return Outcomes(
        tuple(str(k + 1) for k in range(levels)),
        People(np.arange(people), weights.astype(float)),
        level,
        {"x": x, "d": d.astype(float), "age": age},
    )


def differences(function, theta, step=1e-5):
    """Central differences, with the entries of θ on the last axis."""
    moves = step * np.eye(len(theta))
    slopes = [(function(theta + move) - function(theta - move)) / (2 * step) for move in moves]
    return np.stack(slopes, axis=-1)

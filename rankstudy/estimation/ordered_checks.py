"""Do the data bear out an ordered model's assumptions: parallel slopes, and a single peak?"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import nan
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc

from rankstudy.data import Floats, Outcomes
from rankstudy.estimation.covariance import independent_scores
from rankstudy.estimation.fitter import Fitter
from rankstudy.estimation.result import Fit
from rankstudy.models.ordered import OrderedLikelihood
from rankstudy.models.ordered.cumulative import SLOPES, OrderedLogit
from rankstudy.settings.model import ErrorKind, Term
from rankstudy.settings.ordered_models import ORDERED, OrderedModel

ALL_TERMS = "all terms"
ROUNDING = 1e-12


class WaldTest(NamedTuple):
    term: str
    statistic: float
    degrees: int
    p_value: float


@dataclass(frozen=True)
class Brant:
    rows: tuple[WaldTest, ...]  # all terms together, then each; empty if there is no test
    note: str = ""  # what had to be left out


class _Split(NamedTuple):
    """A binary logit for being above one threshold, in standardised units."""

    slopes: Floats
    chance: Floats  # each person's, of being above
    residual: Floats
    influence: Floats  # people × slopes: how far a residual of 1 moves the estimates


def brant_test(fit: Fit) -> Brant | None:
    """Brant's Wald test that the binary logits at all thresholds have the same slopes.

    None unless this is an ordered logit with estimates, slopes and three levels or more.
    """
    likelihood = fit.solution and fit.solution.likelihood
    if not isinstance(likelihood, OrderedLogit) or likelihood.model.model != ORDERED:
        return None
    data, names = likelihood.data, likelihood.roles.common
    if not names or len(data.levels) < 3:
        return None
    by_label = {label: _split(data, names, k) for k, label in enumerate(likelihood.labels)}
    splits = [split for split in by_label.values() if split]
    notes = []
    if failed := ", ".join(label for label, split in by_label.items() if not split):
        notes.append(f"The Brant test leaves out {failed}, where binary logits have no estimate.")
    if len(splits) < 2:
        return Brant((), f"{notes[0]} It needs two thresholds.")
    slopes = np.concatenate([split.slopes for split in splits])
    covariance = _joint_covariance(splits, data, fit.errors)
    differences, each = np.diff(np.eye(len(splits)), axis=0), np.eye(len(names))
    rows = tuple(
        _wald(term, np.kron(differences, chosen), slopes, covariance)
        for term, chosen in [(ALL_TERMS, each), *zip(names, each, strict=True)]
    )
    if any(np.isnan(row.statistic) for row in rows):
        notes.append("There are too few people or clusters for the tests left blank.")
    return Brant(rows, " ".join(notes))


def _split(data: Outcomes, names: Sequence[str], threshold: int) -> _Split | None:
    above = (data.level > threshold).astype(np.int64)
    binary = replace(data, levels=("below", "above"), level=above)
    model = OrderedModel(model="ordered_logit", errors="hessian")
    fit = Fitter(binary, tuple(Term(name=name) for name in names)).fit(model)
    if fit.solution is None or fit.theta_covariance is None:
        return None
    likelihood, theta, _ = fit.solution
    assert isinstance(likelihood, OrderedLogit)
    covariates = np.hstack([chunk.matrices[SLOPES] for chunk in likelihood.chunks])
    design = np.vstack([covariates, -np.ones(len(above))]).T  # θ ends with the threshold
    chance = likelihood.probabilities(theta)[:, 1]
    return _Split(theta[:-1], chance, above - chance, design @ fit.theta_covariance[:, :-1])


def _joint_covariance(splits: Sequence[_Split], data: Outcomes, kind: ErrorKind | None) -> Floats:
    if kind in ("robust", "clustered"):
        moves = np.hstack([split.influence * split.residual[:, None] for split in splits])
        independent = independent_scores(moves, data.people, kind)
        return independent.T @ independent

    def between(i: int, j: int) -> Floats:
        # Whoever is above the higher threshold is above the lower too.
        joint = splits[max(i, j)].chance * (1 - splits[min(i, j)].chance)
        return splits[i].influence.T * (data.people.weights * joint) @ splits[j].influence

    return np.block([[between(i, j) for j in range(len(splits))] for i in range(len(splits))])


def _wald(term: str, contrast: Floats, slopes: Floats, covariance: Floats) -> WaldTest:
    variances, directions = np.linalg.eigh(contrast @ covariance @ contrast.T)
    if variances[0] <= ROUNDING * variances[-1]:
        return WaldTest(term, nan, len(contrast), nan)
    statistic = float(((contrast @ slopes @ directions) ** 2 / variances).sum())
    return WaldTest(term, statistic, len(contrast), float(chdtrc(len(contrast), statistic)))


def share_not_unimodal(fit: Fit) -> float:
    """The weighted share of people whose probabilities fall and then rise again."""
    if fit.solution is None or not isinstance(fit.solution.likelihood, OrderedLikelihood):
        return nan
    likelihood = fit.solution.likelihood
    probabilities = likelihood.probabilities(fit.solution.theta)
    changes, noise = np.diff(probabilities, axis=1), ROUNDING * probabilities[:, 1:]
    has_fallen = np.logical_or.accumulate(changes < -noise, axis=1)
    rises_again = (has_fallen & (changes > noise)).any(axis=1)
    return float(np.average(rises_again, weights=likelihood.people.weights))

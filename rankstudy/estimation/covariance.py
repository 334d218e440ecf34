"""Covariances of θ, and of anything computed from it."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.linalg.lapack import dposv

from rankstudy.data import Floats, People
from rankstudy.errors import InputError
from rankstudy.estimation.optimiser import Point, identity, submatrix
from rankstudy.settings.model import ErrorKind

COMPLEX_STEP = 1e-20


def error_kind(asked: ErrorKind | None, people: People) -> ErrorKind:
    if people.sampled and asked in ("hessian", "outer_product"):
        raise InputError(f"{asked} errors are too small under sampling weights. Remove `errors`")
    if people.clusters is None:
        if asked == "clustered":
            raise InputError("clustered errors need clusters. Name their column as `data.cluster`")
        return asked or ("robust" if people.sampled else "hessian")
    return asked or "clustered"


def theta_covariance(optimum: Point, kind: ErrorKind) -> Floats:
    """Parameters on a bound are held there, with zero variance. All nan if it does not exist."""
    likelihood, theta, _ = optimum
    free = optimum.free
    if kind == "outer_product":
        information = submatrix(likelihood.outer_product(theta), free)
    else:
        information = optimum.information
    _, covariance, is_singular = dposv(information, identity(len(information)))
    if is_singular:
        covariance.fill(np.nan)
    if len(covariance) < len(theta):
        into_theta = identity(len(theta))[:, free]
        covariance = into_theta @ covariance @ into_theta.T
    if kind in ("hessian", "outer_product"):
        return covariance
    influence = independent_scores(likelihood.scores(theta), likelihood.people, kind) @ covariance
    return influence.T @ influence


def independent_scores(scores: Floats, people: People, kind: ErrorKind) -> Floats:
    """Rows whose outer products sum to the variance of the total score."""
    if kind == "robust" or people.clusters is None:
        # A frequency weight is that many independent people; a sampling weight is one, scaled.
        return scores * (people.weights if people.sampled else np.sqrt(people.weights))[:, None]
    labels, cluster = np.unique(people.clusters, return_inverse=True)
    if len(labels) < 2:
        raise InputError("everyone is in one cluster. Clustered errors need several")
    totals = np.column_stack([np.bincount(cluster, people.weights * score) for score in scores.T])
    return totals * np.sqrt(len(labels) / (len(labels) - 1))


def delta_method(
    function: Callable[[NDArray[Any]], NDArray[Any]], theta: Floats, covariance: Floats
) -> tuple[Floats, Floats]:
    """The value and covariance of a function that maps complex θ along its last axis."""
    jacobian = function(theta + COMPLEX_STEP * 1j * identity(len(theta))).imag.T / COMPLEX_STEP
    return function(theta), jacobian.dot(covariance).dot(jacobian.T)

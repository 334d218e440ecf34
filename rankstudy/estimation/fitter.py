"""The one fitting path of `run`, `fit` and `diagnose`."""

from collections.abc import Callable
from functools import partial

import numpy as np

from rankstudy.data import Dataset
from rankstudy.estimation.covariance import delta_method, error_kind, theta_covariance
from rankstudy.estimation.identification import explain, flat_parameters
from rankstudy.estimation.optimiser import Point, is_positive_definite
from rankstudy.estimation.result import Fit, Status
from rankstudy.estimation.search import Search, search
from rankstudy.models.families import likelihood_for
from rankstudy.models.likelihood import Solution
from rankstudy.settings.model import BuiltInModel, ErrorKind, Term

NOT_CONVERGED = "no start reached a maximum. Try more `starts`, or a simpler model."
NO_ERRORS = "no standard errors, as the outer product of the scores is singular. Remove `errors`."


class Fitter:
    """Fits models to one data set.

    Larger models start from simpler ones, so each optimum is remembered. A fit still depends only
    on its own settings, never on what else was fitted.
    """

    def __init__(self, data: Dataset, terms: tuple[Term, ...], seed: int = 1) -> None:
        self.data = data
        self.terms = terms
        self.seed = seed  # of random starts
        self._searches: dict[str, Search] = {}

    def fit(self, model: BuiltInModel) -> Fit:
        kind = error_kind(model.errors, self.data.people)
        with np.errstate(all="ignore"):  # trial points may overflow; the optimiser rejects them
            (end, converged), starts, starts_at_best = self._search(model)
            likelihood = end.likelihood
            result = partial(
                Fit,
                names=likelihood.names,
                loglik=end.evaluation.value,
                sample_size=self.data.people.sample_size,
                free_parameters=likelihood.free_parameters,
                depth=likelihood.depth,
                errors=kind,
                starts=starts,
                starts_at_best=starts_at_best,
            )
            if flat := flat_parameters(end):
                return _failure(result, end, Status.UNIDENTIFIED, explain(end, flat))
            if objection := likelihood.objection(end.theta):
                return _failure(result, end, Status.NOT_CONVERGED, objection)
            if not (converged and is_positive_definite(end.information)):
                return _failure(result, end, Status.NOT_CONVERGED, NOT_CONVERGED)
            return _success(result, end, kind)

    def _search(self, model: BuiltInModel) -> Search:
        key = model.model_dump_json(exclude={"errors"})
        if key not in self._searches:
            terms = self.terms if model.terms is None else model.terms
            likelihood = likelihood_for(model, self.data, terms)
            self._searches[key] = search(likelihood, self._solve, model.starts, self.seed)
        return self._searches[key]

    def _solve(self, model: BuiltInModel) -> Solution:
        return _solution(self._search(model).best.end)


def _solution(point: Point) -> Solution:
    return Solution(point.likelihood, point.theta, point.evaluation.value)


def _failure(result: Callable[..., Fit], end: Point, status: Status, message: str) -> Fit:
    count = len(end.likelihood.names)
    estimates, covariance = np.full(count, np.nan), np.full((count, count), np.nan)
    return result(status=status, message=message, estimates=estimates, covariance=covariance)


def _success(result: Callable[..., Fit], optimum: Point, kind: ErrorKind) -> Fit:
    likelihood, theta, _ = optimum
    of_theta = theta_covariance(optimum, kind)
    estimates, covariance = delta_method(likelihood.natural, theta, of_theta)
    on_bound = [likelihood.theta_names[i] for i in (~optimum.free).nonzero()[0]]
    if on_bound:
        held = ~(np.diag(covariance) > (1e-12 * estimates) ** 2)
        covariance[held] = covariance[:, held] = np.nan
    remarks = [f"on a bound: {', '.join(on_bound)}"] if on_bound else []
    if np.isnan(of_theta[0, 0]):
        remarks.append(NO_ERRORS)
    return result(
        status=Status.BOUNDARY if on_bound else Status.CONVERGED,
        estimates=estimates,
        covariance=covariance,
        message="; ".join(remarks),
        solution=_solution(optimum),
        theta_covariance=of_theta,
    )

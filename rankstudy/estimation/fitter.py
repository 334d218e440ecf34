"""The one fitting path of `run`, `fit` and `diagnose`."""

from dataclasses import replace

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
            count = len(end.likelihood.names)
            failed = Fit(
                status=Status.NOT_CONVERGED,
                names=end.likelihood.names,
                estimates=np.full(count, np.nan),
                covariance=np.full((count, count), np.nan),
                message=NOT_CONVERGED,
                loglik=end.evaluation.value,
                sample_size=self.data.people.sample_size,
                free_parameters=end.likelihood.free_parameters,
                depth=end.likelihood.depth,
                errors=kind,
                starts=starts,
                starts_at_best=starts_at_best,
            )
            if flat := flat_parameters(end):
                return replace(failed, status=Status.UNIDENTIFIED, message=explain(end, flat))
            if objection := end.likelihood.objection(end.theta):
                return replace(failed, message=objection)
            is_maximum = converged and is_positive_definite(end.information)
            return _with_estimates(failed, end, kind) if is_maximum else failed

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


def _with_estimates(fit: Fit, optimum: Point, kind: ErrorKind) -> Fit:
    likelihood, theta, _ = optimum
    of_theta = theta_covariance(optimum, kind)
    estimates, covariance = delta_method(likelihood.natural, theta, of_theta)
    on_bound = [likelihood.theta_names[i] for i in (~optimum.free).nonzero()[0]]
    if on_bound:
        held = ~(np.diag(covariance) > (1e-12 * estimates) ** 2)
        covariance[held] = covariance[:, held] = np.nan
    return replace(
        fit,
        status=Status.BOUNDARY if on_bound else Status.CONVERGED,
        estimates=estimates,
        covariance=covariance,
        message=f"on a bound: {', '.join(on_bound)}" if on_bound else "",
        solution=_solution(optimum),
        theta_covariance=of_theta,
    )

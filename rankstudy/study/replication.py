"""One replication: draw a data set, fit every model to it, and record what came out."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from math import nan

import numpy as np

from rankstudy.data import Dataset, Outcomes
from rankstudy.errors import InputError
from rankstudy.estimation.result import Fit
from rankstudy.settings.any_model import AnyModel
from rankstudy.settings.ordered_dgp import OrderedDGP
from rankstudy.settings.ratios import Ratio
from rankstudy.settings.study import AnyDGP, Cell, Study
from rankstudy.settings.user_code import UserDGP, UserModel
from rankstudy.study import user_calls
from rankstudy.study.ratios import ratios
from rankstudy.study.records import CountRecord, FitRecord, Records, pack
from rankstudy.study.scores import study_scores
from rankstudy.study.seeds import Use, stream
from rankstudy.study.user_methods import fit_with, simulate_with
from rankstudy.study.user_source import CodeError, Function, read_function


@dataclass(frozen=True, eq=False)
class Recipe:
    """All that a worker needs for the replications of one cell. It reads no file."""

    seed: int
    dgp: AnyDGP
    fingerprint: str
    models: Mapping[str, AnyModel]
    holdout: int | None
    ratios: tuple[Ratio, ...]
    functions: Mapping[str, Function]  # users' code, by reference

    @classmethod
    def of(cls, study: Study, cell: Cell, functions: Mapping[str, Function]) -> Recipe:
        dgp = cell.dgp
        return cls(
            study.seed, dgp, dgp.fingerprint, cell.models, study.holdout, study.ratios, functions
        )

    def only(self, labels: Iterable[str]) -> Recipe:
        return replace(self, models={label: self.models[label] for label in labels})

    def __call__(self, replications: Iterable[int]) -> Records:
        fits: list[FitRecord] = []
        counts: list[CountRecord] = []
        for number in replications:
            try:
                data = self.draw(number)
                holdout = self.draw(number, Use.HOLDOUT) if self.holdout else None
            except user_calls.CallFailed as failure:
                fits += self.failures(number, f"no data: {failure}")
                continue
            counts.append(_count(number, data))
            fits += self._fit_all(number, data, holdout)
        return pack(fits, counts)

    def failures(self, replication: int, message: str) -> list[FitRecord]:
        return [FitRecord.error(replication, label, message) for label in self.models]

    def draw(self, replication: int, use: Use = Use.DATA) -> Dataset:
        dgp = self._holdout_dgp if use is Use.HOLDOUT else self.dgp
        seeds = stream(self.seed, self.fingerprint, replication, use)
        if isinstance(dgp, UserDGP):
            return simulate_with(self.functions[dgp.function], dgp, seeds)
        if isinstance(dgp, OrderedDGP):
            from rankstudy.simulation import ordered

            return ordered.simulate(dgp, np.random.default_rng(seeds))
        from rankstudy.simulation import ranked

        return ranked.simulate(dgp, np.random.default_rng(seeds))

    @cached_property
    def _holdout_dgp(self) -> AnyDGP:
        return self.dgp.model_copy(update={"individuals": self.holdout})

    @cached_property
    def _truths(self) -> dict[str, dict[str, float]]:
        """By model, the true values of its parameters and of the ratios."""
        truths = {label: self.dgp.true_values(model) for label, model in self.models.items()}
        return {
            label: truth | {ratio.name: ratio.of(truth) for ratio in self.ratios}
            for label, truth in truths.items()
        }

    def _fit_all(self, number: int, data: Dataset, holdout: Dataset | None) -> Iterator[FitRecord]:
        from rankstudy.estimation.fitter import Fitter

        fitter = Fitter(data, self.dgp.terms)
        for label, model in self.models.items():
            try:
                if isinstance(model, UserModel):
                    seeds = stream(self.seed, self.fingerprint, number, Use.ESTIMATOR)
                    fit = fit_with(self.functions[model.model], model, data, seeds)
                else:
                    fit = fitter.fit(model)
                scores = study_scores(fit, holdout, self.dgp)
            except (CodeError, ImportError, OSError):
                raise  # the fault of this machine, which must not be stored as a result
            except InputError as error:  # this data set does not suit the model
                yield FitRecord.error(number, label, str(error))
            except Exception as error:
                yield FitRecord.error(number, label, user_calls.describe(error))
            else:
                yield self._record(number, label, fit, scores)

    def _record(self, number: int, label: str, fit: Fit, scores: dict[str, float]) -> FitRecord:
        if not fit.names:
            return FitRecord.error(number, label, fit.message)._replace(status=fit.status.value)
        names, estimates, se = fit.names, fit.estimates, fit.se
        if self.ratios and (found := ratios(fit, self.ratios)):
            names += tuple(ratio.name for ratio in found)
            estimates = np.append(estimates, [ratio.estimate for ratio in found])
            se = np.append(se, [ratio.se for ratio in found])
        truth = self._truths[label]
        values = estimates, se, np.array([truth.get(name, nan) for name in names], np.float64)
        depth = nan if fit.depth is None else fit.depth
        statistics = {"loglik": fit.loglik, "aic": fit.aic, "bic": fit.bic, "depth": depth} | scores
        return FitRecord(number, label, fit.status.value, fit.message, statistics, names, values)


def _count(replication: int, data: Dataset) -> CountRecord:
    if isinstance(data, Outcomes):
        return CountRecord(replication, data.levels, data.level_counts())
    return CountRecord(replication, data.alternatives, data.rank_counts())


def draw_data(study: Study, cell: Cell, replication: int) -> Dataset:
    """The very data set that the study's models see in this replication, counted from 1."""
    if not 1 <= replication < 2**32:
        raise InputError(f"there is no replication {replication}. They count from 1.")
    functions = {}
    if isinstance(cell.dgp, UserDGP):
        functions[cell.dgp.function] = read_function(cell.dgp.function, study.folder)
    try:
        return Recipe.of(study, cell, functions).draw(replication)
    except user_calls.CallFailed as failure:
        raise InputError(f"replication {replication} has no data: {failure}") from None
    finally:
        user_calls.release()

"""Likelihood-ratio tests by parametric bootstrap. Workers import this, so it avoids pandas."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from math import isfinite, nan, sqrt
from typing import NamedTuple

import numpy as np

from rankstudy.data import Floats, Rankings
from rankstudy.estimation.fitter import Fitter
from rankstudy.estimation.result import Status
from rankstudy.estimation.search import SAME_OPTIMUM
from rankstudy.settings.model import Term
from rankstudy.settings.population import Population
from rankstudy.settings.ranked_models import RankedModel
from rankstudy.simulation.ranked import rank_again
from rankstudy.study.parallel import parallel_map
from rankstudy.study.seeds import stream
from rankstudy.study.workers import Workers

LEVEL = 0.05


class Statistic(NamedTuple):
    value: float  # nan if a fit failed
    unidentified: bool = False


def statistic(fitter: Fitter, null: RankedModel, larger: RankedModel) -> Statistic:
    """Twice the log-likelihood that the larger model gains on one data set.

    An unidentified fit has no estimates, but it has climbed to the supremum, which is all that
    the statistic needs. Dropping such samples would thin out the tail of the null distribution.
    """
    fits = fitter.fit(null), fitter.fit(larger)
    statuses = {fit.status for fit in fits}
    gain = float(fits[1].loglik - fits[0].loglik)
    if Status.NOT_CONVERGED in statuses or not isfinite(gain):
        return Statistic(nan)
    # Gains within the optimiser's accuracy are exact ties at zero, the null's point mass.
    return Statistic(2 * gain if gain > SAME_OPTIMUM else 0.0, Status.UNIDENTIFIED in statuses)


@dataclass(frozen=True, eq=False)
class Experiment:
    """Let a population answer the survey again, and compare two models on its answers."""

    name: str  # of its random streams
    data: Rankings
    terms: tuple[Term, ...]
    population: Population
    null: RankedModel
    larger: RankedModel
    seed: int

    def sample(self, number: int) -> Statistic:
        rng = np.random.default_rng(stream(self.seed, self.name, number))
        fitter = Fitter(rank_again(self.data, self.population, rng), self.terms, self.seed)
        try:
            return statistic(fitter, self.null, self.larger)
        except np.linalg.LinAlgError:
            return Statistic(nan)


@dataclass(frozen=True, eq=False)
class Samples:
    values: Floats  # of the samples that gave a statistic
    failed: int
    unidentified: int  # among `values`

    @classmethod
    def of(cls, results: Sequence[Statistic | None]) -> "Samples":
        usable = [result for result in results if result and isfinite(result.value)]
        values = np.array([result.value for result in usable])
        return cls(values, len(results) - len(usable), sum(r.unidentified for r in usable))

    def p_value(self, observed: float) -> float:
        """The data count as one more sample, so that the test is exact at any number of them."""
        return (1 + self._as_large(observed)) / (1 + len(self.values))

    def p_value_mcse(self, observed: float) -> float:
        p = self.p_value(observed)
        return sqrt(p * (1 - p) / len(self.values)) if len(self.values) else nan

    def p_value_range(self, observed: float) -> tuple[float, float]:
        """Had all failed samples been smaller than the observed statistic, or all as large."""
        count, total = 1 + self._as_large(observed), 1 + len(self.values) + self.failed
        return count / total, (count + self.failed) / total

    def power(self, alternative: "Samples") -> float:
        """How often samples from an alternative are rejected against these null samples."""
        rejected = [self.p_value(value) <= LEVEL for value in alternative.values]
        return float(np.mean(rejected)) if rejected else nan

    def _as_large(self, observed: float) -> int:
        return int((self.values >= observed).sum())


def run(experiments: Sequence[Experiment], each: int, unit: str, workers: Workers) -> list[Samples]:
    """`each` samples of every experiment."""
    if not experiments:
        return []
    results = parallel_map(
        partial(_sample, experiments, each), len(experiments) * each, unit, workers
    )
    return [Samples.of(results[start : start + each]) for start in range(0, len(results), each)]


def _sample(experiments: Sequence[Experiment], each: int, task: int) -> Statistic:
    which, number = divmod(task - 1, each)
    return experiments[which].sample(number + 1)

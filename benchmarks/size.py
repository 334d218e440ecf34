"""The size of `diagnose`'s 5% tests, with one pooled bootstrap sample per data set.

Each data set's statistic is compared with the bootstrap statistics of all the data sets.
"""

from collections.abc import Iterator
from functools import partial
from math import sqrt

import numpy as np

from benchmarks.cases import mixed
from benchmarks.harness import Result, shipped
from rankstudy.analysis.bootstrap import LEVEL, Experiment, Samples, Statistic, statistic
from rankstudy.estimation.fitter import Fitter
from rankstudy.settings.population import Population
from rankstudy.settings.ranked_dgp import RankedDGP
from rankstudy.settings.ranked_models import RankedModel
from rankstudy.simulation.ranked import simulate
from rankstudy.study.parallel import parallel_map
from rankstudy.study.seeds import stream
from rankstudy.study.workers import open_workers

DATA_SETS = 1000
SEED = 2017
NULLS = {"ability": RankedModel(**mixed(["w"])), "taste": RankedModel(model="lcrol")}
LARGER = RankedModel(**mixed(["w"], model="mixed_lcrol"))


def results() -> Iterator[Result]:
    designs = {name: shipped(name)["dgp"] for name in ("ability", "taste")}
    designs["neither"] = designs["ability"] | {"ability": None}
    limit = 100 * (LEVEL + 3 * sqrt(LEVEL * (1 - LEVEL) / DATA_SETS))
    for test, other in (("ability", "taste"), ("taste", "ability")):
        for truth in ("neither", other):
            pair = partial(_observed_and_resampled, RankedDGP(**designs[truth]), test)
            with open_workers() as workers:
                pairs = parallel_map(pair, DATA_SETS, "data sets", workers)
            observed, null = map(Samples.of, zip(*pairs, strict=True))
            detail = f"{DATA_SETS:,} data sets; {observed.failed + null.failed} fits failed"
            work = f"Size of the {test} test when the truth is `{truth}`"
            yield Result(work, 100 * null.power(observed), "%", detail, at_most=round(limit, 2))


def _observed_and_resampled(dgp: RankedDGP, test: str, number: int) -> tuple[Statistic, Statistic]:
    data = simulate(dgp, np.random.default_rng(stream(SEED, dgp.fingerprint, number)))
    fitter, null = Fitter(data, dgp.terms), NULLS[test]
    fit = fitter.fit(null)
    population = Population.from_estimates(fit.names, fit.estimates, null, dgp.terms)
    experiment = Experiment(test, data, dgp.terms, population, null, LARGER, SEED)
    return statistic(fitter, null, LARGER), experiment.sample(number)

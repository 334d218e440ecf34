"""Ordered outcomes at the size of the Tempe data: 32,000 rows × 28 covariates."""

from collections.abc import Iterator

from benchmarks.cases import ours, outcome_data, warm_up
from benchmarks.harness import Result, faster, median_seconds, race, slower
from benchmarks.peers import statsmodels


def results() -> Iterator[Result]:
    warm_up()
    sets = [outcome_data(32_000, 28, 5) for _ in range(9)]
    own = [ours(data, {"model": "ordered_logit"}) for data in sets]
    ordered, theirs = race(own, [statsmodels(data, "ordered_logit") for data in sets[:3]])
    yield faster("Ordered logit", ordered, theirs, 250, "statsmodels")
    unimodal = median_seconds([ours(data, {"model": "unimodal_logit"}) for data in sets])
    yield slower("Unimodal logit, over our ordered logit", unimodal, ordered, 4)

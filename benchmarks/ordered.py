"""Ordered outcomes at the size of the Tempe data: 32,000 rows × 28 covariates."""

from collections.abc import Iterator
from functools import partial

from benchmarks.cases import median_fit_seconds, ours, outcome_data, warm_up
from benchmarks.harness import Result, faster, in_turns, race, slower
from benchmarks.peers import statsmodels

ORDERED, UNIMODAL = {"model": "ordered_logit"}, {"model": "unimodal_logit"}


def results() -> Iterator[Result]:
    warm_up()
    draw = partial(outcome_data, 32_000, 28, 5)
    times = race(draw, partial(ours, model=ORDERED), partial(statsmodels, model="ordered_logit"))
    yield faster("Ordered logit", *times, 250, "statsmodels")
    times = in_turns(
        partial(median_fit_seconds, draw, UNIMODAL), partial(median_fit_seconds, draw, ORDERED)
    )
    yield slower("Unimodal logit, over our ordered logit", *times, 4)

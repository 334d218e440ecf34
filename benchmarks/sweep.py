"""Every model over a range of sizes: against a peer where one can fit it, and against itself."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from benchmarks.cases import (
    attributes,
    best_and_worst,
    first_fit,
    median_fit_seconds,
    mixed,
    outcome_data,
    survey_data,
    warm_up,
)
from benchmarks.harness import Fitting, Pair, Result, faster, in_turns, race, slower
from benchmarks.peers import statsmodels, xlogit
from rankstudy.data import Dataset

# People, alternatives, tasks per person
FIXED = [(50, 3, 1), (200, 8, 1), (1000, 3, 1), (1000, 30, 1), (2000, 5, 6), (100_000, 5, 1)]
# The same, then random coefficients and Halton draws
MIXED = [
    (50, 4, 1, 1, 500),
    (1000, 3, 1, 1, 500),
    (1000, 3, 1, 2, 200),
    (1000, 5, 1, 6, 200),
    (1000, 30, 1, 2, 50),
    (1000, 4, 5, 3, 200),
    (100_000, 3, 1, 1, 100),
]
# People, covariates, levels
ORDERED = [(50, 2, 3), (1000, 5, 3), (1000, 5, 11), (100_000, 10, 3), (100_000, 10, 11)]


def results() -> Iterator[Result]:
    warm_up()
    for people, size, tasks in FIXED:
        draw = partial(survey_data, people, size, tasks=tasks)
        for model, stages in (("mnl", 1), ("rol", size - 1)):
            times = _race(draw, {"model": model}, partial(xlogit, stages=stages))
            yield faster(f"{model}, {_shape(people, size, tasks)}", *times, _target(people))
    for people, size, tasks, count, draws in MIXED:
        draw, random = partial(survey_data, people, size, count, tasks=tasks), attributes(count)
        peer = partial(xlogit, stages=size - 1, random=random, draws=draws)
        # A spread may end on either side of zero in xlogit, which changes the simulation error.
        times = _race(draw, mixed(random, draws), peer, slack=1 + people / 200)
        work = f"mixed_rol, {_shape(people, size, tasks)}, {count} random, {draws} draws"
        yield faster(work, *times, 30)
    for people, covariates, levels in ORDERED:
        for model in ("ordered_logit", "mnl"):
            draw = partial(outcome_data, people, covariates, levels)
            times = _race(draw, {"model": model}, partial(statsmodels, model=model))
            work = f"{model}, {people:,} people, {levels} levels"
            yield faster(work, *times, _target(people), "statsmodels")
    yield from _growth()


def _shape(people: int, size: int, tasks: int) -> str:
    return f"{people:,} people × {size} alternatives" + f" × {tasks} tasks" * (tasks > 1)


def _target(people: int) -> int:
    return 3 if people >= 1000 else 1


def _race(
    draw: Callable[[], Dataset], model: dict[str, Any], peer: Fitting, slack: float = 0.01
) -> Pair:
    return race(draw, partial(first_fit, model=model), peer, slack)


def _growth() -> Iterator[Result]:
    ranked = partial(survey_data, alternatives=5, random=1, ability=[0.1, 0.1, 0.2, 0.2, 0.4])
    ordered = partial(outcome_data, covariates=10, levels=7)

    def tied(people: int) -> Dataset:
        return best_and_worst(survey_data(people, 8))

    for label, model, draw, people in (
        ("mnl", {"model": "mnl"}, ranked, 10_000),
        ("rol", {"model": "rol"}, ranked, 10_000),
        ("rol, best–worst of 8", {"model": "rol"}, tied, 10_000),
        ("lcrol", {"model": "lcrol"}, ranked, 10_000),
        ("hausman_ruud", {"model": "hausman_ruud"}, ranked, 10_000),
        ("mixed_rol", mixed(["w1"]), ranked, 10_000),
        ("mixed_lcrol", mixed(["w1"], model="mixed_lcrol"), ranked, 10_000),
        ("mixed_rol, 6 random", mixed(attributes(6)), partial(ranked, random=6), 1000),
        ("ordered_logit", {"model": "ordered_logit"}, ordered, 10_000),
        ("generalized_ordered_logit", {"model": "generalized_ordered_logit"}, ordered, 10_000),
        ("unimodal_logit", {"model": "unimodal_logit"}, ordered, 10_000),
    ):
        times = in_turns(
            *(partial(median_fit_seconds, partial(draw, n), model) for n in (10 * people, people))
        )
        yield slower(f"{label}: {10 * people:,} people over {people:,}", *times, 12)
    draw = partial(survey_data, 1000, 5, 3)
    times = in_turns(
        *(partial(median_fit_seconds, draw, mixed(attributes(3), n)) for n in (5000, 500))
    )
    yield slower("mixed_rol: 5,000 draws over 500", *times, 12)

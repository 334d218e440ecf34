"""Rankings made by drawing utilities and sorting them."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from scipy.special import ndtr

from rankstudy.data import INTERCEPT, Floats, Ints, People, Rankings
from rankstudy.distributions import DISTRIBUTIONS
from rankstudy.settings.population import Population
from rankstudy.settings.ranked_dgp import RankedDGP
from rankstudy.simulation.covariates import Rows, correlate, draw_covariates

GUMBEL_SD = np.pi / np.sqrt(6)


def simulate(dgp: RankedDGP, rng: np.random.Generator) -> Rankings:
    data = _resampled_tasks(dgp, rng) if dgp.resample else _new_tasks(dgp, rng)
    rows = Rows(data.person_of_row, data.task_of_row, data.alternative)
    covariates = {**data.covariates, **draw_covariates(dgp, rng, rows)}
    position = np.arange(len(rows.task)) - data.task_start[rows.task]
    rank = np.minimum(position, dgp.design.depth) + 1
    return _answer(data, covariates, rank, dgp.population, rng)


def rank_again(data: Rankings, population: Population, rng: np.random.Generator) -> Rankings:
    """New answers with the same covariates, choice sets and pattern of ties.

    A frequency weight stands for several people, and each of them answers separately.
    """
    people = data.people
    if not people.sampled and (people.weights != 1).any():
        data = data.take(people.copies())
        numbered = People.numbered(len(data.people))
        data = replace(data, people=replace(numbered, clusters=data.people.clusters))
    return _answer(data, data.covariates, data.rank, population, rng)


def _new_tasks(dgp: RankedDGP, rng: np.random.Generator) -> Rankings:
    names, size = dgp.design.alternatives, dgp.design.largest_task
    tasks = dgp.individuals * dgp.tasks
    offered = np.tile(np.arange(len(names)), (tasks, 1))
    if size < len(names):
        offered = rng.permuted(offered, axis=1)[:, :size]
    return Rankings(
        alternatives=names,
        base=len(names) - 1,
        people=People.numbered(dgp.individuals),
        person_start=np.arange(0, tasks + 1, dgp.tasks),
        task_start=np.arange(0, tasks * size + 1, size),
        alternative=offered.ravel(),
        rank=np.ones(tasks * size, np.int64),
        covariates={},
    )


def _resampled_tasks(dgp: RankedDGP, rng: np.random.Generator) -> Rankings:
    assert dgp.resample
    names, pool = dgp.design.alternatives, dgp.resample.pool.rows
    data = pool.take(rng.choice(len(pool.people), dgp.individuals, p=pool.people.weights))
    return replace(
        data,
        alternatives=names,
        base=len(names) - 1,
        people=People.numbered(dgp.individuals),
        alternative=np.array([names.index(name) for name in pool.alternatives])[data.alternative],
    )


def _answer(
    data: Rankings,
    covariates: Mapping[str, Floats],
    rank: Ints,
    population: Population,
    rng: np.random.Generator,
) -> Rankings:
    """Sort the rows of each task by utility, and give them the ranks in `rank`."""
    utility = _utilities(data, covariates, population, rng)
    ability = None
    if shares := population.ability:
        classes = np.searchsorted(np.cumsum(shares[:-1]), rng.random(len(data.people)), "right")
        ability = classes[data.person_of_task]
    has_ties = rank.sum() < (data.task_sizes * (data.task_sizes + 1) // 2).sum()
    order = np.empty(len(rank), np.int64)
    for tasks, places in data.tasks_by_size():
        rows = _best_first(places, utility, population, rng)
        if ability is not None:
            # Those ranked by utility get equal keys, and so keep their order.
            guessed = np.arange(places.shape[1]) >= ability[tasks, None]
            rows = _sort(rows, guessed * (1 + rng.random(rows.shape)))
        if has_ties:
            # Within a tie, the order of the rows must not give the utilities away.
            rows = _sort(rows, rank[places] * len(data.alternatives) + data.alternative[rows])
        order[places] = rows
    return replace(replace(data, covariates=covariates).take_rows(order), rank=rank)


def _sort(rows: Ints, keys: Floats | Ints) -> Ints:
    """Each task's rows, by rising key; rows with equal keys keep their order."""
    offsets = np.arange(0, rows.size, rows.shape[1])[:, None]
    return rows.take(keys.argsort(axis=1, kind="stable") + offsets)


def _best_first(
    rows: Ints, utility: Floats, population: Population, rng: np.random.Generator
) -> Ints:
    """Each task's rows from best to worst, once errors are added to their utilities."""
    if population.errors == "normal":
        return _sort(rows, GUMBEL_SD * rng.standard_normal(rows.shape) - utility[rows])
    # Under Gumbel errors, ranking the rest with fresh errors gives the same distribution as with
    # the old ones, so each stage can have a scale of its own.
    rows = rows.copy()
    for chosen, scale in enumerate(population.scales[: rows.shape[1] - 1]):
        rest = rows[:, chosen:]
        minus_gumbel = np.log(rng.standard_exponential(rest.shape))
        rest[:] = _sort(rest, minus_gumbel - scale * utility[rest])
    return rows


def _utilities(
    data: Rankings,
    covariates: Mapping[str, Floats],
    population: Population,
    rng: np.random.Generator,
) -> Floats:
    """Per row, the utility without its error."""
    means = {name: taste.mean for name, taste in population.tastes.items()}
    drawn = _random_coefficients(population, len(data.people), rng)
    factor_of = {name: factor for factor, names in data.factors.items() for name in names}
    utility = np.zeros(len(data.alternative))
    for term in (INTERCEPT, *sorted(covariates)):
        limit = population.limits.get(factor_of.get(term, term), data.alternatives)
        names = [
            term if term in means and label in limit else f"{term}[{label}]"
            for label in data.alternatives
        ]
        fixed = np.array([0.0 if name in drawn else means.get(name, 0.0) for name in names])
        coefficient = fixed[data.alternative]
        for name in drawn.keys() & names:
            enters = np.array([own == name for own in names])[data.alternative]
            coefficient += enters * drawn[name][data.person_of_row]
        utility += coefficient * covariates.get(term, 1.0)
    return utility


def _random_coefficients(
    population: Population, people: int, rng: np.random.Generator
) -> dict[str, Floats]:
    variates = [rng.standard_normal(people) for _ in population.random]
    if population.correlations:
        variates = correlate(variates, population.normal_correlations())
    drawn = {}
    for name, normal in zip(population.random, variates, strict=True):
        taste = population.tastes[name]
        distribution = DISTRIBUTIONS[taste.distribution]
        z = normal if distribution.gaussian else distribution.quantile(ndtr(normal))
        location, spread = taste.location_and_spread
        drawn[name] = distribution.coefficient(location + spread * z)
    return drawn

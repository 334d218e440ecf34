"""From several starting points to the best optimum."""

from collections.abc import Iterable, Sequence
from functools import partial
from itertools import islice
from typing import NamedTuple

import numpy as np

from rankstudy.data import Floats
from rankstudy.estimation.identification import flat_parameters
from rankstudy.estimation.optimiser import EXACT, ROUGH, Ascent, Tolerance, maximise, transferred
from rankstudy.models.likelihood import Likelihood, Solver

SAME_OPTIMUM = 2e-3  # in log-likelihood; starts may end on different quadrature grids
STARTS_IN_DOUBT = 30
STARTS_IF_FLAT = 6
MAX_REFINEMENTS = 6


class Search(NamedTuple):
    best: Ascent
    starts: int
    starts_at_best: int


def search(likelihood: Likelihood, solve: Solver, wanted: int | None, seed: int) -> Search:
    if rough := likelihood.rough():
        explored = _explore(rough, rough.starts(solve), None, seed, ROUGH)
        starts: Iterable[Floats] = [transferred(_best(explored), likelihood)]
    else:
        starts = likelihood.starts(solve)
    ascents = _explore(likelihood, starts, wanted, seed, EXACT)
    best = _verified(_best(ascents))
    for theta, loglik in likelihood.nested_optima(solve):
        if _value(best) < loglik - SAME_OPTIMUM:
            ascents.append(maximise(likelihood, theta))
            best = _best([best, _verified(ascents[-1])])
    return Search(best, len(ascents), len(_at_best(ascents)))


def _explore(
    likelihood: Likelihood,
    starts: Iterable[Floats],
    wanted: int | None,
    seed: int,
    tolerance: Tolerance,
) -> list[Ascent]:
    """Try the given starts, then random ones if asked or if those ended apart."""
    climb = partial(maximise, likelihood, tolerance=tolerance)
    ascents, rng = [climb(theta) for theta in islice(starts, wanted)], None
    while len(ascents) < (wanted or _starts_needed(likelihood, ascents)):
        rng = rng or np.random.default_rng(seed)
        ascents.append(climb(likelihood.random_start(_best(ascents).end.theta, rng)))
    return ascents + [climb(theta) for theta in likelihood.restarts(_best(ascents).end.theta)]


def _value(ascent: Ascent) -> float:
    value = ascent.end.evaluation.value
    return value if value == value else -np.inf


def _at_best(ascents: Sequence[Ascent]) -> list[Ascent]:
    top = max(map(_value, ascents))
    return [ascent for ascent in ascents if _value(ascent) >= top - SAME_OPTIMUM]


def _best(ascents: Sequence[Ascent]) -> Ascent:
    if len(ascents) == 1:
        return ascents[0]
    return max(_at_best(ascents), key=lambda ascent: (ascent.converged, _value(ascent)))


def _starts_needed(likelihood: Likelihood, ascents: Sequence[Ascent]) -> int:
    if likelihood.concave:
        return 1
    best = _best(ascents)
    if best.converged and len(_at_best(ascents)) == len(ascents):
        return 1
    return STARTS_IF_FLAT if flat_parameters(best.end) else STARTS_IN_DOUBT


def _verified(ascent: Ascent) -> Ascent:
    """Refine any numerical integral until a finer one agrees with it at the optimum."""
    for _ in range(MAX_REFINEMENTS):
        likelihood, theta, evaluation = ascent.end
        finer = likelihood.refined(theta, evaluation.value) if ascent.converged else None
        if finer is None:
            return ascent
        ascent = maximise(finer, theta)
    return ascent._replace(converged=False)

"""Where the ranked models start: from the optima of simpler ones, never from true values."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from rankstudy.data import Floats
from rankstudy.models.likelihood import Solution, Solver
from rankstudy.models.ranked.parameters import Parameters, Parts
from rankstudy.settings.ranked_models import RankedModel

FIRST_SPREAD = 0.5
PEOPLE_PER_PARAMETER = 40  # below this, class models have local optima that agreeing starts miss
SMALL_SAMPLE_STARTS = 12
FAR_BETTER = 40  # in log-likelihood
SUSPECT_SHARE = 0.15


def promising(
    model: RankedModel, parameters: Parameters, people: int, solve: Solver
) -> Iterator[Floats]:
    tastes = parameters.tastes
    if not tastes and not parameters.share_names:
        yield np.zeros(len(parameters.names))
    elif tastes.pairs:
        independent = _lift(_solved(model, solve, correlated=False), parameters)
        yield _loosened(independent, parameters, least_spread=0.3).joined()
    elif not tastes:
        yield from _class_starts(model, parameters, people, solve)
    else:
        yield from _taste_starts(model, parameters, solve)


def _taste_starts(model: RankedModel, parameters: Parameters, solve: Solver) -> Iterator[Floats]:
    """From each nested model's optimum, unless the other fits far better."""
    unmixed = _without_tastes(model, solve)
    from_unmixed = _loosened(_lift(unmixed, parameters), parameters, FIRST_SPREAD)
    if not parameters.share_names:
        yield from_unmixed.joined()
        return
    one_class = _without_classes(model, solve)
    lead = unmixed.loglik - one_class.loglik
    if not lead < -FAR_BETTER:
        yield from_unmixed.joined()
    # People of the opposite taste pass for class 0, and that can be a local optimum here too.
    is_suspect = parameters.classes[0] == 0 and from_unmixed.shares[0] > SUSPECT_SHARE
    if is_suspect or not lead > FAR_BETTER:
        yield _loosened(_lift(one_class, parameters), parameters, 0.1).joined()


def _class_starts(
    model: RankedModel, parameters: Parameters, people: int, solve: Solver
) -> Iterator[Floats]:
    """Random ranks shrink the ROL's coefficients, so pair larger ones with weaker rankers."""
    rol = _lift(_without_classes(model, solve), parameters)
    count = len(rol.shares)
    for stretch, tilt in ((1.3, 1.0), (2.5, -1.0)):
        shares = np.exp(np.linspace(0, tilt, count))
        yield Parts(stretch * rol.coefficients, rol.spreads, shares / shares.sum()).joined()
    if people < PEOPLE_PER_PARAMETER * len(parameters.names):
        rng = np.random.default_rng(0)
        for _ in range(SMALL_SAMPLE_STARTS - 2):
            yield scattered(parameters, rol.joined(), rng)


def scattered(parameters: Parameters, centre: Floats, rng: np.random.Generator) -> Floats:
    coefficients, spreads, shares = parameters.split(centre)
    coefficients = np.clip(coefficients, -3, 3) * rng.uniform(0.5, 3)
    return Parts(
        coefficients + rng.normal(0, 0.5, len(coefficients)),
        np.where(np.arange(len(spreads)) < len(parameters.tastes), rng.uniform(0.1, 2), 0),
        rng.dirichlet(np.ones(len(shares))) if len(shares) else shares,
    ).joined()


def mirrored(parameters: Parameters, theta: Floats) -> Iterator[Floats]:
    """At a spread of zero, only flipping the later tastes' loadings on it lets it pass through."""
    tastes = parameters.tastes
    for d in range(len(tastes) - 1 if tastes.correlated else 0):
        parts = parameters.split(theta.copy())
        if parts.spreads[d] == 0:
            parts.spreads[np.equal(tastes.entries[1], d)] *= -1
            parts.spreads[d] = 0.1
            yield parts.joined()


def nested_optima(
    model: RankedModel, parameters: Parameters, solve: Solver
) -> Iterator[tuple[Floats, float]]:
    nested = []
    if parameters.share_names and parameters.classes[-1] == parameters.depth:
        nested.append(_without_classes(model, solve))
    if parameters.tastes.pairs:
        nested.append(_solved(model, solve, correlated=False))
    elif parameters.tastes:
        nested.append(_without_tastes(model, solve))
    return ((_lift(solution, parameters).joined(), solution.loglik) for solution in nested)


def _solved(model: RankedModel, solve: Solver, /, **changes: Any) -> Solution:
    return solve(model.model_copy(update={"starts": None, **changes}))


def _without_classes(model: RankedModel, solve: Solver) -> Solution:
    return _solved(model, solve, model="mixed_rol" if model.is_mixed else "rol", classes=None)


def _without_tastes(model: RankedModel, solve: Solver) -> Solution:
    name = "lcrol" if model.has_classes else "rol"
    fixed = {"random": {}, "correlated": False, "draws": None, "redraw": "person"}
    return _solved(model, solve, model=name, **fixed)


def _lift(simpler: Solution, parameters: Parameters) -> Parts:
    """The same point, in the parameters of a model that nests it."""
    source: Parameters = simpler.likelihood.parameters  # type: ignore[attr-defined]
    coefficients, spreads, shares = source.split(simpler.theta.copy())
    lifted = parameters.split(np.zeros(len(parameters.names)))
    if not source.tastes and len(parameters.exponentials):
        signs = parameters.tastes.signs[parameters.tastes.signs != 0]
        sizes = np.maximum(signs * coefficients[parameters.exponentials], 0.01)
        coefficients[parameters.exponentials] = np.log(sizes)
    lifted.coefficients[:] = coefficients
    lifted.spreads[: len(spreads)] = spreads
    if len(shares):
        lifted.shares[:] = shares
    else:
        lifted.shares[-1:] = 1
    return lifted


def _loosened(parts: Parts, parameters: Parameters, least_spread: float) -> Parts:
    """Move off the bounds, so that the ascent is free to go either way."""
    coefficients, spreads, shares = parts
    diagonal = len(parameters.tastes)
    spreads[:diagonal] = np.maximum(spreads[:diagonal], least_spread)
    return Parts(coefficients, spreads, 0.9 * shares + 0.1 / max(len(shares), 1))

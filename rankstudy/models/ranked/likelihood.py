"""MNL, ROL, LCROL, mixed ROL and mixed LCROL: one likelihood under different settings."""

from collections.abc import Iterator, Sequence
from copy import copy
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from rankstudy.data import Floats, Rankings
from rankstudy.models.lanes import WIDTH
from rankstudy.models.likelihood import Evaluation, Solver
from rankstudy.models.ranked import integration, starts
from rankstudy.models.ranked.base import KernelLikelihood
from rankstudy.models.ranked.chain import Totals
from rankstudy.models.ranked.integration import Grid
from rankstudy.models.ranked.kernel import ranked_kernel
from rankstudy.models.ranked.packing import by_person, pack
from rankstudy.models.ranked.parameters import Parameters
from rankstudy.models.ranked.sharing import shared
from rankstudy.settings.parameter_names import is_sd, sd_name
from rankstudy.settings.ranked_models import RankedModel
from rankstudy.wording import listing

QUADRATURE_TOLERANCE = 1e-3  # on the whole log-likelihood
HEADROOM = 1.15  # a grid still serves if the spread grows by this much
FIRST_GRID = Grid(HEADROOM * starts.FIRST_SPREAD)
LEAST_SPREAD = 0.2
ROUGH_DRAWS = 32
RUNAWAY_SPREAD = 50  # one sd of taste then moves a typical utility so far that errors play no part
RUNAWAY_LOG_SPREAD = 6
SIMULATION_NOISE = 1e-3  # the curvature that draws alone can lend to a flat ridge

_NO_TASTES = np.empty((0, 0, WIDTH))


class RankedLikelihood(KernelLikelihood):
    """The shares are kept only from going negative.

    The objective is the log-likelihood less N × (their sum - 1), whose maximum has them sum to 1.
    """

    grid: Grid | None = None

    def __init__(self, model: RankedModel, parameters: Parameters, data: Rankings) -> None:
        self.model, self.parameters, self.data = model, parameters, data
        self.design, tastes = parameters.design, parameters.tastes
        self.people, self.depth, self.lower = data.people, parameters.depth, parameters.lower
        self.names, self.theta_names = parameters.names, parameters.theta_names
        self.kernel_size = len(self.names) + len(parameters.exponentials)
        self.concave = not tastes and not parameters.share_names
        if self.concave:  # each stage adds one for every alternative that loses it
            tasks = len(data.task_sizes) / len(data.people)
            losers = self.depth * (data.largest_task - (self.depth + 1) / 2)
            self.null_chi_square = data.people.sample_size * tasks * losers
        if parameters.share_names:
            self.simplification = "Fewer `classes` may also help, above all without class 0."
        covariates = (self.design.column(k, data) for k in tastes.coefficients)
        self.sharpness = [integration.sharpness(covariate, data) for covariate in covariates]
        if tastes:
            self._integrate_over_tastes()
        else:
            self.answers = shared(pack, data, self.design)
            self.nodes = integration.single_node(self.answers)

    def _integrate_over_tastes(self) -> None:
        tastes = self.parameters.tastes
        sort_by = self.sharpness[0] if len(tastes) == 1 else None
        self.answers = pack(self.data, self.design, tastes.coefficients, sort_by)
        if len(tastes) == 1 and self.model.draws is None:
            self._use(FIRST_GRID)
        else:
            draws, people = self.model.draws or integration.DEFAULT_DRAWS, len(self.data.people)
            self.nodes = integration.simulated(self.answers, people, tastes.distributions, draws)

    def fill(self, theta: Floats, totals: Totals, mean_tastes: Floats = _NO_TASTES) -> None:
        parts = self.parameters.for_kernel(theta)
        ranked_kernel(
            self.answers, self.parameters.mixture, self.nodes, *parts, totals, mean_tastes
        )

    def evaluate(self, theta: Floats) -> Evaluation:
        value, gradient, hessian = super().evaluate(theta)
        if len(self.parameters.exponentials):
            kept = self.parameters.kernel_positions
            hessian = hessian[np.ix_(kept, kept)]
        return Evaluation(
            self._objective(theta, value), self._objective_gradient(gradient), hessian
        )

    def gradient(self, theta: Floats) -> Floats:
        return self._objective_gradient(super().gradient(theta))

    def _objective(self, theta: Floats, loglik: float) -> float:
        if not (count := len(self.parameters.share_names)):
            return loglik
        total = theta[-count:].sum()
        return loglik - self._total_weight * (total - 1) if total > 0 else -np.inf

    def _objective_gradient(self, gradient: Floats) -> Floats:
        """From the kernel's gradient."""
        if len(self.parameters.exponentials):
            gradient = gradient[self.parameters.kernel_positions]
        if count := len(self.parameters.share_names):
            gradient[-count:] -= self._total_weight
        return gradient

    @cached_property
    def _total_weight(self) -> float:
        return float(self.people.weights.sum())

    def scores(self, theta: Floats) -> Floats:
        """Those of the shares leave out a constant -1, which no reported covariance depends on."""
        return super().scores(theta)[:, self.parameters.kernel_positions]

    def posterior_tastes(self, theta: Floats) -> Floats:
        """People × tastes: the mean of each random coefficient, given the person's answers."""
        random = list(self.parameters.tastes.coefficients)
        means = np.zeros((len(self.answers.members), len(random), WIDTH))
        self.fill(theta, self.empty_totals(derivatives=0), means)
        locations = self.parameters.for_kernel(theta).coefficients[random]
        return (by_person(means, self.answers) + locations) / self.design.coefficient_scales[random]

    def natural(self, theta: NDArray[Any]) -> NDArray[Any]:
        return self.parameters.natural(theta)

    @property
    def free_parameters(self) -> int:
        return len(self.names) - bool(self.parameters.share_names)

    def on(self, data: Rankings) -> Self:
        self.design.check_suits(data)
        other = type(self)(self.model, self.parameters, data)
        if self.grid:
            other._use(self.grid)
        return other

    def starts(self, solve: Solver) -> Iterator[Floats]:
        return starts.promising(self.model, self.parameters, self.people.sample_size, solve)

    def random_start(self, centre: Floats, rng: np.random.Generator) -> Floats:
        return starts.scattered(self.parameters, centre, rng)

    def nested_optima(self, solve: Solver) -> Iterator[tuple[Floats, float]]:
        return starts.nested_optima(self.model, self.parameters, solve)

    def restarts(self, theta: Floats) -> Iterator[Floats]:
        return starts.mirrored(self.parameters, theta)

    def runaway(self, theta: Floats) -> list[int]:
        tastes, first = self.parameters.tastes, len(self.design.names)
        return [
            first + d
            for d, distribution in enumerate(tastes.distributions)
            if theta[first + d] > (RUNAWAY_LOG_SPREAD if distribution.sign else RUNAWAY_SPREAD)
        ]

    def objection(self, theta: Floats) -> str | None:
        by_draws = integration.steepest_resolved(self.nodes.most)
        limit = integration.MAX_STEEPNESS if self.grid else by_draws
        for d, sharpness in enumerate(self.sharpness):
            if self._spreads(theta)[d] * sharpness.max() > limit:
                return (
                    f"the covariate of {self.parameters.tastes.names[d]} is so extreme for id "
                    f"{self.data.people.ids[sharpness.argmax()]} that the integral over tastes is "
                    "unreliable. Correct or exclude that answer (is it a missing-value code?), "
                    "take the covariate's logarithm, or use more `draws`."
                )
        return None

    def least_information(self, directions: Floats) -> Floats:
        spreads = self.parameters.split(directions.T).spreads
        is_simulated = self.grid is None and not self.parameters.tastes.correlated
        return SIMULATION_NOISE * is_simulated * ((spreads**2).sum(axis=1) > 0.1)

    def _spreads(self, theta: Floats) -> Floats:
        """How fast each taste changes with its own variate; for a lognormal, at its median."""
        coefficients, spreads, _ = self.parameters.split(theta)
        tastes = self.parameters.tastes
        if not len(self.parameters.exponentials):
            return spreads[: len(tastes)]
        locations = np.minimum(coefficients[list(tastes.coefficients)], 3)
        return spreads[: len(tastes)] * np.exp(abs(tastes.signs) * locations)

    def rough(self) -> Self | None:
        if len(self.parameters.tastes) == 1:
            return None if self.grid else self._with(FIRST_GRID)
        if self.nodes.most <= 2 * ROUGH_DRAWS:
            return None
        other = copy(self)
        other.nodes = integration.thinned(self.answers, self.nodes, ROUGH_DRAWS)
        return other

    def adapted(self, theta: Floats) -> Self:
        if self.grid is None:
            return self
        spread = min(max(self._spreads(theta)[0], LEAST_SPREAD), RUNAWAY_SPREAD)
        if self.grid.spread / 2 < spread <= self.grid.spread:
            return self
        return self._with(Grid(HEADROOM * spread, self.grid.refinements))

    def refined(self, theta: Floats, value: float) -> Self | None:
        if self.grid is None or self.parameters.split(theta).spreads[0] == 0:
            return None
        finer = self._with(Grid(self.grid.spread, self.grid.refinements + 1))
        loglik = float(np.vdot(finer.totals(theta, derivatives=0).loglik, self.answers.weights))
        return finer if abs(self._objective(theta, loglik) - value) > QUADRATURE_TOLERANCE else None

    def explain_flatness(self, names: Sequence[str]) -> str | None:
        if known_cause := super().explain_flatness(names):
            return known_cause
        lognormal = [self.names[k] for k in self.parameters.exponentials]
        if len(lognormal) == 1 and set(names) <= {lognormal[0], sd_name(lognormal[0])}:
            return (
                f"the lognormal coefficient of {lognormal[0]} has no finite estimate, most likely "
                "because it has the other sign. Swap `lognormal` and `negative_lognormal`."
            )
        if all(map(is_sd, names)):
            return (
                f"no finite estimate of {listing(names)}: the data cannot tell these tastes from "
                "the errors. Make fewer coefficients random, or collect more ranks or tasks."
            )
        return None

    def notes(self, theta: Floats) -> tuple[str, ...]:
        if not (names := self.parameters.share_names):
            return ()
        note = "p(k) is the share of people who rank their top k by preference and guess the rest."
        if names[-1].endswith("+"):
            note += f" The answers go {self.depth} deep, so {names[-1]} stands for all who can."
        return (note,)

    def _use(self, grid: Grid) -> None:
        distribution = self.parameters.tastes.distributions[0]
        self.grid = grid
        sharpest = self.sharpness[0][self.answers.members[:, -1]]  # blocks are sorted by it
        self.nodes = integration.quadrature(sharpest, distribution, grid)

    def _with(self, grid: Grid) -> Self:
        other = copy(self)
        other._use(grid)
        return other

"""What a model family owes the shared optimiser and covariance code."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from rankstudy.data import Floats, People
from rankstudy.settings.model import BuiltInModel


class Evaluation(NamedTuple):
    """The weighted log-likelihood and its exact derivatives."""

    value: float
    gradient: Floats
    hessian: Floats


class Solution(NamedTuple):
    likelihood: Likelihood
    theta: Floats
    loglik: float


Solver = Callable[[BuiltInModel], Solution]


class Likelihood(ABC):
    """A model bound to a data set, as a function of working parameters θ.

    θ is scaled so that a change of 1 in any entry moves a typical utility by about 1. The tests
    for convergence and identification rely on that.
    """

    people: People
    names: tuple[str, ...]  # of the reported parameters
    theta_names: tuple[str, ...]  # the reported parameter that each entry of θ stands behind
    lower: Floats  # bounds on θ, -inf for none
    depth: int | None = None  # log-likelihoods compare only at equal depth
    concave: bool = False  # then one start is enough
    null_chi_square: float = np.inf  # Pearson's χ², if the start is a logit without slopes
    simplification: str = ""  # a sentence on what else to try if the fit is unidentified

    @abstractmethod
    def evaluate(self, theta: Floats) -> Evaluation:
        """Where θ is infeasible, the value is -inf or nan."""

    @abstractmethod
    def gradient(self, theta: Floats) -> Floats:
        """That of `evaluate`, without the cost of the Hessian."""

    @abstractmethod
    def log_probabilities(self, theta: Floats) -> Floats:
        """Each person's unweighted log-likelihood."""

    @abstractmethod
    def scores(self, theta: Floats) -> Floats:
        """Each person's unweighted gradient, one row each."""

    @abstractmethod
    def natural(self, theta: NDArray[Any]) -> NDArray[Any]:
        """Reported parameters from θ, along the last axis.

        Must accept complex θ: the delta method differentiates this by complex steps.
        """

    @abstractmethod
    def starts(self, solve: Solver) -> Iterator[Floats]:
        """Starting points, most promising first. `solve` fits a simpler model to the same data."""

    @abstractmethod
    def on(self, data: Any) -> Self:
        """The same model, with the same meaning of θ, on other data."""

    @property
    def free_parameters(self) -> int:
        return len(self.lower)

    @cached_property
    def is_bounded(self) -> bool:
        return max(self.lower.tolist()) > -np.inf

    def outer_product(self, theta: Floats) -> Floats:
        """The weighted sum of the outer products of the scores."""
        scores = self.scores(theta)
        return scores.T @ (scores * self.people.weights[:, None])

    def random_start(self, centre: Floats, rng: np.random.Generator) -> Floats:
        """A further starting point, given the best θ so far."""
        return np.maximum(centre + rng.normal(size=len(centre)), self.lower)

    def nested_optima(self, solve: Solver) -> Iterator[tuple[Floats, float]]:
        """The θ and log-likelihood of each nested model's optimum, which this one must reach."""
        return iter(())

    def restarts(self, theta: Floats) -> Iterator[Floats]:
        """Starts beyond a bound that may have trapped an ascent at θ."""
        return iter(())

    def runaway(self, theta: Floats) -> list[int]:
        """The entries of θ that are so far out that climbing on would only waste time."""
        return []

    def objection(self, theta: Floats) -> str | None:
        """Why an optimum at θ cannot be trusted, with a remedy."""
        return None

    def rough(self) -> Self | None:
        """A much quicker approximation, whose optimum then takes the place of `starts`."""
        return None

    def adapted(self, theta: Floats) -> Self:
        """This likelihood, with any numerical integration set up for θ. May return itself."""
        return self

    def refined(self, theta: Floats, value: float) -> Self | None:
        """A more exact likelihood if this one's `value` at θ is not accurate enough."""
        return None

    def least_information(self, directions: Floats) -> Floats:
        """For each column, a unit vector in θ: the curvature below which it is a flat ridge."""
        return np.zeros(directions.shape[1])

    def explain_flatness(self, names: Sequence[str]) -> str | None:
        """A cause and remedy, if the family knows why these parameters are not identified."""
        return None

    def notes(self, theta: Floats) -> tuple[str, ...]:
        """Sentences that a reader of the estimates needs."""
        return ()

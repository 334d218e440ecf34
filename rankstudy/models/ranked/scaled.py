"""The Hausman–Ruud ROL: later ranks may be noisier than the first."""

from collections.abc import Iterator
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from rankstudy.data import Floats, Rankings
from rankstudy.errors import InputError
from rankstudy.models.likelihood import Solver
from rankstudy.models.ranked.base import KernelLikelihood
from rankstudy.models.ranked.chain import Totals
from rankstudy.models.ranked.design import Design
from rankstudy.models.ranked.packing import pack
from rankstudy.models.ranked.scaled_kernel import scaled_kernel
from rankstudy.models.ranked.sharing import shared
from rankstudy.settings.parameter_names import scale_name
from rankstudy.settings.ranked_models import RankedModel

MAX_TIE = 14


class ScaledLikelihood(KernelLikelihood):
    depth: int

    def __init__(self, model: RankedModel, design: Design, depth: int, data: Rankings) -> None:
        self.model, self.design, self.depth, self.data = model, design, depth, data
        self.people = data.people
        scale_names = map(scale_name, range(2, depth + 1))
        self.names = self.theta_names = (*design.names, *scale_names)
        self.kernel_size = len(self.names)
        self.lower = np.repeat([-np.inf, 0], [len(design.names), depth - 1])
        self.answers = shared(pack, data, design)
        self.stages = min(model.cut or data.depth, data.depth)
        self.largest_tie = _largest_tie(data, self.stages)

    def stage_scales(self, theta: Floats, stages: int) -> Floats:
        """New data may go deeper than the fit did; the last scale then carries on."""
        scales = np.append(1.0, theta[len(self.design.names) :])
        return scales[np.minimum(np.arange(max(stages, 1)), self.depth - 1)]

    def fill(self, theta: Floats, totals: Totals) -> None:
        beta, scales = theta[: len(self.design.names)].copy(), self.stage_scales(theta, self.stages)
        scaled_kernel(self.answers, beta, scales, self.largest_tie, totals)

    def natural(self, theta: NDArray[Any]) -> NDArray[Any]:
        return theta / np.append(self.design.coefficient_scales, np.ones(self.depth - 1))

    def on(self, data: Rankings) -> Self:
        self.design.check_suits(data)
        return type(self)(self.model, self.design, self.depth, data)

    def starts(self, solve: Solver) -> Iterator[Floats]:
        theta, _ = next(self.nested_optima(solve))
        yield theta
        coefficients = theta[: len(self.design.names)]
        yield np.append(2 * coefficients, np.linspace(1, 0.2, self.depth)[1:])

    def nested_optima(self, solve: Solver) -> Iterator[tuple[Floats, float]]:
        rol = solve(self.model.model_copy(update={"model": "rol", "starts": None}))
        yield np.append(rol.theta, np.ones(self.depth - 1)), rol.loglik


def _largest_tie(data: Rankings, stages: int) -> int:
    last_rank = data.rank[data.task_start[1:] - 1][data.task_of_row]
    largest = int(data.tie_sizes[(data.rank < last_rank) & (data.rank <= stages)].max(initial=1))
    if largest > MAX_TIE:
        raise InputError(
            f"an answer ties {largest} alternatives above its last place, and hausman_ruud "
            f"handles up to {MAX_TIE}. Set `depth` to end before the tie, or use another model"
        )
    return largest

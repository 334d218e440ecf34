"""The one owner of how a ranked model's parameters are packed into θ."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from rankstudy.data import Floats, Ints, Rankings
from rankstudy.errors import InputError
from rankstudy.models.compiling import plain
from rankstudy.models.ranked.components import Mixture
from rankstudy.models.ranked.design import Design
from rankstudy.models.ranked.sharing import shared
from rankstudy.models.ranked.tastes import Tastes
from rankstudy.settings.model import Term
from rankstudy.settings.parameter_names import share_name
from rankstudy.settings.ranked_models import RankedModel

EVERY_STAGE = 2**20  # a class or a depth that no choice set reaches

_ONE_CLASS = np.ones(1)


class Parts(NamedTuple):
    coefficients: NDArray[Any]  # for a lognormal taste, the mean of its logarithm
    spreads: NDArray[Any]  # the entries of the tastes' factor
    shares: NDArray[Any]  # empty for a single class; otherwise in proportion to the shares

    def joined(self) -> Floats:
        return np.concatenate(self)


@dataclass(frozen=True, eq=False)
class Parameters:
    design: Design
    tastes: Tastes
    cut: int
    depth: int  # the stages that the cut answers inform
    classes: tuple[int, ...]  # ascending; `depth` stands for all from there on
    merged: bool  # whether that is more than one

    @classmethod
    def build(cls, model: RankedModel, data: Rankings, terms: tuple[Term, ...]) -> Self:
        design = shared(Design.build, data, terms)
        cut, deepest = model.cut or EVERY_STAGE, data.largest_task - 1
        depth = min(cut, data.depth)
        classes = model.classes or (range(depth + 1) if model.has_classes else [depth])
        if max(classes) > deepest:
            raise InputError(
                f"there is no class {max(classes)}: with {deepest + 1} alternatives, "
                f"the classes run from 0 to {deepest}"
            )
        distinct = tuple(sorted({min(k, depth) for k in classes}))
        return cls(design, Tastes.build(model, design, data), cut, depth, distinct, depth < deepest)

    @cached_property
    def share_names(self) -> list[str]:
        names = [share_name(k, self.merged and k == self.depth) for k in self.classes]
        return names if len(names) > 1 else []

    @cached_property
    def names(self) -> tuple[str, ...]:
        return (*self.design.names, *self.tastes.parameter_names, *self.share_names)

    @property
    def theta_names(self) -> tuple[str, ...]:
        names = list(self.names)
        for d in range(1, len(self.tastes) if self.tastes.correlated else 0):
            names[len(self.design.names) + d] += " beyond what its correlations explain"
        return tuple(names)

    @property
    def lower(self) -> Floats:
        spreads = [0.0] * len(self.tastes) + [-np.inf] * len(self.tastes.pairs)
        return np.array(
            [-np.inf] * len(self.design.names) + spreads + [0.0] * len(self.share_names)
        )

    def split(self, theta: NDArray[Any]) -> Parts:
        coefficients, spreads, shares = self._places
        return Parts(theta[coefficients], theta[spreads], theta[shares])

    @cached_property
    def _places(self) -> list[Any]:
        first, last = len(self.design.names), len(self.names) - len(self.share_names)
        return [np.s_[..., :first], np.s_[..., first:last], np.s_[..., last:]]

    def natural(self, theta: NDArray[Any]) -> NDArray[Any]:
        coefficients, spreads, shares = self.split(theta)
        scales = self.design.coefficient_scales
        pieces = [coefficients / scales]
        if random := list(self.tastes.coefficients):
            means, sd, correlations = self.tastes.moments(coefficients[..., random], spreads)
            pieces[0][..., random] = means / scales[random]
            pieces += [sd / scales[random], correlations]
        if self.share_names:
            pieces.append(shares / shares.sum(axis=-1, keepdims=True))
        return np.concatenate(pieces, axis=-1) if len(pieces) > 1 else pieces[0]

    @cached_property
    def exponentials(self) -> Ints:
        """The coefficients that are lognormal."""
        return np.array([self.tastes.coefficients[d] for d in self.tastes.lognormal], np.int64)

    @cached_property
    def mixture(self) -> Mixture:
        """The kernel counts the location of a lognormal among the parameters of its taste."""
        rows, columns = self.tastes.entries
        located = self.tastes.lognormal
        return Mixture(
            np.array([self.cut if k == self.depth else k for k in self.classes]),
            self.cut,
            np.array(self.tastes.coefficients, np.int64),
            self.tastes.signs,
            np.array(rows + located, np.int64),
            np.array(columns + [len(self.tastes)] * len(located), np.int64),
        )

    @cached_property
    def kernel_positions(self) -> Ints:
        """Where the kernel's derivatives hold each entry of θ."""
        coefficients, spreads, shares = self.split(np.arange(len(self.names)))
        extra = len(self.exponentials)
        coefficients[self.exponentials] = len(coefficients) + len(spreads) + np.arange(extra)
        return np.concatenate((coefficients, spreads, shares + extra))

    def for_kernel(self, theta: Floats) -> Parts:
        coefficients, spreads, shares = self.split(plain(theta, np.float64))
        if len(self.exponentials):
            coefficients = coefficients.copy()
            spreads = np.concatenate((spreads, coefficients[self.exponentials]))
            coefficients[self.exponentials] = 0
        return Parts(coefficients, spreads, shares if len(shares) else _ONE_CLASS)

"""From named parameters and covariates to the linear indices that a family works with.

Indices come in blocks that share their covariates: one block may be the single index x·β, another
the utilities of all levels. Arrays have a row per index or covariate, and a column per person.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rankstudy.data import INTERCEPT, Floats, Ints, Outcomes
from rankstudy.errors import InputError
from rankstudy.models.terms import typical_size

MAX_PARAMETERS = 2000
CHUNK = 12_000  # people at a time, so that intermediate arrays stay in the processor's cache


class Parameter(NamedTuple):
    name: str
    covariate: str = INTERCEPT
    loadings: Floats = np.ones(1)  # how far it moves each index of its block
    lower: float = -np.inf


@dataclass(frozen=True, eq=False)
class Block:
    size: int  # indices
    parameters: Sequence[Parameter]
    centred: bool = False  # only where free constants make up for it

    @cached_property
    def covariates(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(parameter.covariate for parameter in self.parameters))

    @cached_property
    def constant(self) -> bool:
        """Then its indices are the same for everyone, and have a single column."""
        return self.covariates == (INTERCEPT,)


class Standard(NamedTuple):
    """A covariate x enters as (x - centre) / size."""

    centre: float = 0.0
    size: float = 1.0

    @classmethod
    def of(cls, values: Floats, centred: bool) -> "Standard":
        # Only a covariate that stays away from 0, such as a year, is moved: indicators stay so.
        centre = min(max(values.min(), 0.0), values.max()) if centred else 0.0
        return cls(centre, typical_size(values - centre if centre else values))


class Chunk(NamedTuple):
    """Some of the people."""

    matrices: list[Floats]  # the standardised covariates of each block
    level: Ints
    weights: Floats


class Design:
    """θ has one entry per parameter, block after block, and applies to standardised covariates.

    The coefficients, one for each index of a block and each of its covariates, are `spread @ θ`.
    """

    def __init__(self, blocks: Sequence[Block], data: Outcomes) -> None:
        self.blocks = blocks
        self.parameters = [parameter for block in blocks for parameter in block.parameters]
        if not 0 < len(self.parameters) <= MAX_PARAMETERS:
            raise InputError(
                f"the model has {len(self.parameters):,} parameters, and may have 1 to "
                f"{MAX_PARAMETERS:,}. Change its terms, or merge levels"
            )
        self.standards = [_standards(block, data) for block in blocks]
        self.spans = _spans([block.size * len(block.covariates) for block in blocks])
        self.spread = np.zeros((self.spans[-1].stop, len(self.parameters)))
        self.sizes = np.empty(len(self.parameters))  # of each parameter's covariate
        column = 0
        for block, span, standards in zip(blocks, self.spans, self.standards, strict=True):
            for parameter in block.parameters:
                first = span.start + block.covariates.index(parameter.covariate)
                self.spread[first : span.stop : len(block.covariates), column] = parameter.loadings
                self.sizes[column] = standards[parameter.covariate].size
                column += 1

    @property
    def covariates(self) -> tuple[str, ...]:
        names = dict.fromkeys(name for block in self.blocks for name in block.covariates)
        return tuple(name for name in names if name != INTERCEPT)

    def chunks(self, data: Outcomes) -> list[Chunk]:
        heights = [len(block.covariates) for block in self.blocks]
        covariates = [item for standards in self.standards for item in standards.items()]
        # One allocation: the system clears fresh pages for several small ones at every fit.
        memory = np.empty(len(covariates) * len(data.level))
        chunks = []
        for start in range(0, len(data.level), CHUNK):
            people = slice(start, start + CHUNK)
            level = data.level[people]
            rows = memory[start * len(covariates) : people.stop * len(covariates)]
            rows = rows.reshape(len(covariates), len(level))
            for row, (name, (centre, size)) in zip(rows, covariates, strict=True):
                values = 1.0 if name == INTERCEPT else data.covariates[name][people]
                np.multiply(values - centre if centre else values, 1 / size, out=row)
            matrices = [rows[span] for span in _spans(heights)]
            chunks.append(Chunk(matrices, level, data.people.weights[people]))
        return chunks

    def indices(self, theta: Floats, matrices: Sequence[Floats]) -> list[Floats]:
        coefficients = self.spread @ theta
        return [
            coefficients[span, None]
            if block.constant
            else coefficients[span].reshape(block.size, len(matrix)) @ matrix
            for block, span, matrix in zip(self.blocks, self.spans, matrices, strict=True)
        ]

    def indices_at_zero(self, thetas: NDArray[Any]) -> list[NDArray[Any]]:
        """The indices of someone whose covariates are all 0, with a column per row of `thetas`."""
        coefficients = self.spread @ thetas.T
        return [
            zero @ coefficients[span].reshape(block.size, len(zero), len(thetas))
            for block, span, zero in zip(self.blocks, self.spans, self._zeros, strict=True)
        ]

    @cached_property
    def _zeros(self) -> list[Floats]:
        return [
            np.array([(name == INTERCEPT) - centre / size for name, (centre, size) in each.items()])
            for each in self.standards
        ]

    def constants(self, block: int) -> list[int]:
        """Where in θ a block's constants are."""
        start = sum(len(earlier.parameters) for earlier in self.blocks[:block])
        own = self.blocks[block].parameters
        return [start + i for i, parameter in enumerate(own) if parameter.covariate == INTERCEPT]


def common_slopes(covariates: Sequence[str]) -> list[Parameter]:
    return [Parameter(name, name) for name in covariates]


def one_per_index(name: str, covariate: str, labels: Sequence[str]) -> list[Parameter]:
    return [
        Parameter(f"{name}[{label}]", covariate, loadings)
        for label, loadings in zip(labels, np.eye(len(labels)), strict=True)
    ]


def _standards(block: Block, data: Outcomes) -> dict[str, Standard]:
    return {
        name: Standard() if name == INTERCEPT else Standard.of(data.covariates[name], block.centred)
        for name in block.covariates
    }


def _spans(widths: Sequence[int]) -> list[slice]:
    return [slice(sum(widths[:i]), sum(widths[: i + 1])) for i in range(len(widths))]

"""The components of a person's likelihood: one for each node and class."""

import math
from typing import NamedTuple

import numpy as np
from numba.extending import register_jitable
from numpy.typing import NDArray

from rankstudy.data import Floats, Ints
from rankstudy.models.compiling import step
from rankstudy.models.lanes import (
    LN2,
    LaneArray,
    exp,
    log,
    maximum,
    minimum,
    new_lanes,
    pick_up,
    two_to,
)
from rankstudy.models.ranked.block import Block
from rankstudy.models.ranked.stages import Stages, add_stage_probabilities
from rankstudy.models.ranked.ties import Race, add_ties


class Mixture(NamedTuple):
    """Taste d is an index, or ± its exponential. Each of its parameters adds θ × a variate."""

    reach: Ints  # per class, how many stages follow the utilities; ascending
    depth: int
    column: Ints  # per taste, the row of `Block.x` that it multiplies
    sign: Floats  # per taste; 0 if it is not an exponential
    taste: Ints  # per parameter
    variate: Ints  # per parameter; one past the last variate stands for the constant 1


class Nodes(NamedTuple):
    """Quadrature nodes or draws. A person's are consecutive rows of `variates`."""

    variates: NDArray[np.float32]
    first: Ints  # blocks × WIDTH: where each person's start in the flattened `variates`
    sizes: Ints  # per block
    weights: Floats
    first_weight: Ints  # per block
    most: int


class Drawn(NamedTuple):
    """What the current block's people have at each node and in each class."""

    variates: LaneArray  # nodes × variates
    tastes: LaneArray  # nodes × tastes
    chance: Floats  # classes × (mantissa, exponent)


@register_jitable
def new_drawn(mixture: Mixture, nodes: int) -> Drawn:
    tastes = len(mixture.column)
    return Drawn(
        new_lanes(nodes, tastes + 1),
        new_lanes(nodes, tastes),
        np.empty((len(mixture.reach), 2)),
    )


@step
def draw_tastes(mixture: Mixture, nodes: Nodes, index: int, spreads: Floats, drawn: Drawn) -> None:
    variates, tastes, count = drawn.variates, drawn.tastes, len(mixture.column)
    for node in range(nodes.sizes[index]):
        for d in range(count):
            variates[node, d] = pick_up(nodes.variates, nodes.first[index], node * count + d)
        variates[node, count] = 1.0
        for d in range(count):
            total = 0.0
            for m in range(len(spreads)):
                if mixture.taste[m] == d:
                    total += spreads[m] * variates[node, mixture.variate[m]]
            tastes[node, d] = mixture.sign[d] * exp(total) if mixture.sign[d] else total


@step
def set_chance(block: Block, tasks: int, mixture: Mixture, chance: Floats) -> None:
    """Per class, the probability that the places it fills at random agree with the answers."""
    for c in range(len(chance)):
        product, exponent = 1.0, 0
        for t in range(tasks):
            first, last = block.first_row[t], block.first_row[t + 1]
            for row in range(first + mixture.reach[c], min(first + mixture.depth, last)):
                product *= (block.tie_end[row] - row) / (last + 1 - row)
            product, carried = math.frexp(product)
            exponent += carried
        chance[c, 0], chance[c, 1] = product, exponent


@step
def has_ties(block: Block, tasks: int) -> bool:
    for t in range(tasks):
        last = block.first_row[t + 1]
        for row in range(block.first_row[t], last):
            if row + 1 < block.tie_end[row] <= last:
                return True
    return False


@step
def set_utilities(
    block: Block, tasks: int, mixture: Mixture, node: int, stages: Stages, drawn: Drawn
) -> None:
    for row in range(block.first_row[tasks]):
        utility = block.utility[row]
        for d in range(len(mixture.column)):
            utility += block.x[mixture.column[d], row] * drawn.tastes[node, d]
        stages.utility[row] = utility


@step
def set_components(
    block: Block,
    tasks: int,
    mixture: Mixture,
    nodes: Nodes,
    index: int,
    stages: Stages,
    race: Race,
    drawn: Drawn,
) -> None:
    """Each node's weight times the answers' probability there, in each class."""
    tied = has_ties(block, tasks)
    for node in range(nodes.sizes[index]):
        weight = nodes.weights[nodes.first_weight[index] + node]
        for c in range(len(mixture.reach)):
            stages.likelihood[node, c], stages.exponent[node, c] = weight, drawn.chance[c, 1]
            stages.likelihood[node, c] *= drawn.chance[c, 0]
        set_utilities(block, tasks, mixture, node, stages, drawn)
        for t in range(tasks):
            first, last = block.first_row[t], block.first_row[t + 1]
            add_stage_probabilities(block, stages, node, first, last)
            if tied:
                add_ties(block, stages, race, node, first, last, not tied)


@step
def normalise(stages: Stages, count: int, shares: Floats, loglik: LaneArray, index: int) -> None:
    """Sum the mixture, and divide its components by the sum. Shares of zero keep their slope."""
    likelihood, exponent = stages.likelihood, stages.exponent
    top, total = -math.inf, 0.0
    for c in range(len(shares)):
        for node in range(count if shares[c] > 0 else 0):
            top = maximum(top, exponent[node, c])
    for node in range(count):
        for c in range(len(shares)):
            # The floor keeps denormal numbers, which are slow, out of the derivatives.
            likelihood[node, c] *= two_to(minimum(290.0, maximum(-290.0, exponent[node, c] - top)))
            total += shares[c] * likelihood[node, c]
    loglik[index] = top * LN2 + log(total)
    inverse = 1.0 / total
    for node in range(count):
        for c in range(len(shares)):
            likelihood[node, c] *= inverse


@step
def average_tastes(
    stages: Stages, drawn: Drawn, count: int, shares: Floats, means: LaneArray, index: int
) -> None:
    for node in range(count):
        for c in range(len(shares)):
            for d in range(means.shape[1]):
                means[index, d] += shares[c] * stages.likelihood[node, c] * drawn.tastes[node, d]

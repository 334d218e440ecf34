"""The ranked likelihood and its exact derivatives.

    P(a person's answers) = Σ over nodes r of weight(r) × Σ over classes k of p(k) × Π over tasks
                            of (the first k logit stages at the tastes of r) × (the rest by chance)

The Hessian of the logarithm of such a mixture is the posterior mean of its components' Hessians
plus the posterior variance of their scores. θ holds the linear coefficients, then the parameters
of the tastes, then the shares if there are several.
"""

import math
from typing import NamedTuple

import numpy as np
from numba.extending import register_jitable
from numpy.typing import NDArray

from rankstudy.data import Floats, Ints
from rankstudy.models.compiling import kernel, step
from rankstudy.models.lanes import (
    WIDTH,
    LaneArray,
    as_floats,
    as_lanes,
    exp,
    log,
    maximum,
    minimum,
)
from rankstudy.models.ranked.block import (
    Answers,
    Block,
    Totals,
    add_curvature,
    add_score,
    clear,
    gather,
    new_block,
    new_lanes,
    new_row,
    project,
)
from rankstudy.models.ranked.stages import (
    Stages,
    add_stage_probabilities,
    new_stages,
    set_stage_derivatives,
)
from rankstudy.models.ranked.ties import Race, add_ties, new_race


class Mixture(NamedTuple):
    """Taste d is an index, or ± its exponential. Each of its parameters adds θ × a variate."""

    reach: Ints  # per class, how many stages follow the utilities; ascending
    depth: int
    column: Ints  # per taste, the row of `Block.x` that it multiplies
    sign: Floats  # per taste; 0 if it is not an exponential
    taste: Ints  # per parameter
    variate: Ints  # per parameter; one past the last variate stands for the constant 1


class Nodes(NamedTuple):
    """Quadrature nodes or draws. A person has `count` consecutive rows of `variates`."""

    variates: NDArray[np.float32]
    first: Ints  # per person
    count: Ints  # per block
    log_weights: Floats
    first_weight: Ints  # per block
    most: int


class Moments(NamedTuple):
    """Posterior sums over the nodes, and the workspace for one node's terms."""

    variates: LaneArray  # nodes × variates
    tastes: LaneArray  # nodes × tastes
    rates: LaneArray  # per taste parameter, the derivative of its taste
    taste_slopes: LaneArray  # classes × tastes
    curved: LaneArray  # rows × tastes: the curvature times each taste's covariate
    taste_curvature: LaneArray  # tastes × tastes
    score: LaneArray
    class_scores: LaneArray  # classes × coordinates
    second: LaneArray  # coordinates × coordinates, upper triangle
    projected: LaneArray  # classes × parameters
    chance: Floats  # per class


@kernel
def ranked_kernel(
    answers: Answers,
    mixture: Mixture,
    nodes: Nodes,
    beta: Floats,
    spreads: Floats,
    shares: Floats,
    totals: Totals,
    mean_tastes: Floats,
) -> None:
    """Fill `totals`, with derivatives if it has room for them, and likewise `mean_tastes`."""
    block = new_block(answers, len(spreads))
    stages = new_stages(answers, mixture.reach, nodes.most, len(spreads))
    race = new_race(answers.most_alternatives)
    moments = _new_moments(answers, mixture, nodes.most)
    weights, hessian = as_lanes(answers.weights), as_lanes(totals.hessian)
    for index in range(len(answers.members)):
        tasks, count = gather(answers, index, beta, block), nodes.count[index]
        _draw_tastes(answers, mixture, nodes, index, spreads, moments)
        _set_chance(block, tasks, mixture, moments.chance)
        _set_components(block, tasks, mixture, nodes, index, stages, race, moments)
        _normalise(stages, count, shares, as_lanes(totals.loglik), index)
        if len(mean_tastes):
            _average_tastes(stages, moments, count, shares, as_lanes(mean_tastes), index)
        if len(hessian):
            _sum_moments(block, tasks, len(beta), mixture, count, shares, stages, race, moments)
            _finish(
                block, tasks, len(beta), count, shares, stages, moments, weights, index, hessian
            )
            add_curvature(block, tasks, len(beta), weights, index, hessian)
            add_score(moments.score, weights, index, totals)


@register_jitable
def _new_moments(answers: Answers, mixture: Mixture, nodes: int) -> Moments:
    tastes, classes = len(mixture.column), len(mixture.reach)
    size = max(len(answers.covariate_of), answers.most_alternatives) + len(mixture.taste)
    return Moments(
        new_lanes(nodes, tastes + 1),
        new_lanes(nodes, tastes),
        new_row(len(mixture.taste)),
        new_lanes(classes, tastes),
        new_lanes(answers.most_alternatives, tastes),
        new_lanes(tastes, tastes),
        new_lanes(classes, size + classes),
        new_lanes(classes, size),
        new_lanes(size, size),
        new_lanes(classes, size),
        np.empty(classes),
    )


@step
def _draw_tastes(
    answers: Answers, mixture: Mixture, nodes: Nodes, index: int, spreads: Floats, moments: Moments
) -> None:
    variates, tastes, count = moments.variates, moments.tastes, len(mixture.column)
    by_person = as_floats(variates)
    for lane in range(WIDTH if count else 0):
        first = nodes.first[answers.members[index, lane]]
        for d in range(count):
            for node in range(nodes.count[index]):
                by_person[node, d, lane] = nodes.variates[np.uint64(first + node), d]
    for node in range(nodes.count[index]):
        variates[node, count] = 1.0
        for d in range(count):
            total = 0.0
            for m in range(len(spreads)):
                if mixture.taste[m] == d:
                    total += spreads[m] * variates[node, mixture.variate[m]]
            tastes[node, d] = mixture.sign[d] * exp(total) if mixture.sign[d] else total


@step
def _set_chance(block: Block, tasks: int, mixture: Mixture, chance: Floats) -> None:
    """Per class, the log probability that the places it fills at random agree with the answers."""
    for c in range(len(chance)):
        chance[c] = 0.0
        for t in range(tasks):
            first, last = block.first_row[t], block.first_row[t + 1]
            product = 1.0
            for row in range(first + mixture.reach[c], min(first + mixture.depth, last)):
                product *= (block.tie_end[row] - row) / (last + 1 - row)
            chance[c] += math.log(product)


@step
def _has_ties(block: Block, tasks: int) -> bool:
    for t in range(tasks):
        last = block.first_row[t + 1]
        for row in range(block.first_row[t], last):
            if row + 1 < block.tie_end[row] <= last:
                return True
    return False


@step
def _set_utilities(
    block: Block, tasks: int, mixture: Mixture, node: int, stages: Stages, moments: Moments
) -> None:
    for row in range(block.first_row[tasks]):
        utility = block.utility[row]
        for d in range(len(mixture.column)):
            utility += block.x[mixture.column[d], row] * moments.tastes[node, d]
        stages.utility[row] = utility


@step
def _set_components(
    block: Block,
    tasks: int,
    mixture: Mixture,
    nodes: Nodes,
    index: int,
    stages: Stages,
    race: Race,
    moments: Moments,
) -> None:
    """The log probability of the answers at each node and in each class, times the node's weight."""
    tied = _has_ties(block, tasks)
    for node in range(nodes.count[index]):
        log_weight = nodes.log_weights[nodes.first_weight[index] + node]
        for c in range(len(mixture.reach)):
            stages.likelihood[node, c] = log_weight + moments.chance[c]
        _set_utilities(block, tasks, mixture, node, stages, moments)
        for t in range(tasks):
            first, last = block.first_row[t], block.first_row[t + 1]
            add_stage_probabilities(block, stages, node, first, last)
            if tied:
                add_ties(block, stages, race, node, first, last, not tied)


@step
def _normalise(stages: Stages, count: int, shares: Floats, loglik: LaneArray, index: int) -> None:
    """Sum the mixture, and divide its components by the sum. Shares of zero keep their slope."""
    likelihood = stages.likelihood
    top, total = -math.inf, 0.0
    for c in range(len(shares)):
        for node in range(count if shares[c] > 0 else 0):
            top = maximum(top, likelihood[node, c])
    for node in range(count):
        for c in range(len(shares)):
            # The floor keeps denormal numbers, which are slow, out of the derivatives.
            likelihood[node, c] = exp(minimum(200.0, maximum(-200.0, likelihood[node, c] - top)))
            total += shares[c] * likelihood[node, c]
    loglik[index] = top + log(total)
    inverse = 1.0 / total
    for node in range(count):
        for c in range(len(shares)):
            likelihood[node, c] *= inverse


@step
def _average_tastes(
    stages: Stages, moments: Moments, count: int, shares: Floats, means: LaneArray, index: int
) -> None:
    for node in range(count):
        for c in range(len(shares)):
            for d in range(means.shape[1]):
                means[index, d] += shares[c] * stages.likelihood[node, c] * moments.tastes[node, d]


@step
def _coordinates(block: Block, tasks: int, linear: int) -> int:
    """Scores are summed per utility if a person has one task, and else per coefficient."""
    return block.first_row[1] if tasks == 1 else linear


@step
def _sum_moments(
    block: Block,
    tasks: int,
    linear: int,
    mixture: Mixture,
    count: int,
    shares: Floats,
    stages: Stages,
    race: Race,
    moments: Moments,
) -> None:
    offset, tied = _coordinates(block, tasks, linear), _has_ties(block, tasks)
    size = offset + len(mixture.taste)
    clear(moments.class_scores, len(shares), size)
    clear(moments.second, size if count * len(shares) > 1 else 0, size)
    for node in range(count):
        for c in range(len(shares)):
            stages.posterior[c] = shares[c] * stages.likelihood[node, c]
        for m in range(len(mixture.taste)):
            d, variate = mixture.taste[m], moments.variates[node, mixture.variate[m]]
            moments.rates[m] = variate * moments.tastes[node, d] if mixture.sign[d] else variate
        if tied:
            _set_utilities(block, tasks, mixture, node, stages, moments)
        for t in range(tasks):
            first, last = block.first_row[t], block.first_row[t + 1]
            set_stage_derivatives(block, stages, node, first, last)
            if tied:
                add_ties(block, stages, race, node, first, last, tied)
            _add_mean_curvature(block, first, last, offset, mixture, stages, moments)
        for c in range(len(shares)):
            _add_scores(block, tasks, offset, mixture, node, c, count, stages, moments)


@step
def _add_mean_curvature(
    block: Block,
    first: int,
    last: int,
    offset: int,
    mixture: Mixture,
    stages: Stages,
    moments: Moments,
) -> None:
    """Add one task's curvature at one node: in the utilities, and through them in the tastes."""
    size, curvature, x = last - first, stages.curvature, block.x
    for i in range(size):
        for distance in range(size - i):
            block.curvature[first + i, distance] += curvature[i, distance]
    for d in range(len(mixture.column)):
        column = mixture.column[d]
        for i in range(size):
            total = 0.0
            for other in range(i):
                total += curvature[other, i - other] * x[column, first + other]
            for distance in range(size - i):
                total += curvature[i, distance] * x[column, first + i + distance]
            moments.curved[i, d] = total
        for e in range(d + 1):
            total = 0.0
            for i in range(size):
                total += moments.curved[i, d] * x[mixture.column[e], first + i]
            moments.taste_curvature[d, e] = moments.taste_curvature[e, d] = total
    for m in range(len(mixture.taste)):
        d, rate = mixture.taste[m], moments.rates[m]
        for i in range(size):
            block.cross[first + i, m] += rate * moments.curved[i, d]
        for n in range(m + 1):
            shared = moments.taste_curvature[d, mixture.taste[n]]
            moments.second[offset + n, offset + m] += rate * moments.rates[n] * shared


@step
def _add_scores(
    block: Block,
    tasks: int,
    offset: int,
    mixture: Mixture,
    node: int,
    c: int,
    count: int,
    stages: Stages,
    moments: Moments,
) -> None:
    """Add the score of one class at one node, and its outer product."""
    if mixture.reach[c] == 0:
        return
    rows, score, posterior = block.first_row[tasks], moments.score, stages.posterior[c]
    if tasks == 1:
        for row in range(rows):
            score[c, row] = stages.slopes[c, row]
    else:
        project(block, rows, offset, stages.slopes, c, score)
    for d in range(len(mixture.column)):
        total = 0.0
        for row in range(rows):
            total += stages.slopes[c, row] * block.x[mixture.column[d], row]
        moments.taste_slopes[c, d] = total
    for m in range(len(mixture.taste)):
        d = mixture.taste[m]
        score[c, offset + m] = moments.rates[m] * moments.taste_slopes[c, d]
        for n in range(m + 1 if mixture.sign[d] else 0):  # an exponential has its own curvature
            if mixture.taste[n] == d:
                variate = moments.variates[node, mixture.variate[n]]
                moments.second[offset + n, offset + m] += posterior * score[c, offset + m] * variate
    for i in range(offset + len(mixture.taste)):
        moments.class_scores[c, i] += stages.likelihood[node, c] * score[c, i]
        weighted = posterior * score[c, i]
        for j in range(i + 1 if count * len(mixture.reach) > 1 else 0):
            moments.second[j, i] += weighted * score[c, j]


@step
def _finish(
    block: Block,
    tasks: int,
    linear: int,
    count: int,
    shares: Floats,
    stages: Stages,
    moments: Moments,
    weights: LaneArray,
    index: int,
    hessian: LaneArray,
) -> None:
    """Leave the person's score in `moments.score`, and add the variance of the scores."""
    offset, nonlinear = _coordinates(block, tasks, linear), block.cross.shape[1]
    size, weight, score = linear + nonlinear, weights[index], moments.score
    for c in range(len(shares)):
        if tasks == 1:
            project(block, offset, linear, moments.class_scores, c, moments.projected)
        for k in range(linear if tasks == 1 else 0, size):
            moments.projected[c, k] = moments.class_scores[c, k - linear + offset]
    for k in range(size):
        total = 0.0
        for c in range(len(shares)):
            total += shares[c] * moments.projected[c, k]
        score[0, k] = total
    if count * len(shares) == 1:
        return
    for i in range(offset + nonlinear):
        for j in range(i + 1):
            if tasks > 1 or j >= offset:
                hessian[j - offset + linear, i - offset + linear] += weight * moments.second[j, i]
            elif i >= offset:
                block.cross[j, i - offset] += moments.second[j, i]
            else:
                block.curvature[j, i - j] += moments.second[j, i]
    for c in range(len(hessian) - size):
        total = 0.0
        for node in range(count):
            total += stages.likelihood[node, c]
        score[0, size + c] = total
        for k in range(size):
            hessian[k, size + c] += weight * moments.projected[c, k]
    for i in range(len(hessian)):
        weighted = weight * score[0, i]
        for j in range(i + 1):
            hessian[j, i] -= weighted * score[0, j]

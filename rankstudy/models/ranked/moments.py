"""The derivatives of a mixture's log-likelihood, from those of its components.

The score is the posterior mean of the components' scores. The Hessian is the posterior mean of
their Hessians plus the posterior variance of their scores. With one task, a score's square is taken
by the utilities, and passes through the chain rule along with the Hessian.
"""

from typing import NamedTuple

from numba.extending import register_jitable

from rankstudy.data import Floats
from rankstudy.models.compiling import step
from rankstudy.models.lanes import LaneArray, Lanes, new_lanes
from rankstudy.models.ranked.block import Answers, Block, clear
from rankstudy.models.ranked.chain import project
from rankstudy.models.ranked.components import Drawn, Mixture, has_ties, set_utilities
from rankstudy.models.ranked.stages import Stages, set_stage_curvature, set_stage_slopes
from rankstudy.models.ranked.ties import Race, add_ties


class Moments(NamedTuple):
    """Posterior sums over the nodes, and the workspace for one node's terms."""

    rates: LaneArray  # per taste parameter, the derivative of its taste
    taste_slopes: LaneArray  # classes × tastes
    curved: LaneArray  # rows × tastes: the curvature times each taste's covariate
    taste_curvature: LaneArray  # tastes × tastes
    score: LaneArray  # classes × coordinates; in the end, row 0 holds the person's score
    class_scores: LaneArray  # classes × coordinates
    second: LaneArray  # parameters × parameters, upper triangle
    projected: LaneArray  # classes × parameters


@register_jitable
def new_moments(answers: Answers, mixture: Mixture) -> Moments:
    tastes, classes = len(mixture.column), len(mixture.reach)
    parameters = len(answers.covariate_of) + len(mixture.taste)
    size = max(parameters, answers.most_alternatives + len(mixture.taste))
    return Moments(
        new_lanes(len(mixture.taste)),
        new_lanes(classes, tastes),
        new_lanes(answers.most_alternatives, tastes),
        new_lanes(tastes, tastes),
        new_lanes(classes, size + classes),
        new_lanes(classes, size),
        new_lanes(parameters, parameters),
        new_lanes(classes, size),
    )


@step
def _coordinates(block: Block, tasks: int) -> int:
    """Scores are summed per utility if a person has one task, and else per coefficient."""
    return block.first_row[1] if tasks == 1 else len(block.x)


@step
def _first_in_second(block: Block, tasks: int) -> int:
    """With one task, the linear coefficients' second derivatives go by way of the utilities."""
    return len(block.x) if tasks == 1 else 0


@step
def sum_moments(
    block: Block,
    tasks: int,
    mixture: Mixture,
    count: int,
    shares: Floats,
    stages: Stages,
    race: Race,
    drawn: Drawn,
    moments: Moments,
    with_hessian: bool,
) -> None:
    offset, tied = _coordinates(block, tasks), has_ties(block, tasks)
    size, has_variance = offset + len(mixture.taste), with_hessian and count * len(shares) > 1
    clear(moments.class_scores, len(shares), size)
    for j in range(_first_in_second(block, tasks), len(moments.second)):
        for i in range(j, len(moments.second)):
            moments.second[j, i] = 0.0
    for node in range(count):
        for c in range(len(shares)):
            stages.posterior[c] = shares[c] * stages.likelihood[node, c]
        for m in range(len(mixture.taste)):
            d, variate = mixture.taste[m], drawn.variates[node, mixture.variate[m]]
            moments.rates[m] = variate * drawn.tastes[node, d] if mixture.sign[d] else variate
        if tied:
            set_utilities(block, tasks, mixture, node, stages, drawn)
        for t in range(tasks):
            first, last = block.first_row[t], block.first_row[t + 1]
            set_stage_slopes(block, stages, node, first, last)
            if with_hessian or tied:
                set_stage_curvature(block, stages, node, first, last)
            if tied:
                add_ties(block, stages, race, node, first, last, tied)
            if tasks == 1 and has_variance:
                _add_squared_slopes(stages, last)
            if with_hessian:
                _add_mean_curvature(block, first, last, mixture, stages, moments)
        for c in range(len(shares)):
            if mixture.reach[c] > 0:
                _add_scores(block, tasks, offset, mixture, node, c, stages, drawn, moments)
                if tasks > 1 and has_variance:
                    _add_squared_score(stages.posterior[c], c, size, moments)


@step
def _add_squared_slopes(stages: Stages, rows: int) -> None:
    for c in range(len(stages.reach)):
        for i in range(rows if stages.reach[c] > 0 else 0):
            weighted = stages.posterior[c] * stages.slopes[c, i]
            for distance in range(rows - i):
                stages.curvature[i, distance] += weighted * stages.slopes[c, i + distance]


@step
def _add_squared_score(posterior: Lanes, c: int, size: int, moments: Moments) -> None:
    for j in range(size):
        weighted = posterior * moments.score[c, j]
        for i in range(j, size):
            moments.second[j, i] += weighted * moments.score[c, i]


@step
def _add_mean_curvature(
    block: Block,
    first: int,
    last: int,
    mixture: Mixture,
    stages: Stages,
    moments: Moments,
) -> None:
    """Add one task's curvature at one node: in the utilities, and through them in the tastes."""
    size, curvature, x, linear = last - first, stages.curvature, block.x, len(block.x)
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
            block.cross[m, first + i] += rate * moments.curved[i, d]
        for n in range(m + 1):
            shared = moments.taste_curvature[d, mixture.taste[n]]
            moments.second[linear + n, linear + m] += rate * moments.rates[n] * shared


@step
def _add_scores(
    block: Block,
    tasks: int,
    offset: int,
    mixture: Mixture,
    node: int,
    c: int,
    stages: Stages,
    drawn: Drawn,
    moments: Moments,
) -> None:
    """Set the score of one class at one node, and add it to the class' sum."""
    rows, score, posterior = block.first_row[tasks], moments.score, stages.posterior[c]
    linear = len(block.x)
    if tasks == 1:
        for row in range(rows):
            score[c, row] = stages.slopes[c, row]
    else:
        project(block, tasks, stages.slopes, c, score)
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
                variate = drawn.variates[node, mixture.variate[n]]
                moments.second[linear + n, linear + m] += posterior * score[c, offset + m] * variate
    for i in range(offset + len(mixture.taste)):
        moments.class_scores[c, i] += stages.likelihood[node, c] * score[c, i]


@step
def set_score(
    block: Block, tasks: int, count: int, shares: Floats, stages: Stages, moments: Moments
) -> None:
    """Leave the person's score in row 0 of `moments.score`."""
    offset, linear = _coordinates(block, tasks), len(block.x)
    size = linear + len(block.cross)
    for c in range(len(shares)):
        if tasks == 1:
            project(block, tasks, moments.class_scores, c, moments.projected)
        for k in range(linear if tasks == 1 else 0, size):
            moments.projected[c, k] = moments.class_scores[c, k - linear + offset]
        total = 0.0
        for node in range(count):
            total += stages.likelihood[node, c]
        moments.score[0, size + c] = total
    for k in range(size):
        total = 0.0
        for c in range(len(shares)):
            total += shares[c] * moments.projected[c, k]
        moments.score[0, k] = total


@step
def add_variance(
    block: Block, tasks: int, moments: Moments, weight: Lanes, hessian: LaneArray
) -> None:
    """Add the parts of a mixture's Hessian that `block` does not carry."""
    size, score = len(moments.second), moments.score
    for j in range(_first_in_second(block, tasks), size):
        for i in range(j, size):
            hessian[j, i] += weight * moments.second[j, i]
    for c in range(len(hessian) - size):
        for k in range(size):
            hessian[k, size + c] += weight * moments.projected[c, k]
    for i in range(len(hessian)):
        weighted = weight * score[0, i]
        for j in range(i + 1):
            hessian[j, i] -= weighted * score[0, j]

"""The Hausman–Ruud likelihood, in which stage s multiplies the utilities by its own scale.

An untied row is a tie of one. θ holds the coefficients, then the scales from the second stage on.
"""

from rankstudy.data import Floats
from rankstudy.models.compiling import kernel, step
from rankstudy.models.lanes import LaneArray, Lanes, as_lanes, log, new_lanes
from rankstudy.models.ranked.block import Answers, Block, clear, gather, new_block
from rankstudy.models.ranked.chain import Totals, add_curvature, add_score, project
from rankstudy.models.ranked.lattice import Lattice, differentiate, new_lattice, sum_orders


@kernel
def scaled_kernel(
    answers: Answers, beta: Floats, scales: Floats, largest_tie: int, totals: Totals
) -> None:
    """`scales` has one entry for every stage that counts; the first is 1."""
    block = new_block(answers, len(scales) - 1)
    lattice = new_lattice(largest_tie, answers.most_alternatives)
    slopes, score = new_lanes(1, answers.most_rows), new_lanes(1, len(beta) + len(scales) - 1)
    weights, hessian = as_lanes(answers.weights), as_lanes(totals.hessian)
    loglik, derivatives = as_lanes(totals.loglik), len(totals.gradient) > 0
    for index in range(len(answers.members)):
        tasks, weight = gather(block, index, beta), weights[index]
        loglik[index] = _sum_ties(
            block, tasks, lattice, scales, derivatives, slopes, score, weight, hessian
        )
        if derivatives:
            add_score(score, weight, index, totals)
        if len(hessian):
            add_curvature(block, tasks, weight, hessian)


@step
def _sum_ties(
    block: Block,
    tasks: int,
    lattice: Lattice,
    scales: Floats,
    derivatives: bool,
    slopes: LaneArray,
    score: LaneArray,
    weight: Lanes,
    hessian: LaneArray,
) -> Lanes:
    """A person's log-likelihood. Their score is left in `score`."""
    loglik, linear = 0.0, len(block.x)
    clear(slopes, 1, slopes.shape[1])
    clear(score, 1, score.shape[1])
    for t in range(tasks):
        first, last = block.first_row[t], block.first_row[t + 1]
        start = first
        while start < min(last, first + len(scales)) and block.tie_end[start] <= last:
            size, stage, rows = block.tie_end[start] - start, start - first, last - start
            for i in range(rows):
                lattice.utility[i] = block.utility[start + i]
            lattice.utility[rows] = 0.0
            own_scales = scales[stage : stage + size]
            loglik += log(sum_orders(lattice, size, rows, own_scales))
            if derivatives:
                differentiate(lattice, size, rows, own_scales)
                for i in range(rows + len(own_scales)):
                    m = stage + i - rows - 1  # the scale's place in θ, if i is a free scale
                    if i < rows:
                        slopes[0, start + i] += lattice.slopes[i]
                    elif m >= 0:
                        score[0, linear + m] += lattice.slopes[i]
                    for j in range(i + 1 if len(hessian) else 0):
                        entry, n = lattice.second[j, i], m + j - i
                        if i < rows:
                            block.curvature[start + j, i - j] += entry
                        elif j < rows and m >= 0:
                            block.cross[m, start + j] += entry
                        elif j >= rows and n >= 0:
                            hessian[linear + n, linear + m] += weight * entry
            start += size
    if derivatives:
        project(block, tasks, slopes, 0, score)
    return loglik

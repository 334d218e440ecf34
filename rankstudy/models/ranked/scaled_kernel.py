"""The Hausman–Ruud likelihood, in which stage s multiplies the utilities by its own scale.

An untied row is a tie of one. θ holds the coefficients, then the scales from the second stage on.
"""

from rankstudy.data import Floats
from rankstudy.models.compiling import kernel
from rankstudy.models.lanes import as_lanes, log
from rankstudy.models.ranked.block import Answers, clear, gather, new_block, new_lanes
from rankstudy.models.ranked.chain import Totals, add_curvature, add_score, project
from rankstudy.models.ranked.lattice import differentiate, new_lattice, sum_orders


@kernel
def scaled_kernel(
    answers: Answers, beta: Floats, scales: Floats, largest_tie: int, totals: Totals
) -> None:
    """`scales` has one entry for every stage that counts; the first is 1."""
    linear, free_scales = len(beta), len(scales) - 1
    block = new_block(answers, free_scales)
    lattice = new_lattice(largest_tie, answers.most_alternatives)
    slopes, score = new_lanes(1, answers.most_rows), new_lanes(1, linear + free_scales)
    weights, hessian = as_lanes(answers.weights), as_lanes(totals.hessian)
    loglik = as_lanes(totals.loglik)
    for index in range(len(answers.members)):
        tasks = gather(block, index, beta)
        loglik[index] = 0.0
        clear(slopes, 1, answers.most_rows)
        clear(score, 1, linear + free_scales)
        for t in range(tasks):
            first, last = block.first_row[t], block.first_row[t + 1]
            start = first
            while start < min(last, first + len(scales)) and block.tie_end[start] <= last:
                size, stage, rows = block.tie_end[start] - start, start - first, last - start
                for i in range(rows):
                    lattice.utility[i] = block.utility[start + i]
                lattice.utility[rows] = 0.0
                own_scales = scales[stage : stage + size]
                loglik[index] += log(sum_orders(lattice, size, rows, own_scales))
                if len(totals.gradient):
                    differentiate(lattice, size, rows, own_scales)
                    for i in range(rows + len(own_scales)):
                        m = stage + i - rows - 1  # the scale's place in θ, if i is a free scale
                        if i < rows:
                            slopes[0, start + i] += lattice.slopes[i]
                        elif m >= 0:
                            score[0, linear + m] += lattice.slopes[i]
                        for j in range(i + 1):
                            entry, n = lattice.second[j, i], m + j - i
                            if i < rows:
                                block.curvature[start + j, i - j] += entry
                            elif j < rows and m >= 0:
                                block.cross[m, start + j] += entry
                            elif j >= rows and n >= 0 and len(hessian):
                                hessian[linear + n, linear + m] += weights[index] * entry
                start += size
        if len(totals.gradient):
            project(block, tasks, slopes, 0, score)
            add_score(score, weights[index], index, totals)
        if len(hessian):
            add_curvature(block, tasks, weights[index], hessian)

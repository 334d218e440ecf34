"""X diag(w) Xᵀ, the bulk of a Hessian. BLAS is slow at it when X has few rows and many columns."""

import numpy as np
from numba.extending import register_jitable

from rankstudy.data import Floats
from rankstudy.models.compiling import kernel

TILE = 512  # people at a time, to stay in the processor's nearest cache


@register_jitable(_nrt=False, fastmath={"reassoc", "contract"})  # sums in any order vectorise
def _add_two_by_four(
    sums: Floats, matrix: Floats, weights: Floats, i: int, j: int, start: int
) -> None:
    """Eight sums at once, so that each number read is used several times."""
    last, stop = len(matrix) - 1, start + len(weights)
    a, b = matrix[i, start:stop], matrix[min(i + 1, last), start:stop]
    p, q = matrix[j, start:stop], matrix[min(j + 1, last), start:stop]
    r, s = matrix[min(j + 2, last), start:stop], matrix[min(j + 3, last), start:stop]
    ap = aq = ar = as_ = bp = bq = br = bs = 0.0
    for n in range(len(weights)):
        wa, wb = weights[n] * a[n], weights[n] * b[n]
        ap, aq, ar, as_ = ap + wa * p[n], aq + wa * q[n], ar + wa * r[n], as_ + wa * s[n]
        bp, bq, br, bs = bp + wb * p[n], bq + wb * q[n], br + wb * r[n], bs + wb * s[n]
    for k, total in enumerate((ap, aq, ar, as_, bp, bq, br, bs)):
        sums[i + k // 4, j + k % 4] += total


@kernel
def _fill(sums: Floats, matrix: Floats, weights: Floats) -> None:
    for start in range(0, len(weights), TILE):
        for i in range(0, len(matrix), 2):
            for j in range(0, i + 2, 4):
                _add_two_by_four(sums, matrix, weights[start : start + TILE], i, j, start)
    for i in range(len(matrix)):
        for j in range(i):
            sums[j, i] = sums[i, j]


def weighted_gram(matrix: Floats, weights: Floats) -> Floats:
    size = len(matrix)
    sums = np.zeros((size + 3, size + 3))  # the margin takes what overhangs the last rows
    _fill(sums, matrix, weights)
    return sums[:size, :size]

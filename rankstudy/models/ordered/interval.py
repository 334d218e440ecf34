"""The probability that a logistic variable falls between two cuts, with its derivatives.

A level between the cuts l = τ_{k−1} − η and u = τ_k − η has the probability
Λ(u) − Λ(l) = Λ(u) Λ(−l) (1 − exp(l − u)). The product loses no digits in either tail.
"""

from math import exp, log
from typing import NamedTuple

import numpy as np

from rankstudy.data import Floats, Ints
from rankstudy.models.compiling import kernel, plain

LARGEST_EXPONENT = 300.0  # beyond it, ln(1 + exp x) is x to the last digit


class Interval(NamedTuple):
    """Each person's log-probability, and its derivatives."""

    value: Floats
    by_eta: Floats
    of_upper: Floats  # the second derivative of ln Λ(u)
    of_lower: Floats  # of ln Λ(−l)
    of_width: Floats  # of ln(1 − exp(l − u))
    # The rest have a row per threshold, and are 0 but for the two around the person's level.
    by_thresholds: Floats
    by_thresholds_and_eta: Floats
    width: Floats  # how each threshold moves u − l

    @classmethod
    def of(cls, thresholds: Floats, eta: Floats, level: Ints) -> "Interval":
        vectors, tables = np.empty((5, len(level))), np.zeros((3, len(thresholds), len(level)))
        inside = -np.expm1(thresholds[:-1] - thresholds[1:])
        _fill(vectors, tables, plain(thresholds, np.float64), inside, eta, plain(level))
        return cls(*vectors, *tables)


@kernel
def _fill(
    vectors: Floats, tables: Floats, thresholds: Floats, inside: Floats, eta: Floats, level: Ints
) -> None:
    top, shared = len(thresholds), thresholds.shape[1] == 1
    for n in range(len(level)):
        k, column = level[n], 0 if shared else n
        over = eta[n] - thresholds[k, column] if k < top else -np.inf
        under = thresholds[k - 1, column] - eta[n] if k > 0 else -np.inf
        excess = max(over - LARGEST_EXPONENT, 0.0) + max(under - LARGEST_EXPONENT, 0.0)
        odds_above = exp(min(over, LARGEST_EXPONENT)) if k < top else 0.0
        odds_below = exp(min(under, LARGEST_EXPONENT)) if k > 0 else 0.0
        not_above, not_below = 1 / (1 + odds_above), 1 / (1 + odds_below)
        above, below = odds_above * not_above, odds_below * not_below
        between = inside[k - 1, column] if 0 < k < top else 1.0
        push = 1 / between - 1

        vectors[0, n] = log(not_above * not_below * between) - excess
        vectors[1, n] = below - above
        vectors[2, n] = -above * not_above
        vectors[3, n] = -below * not_below
        vectors[4, n] = -push * (1 + push)
        if k < top:
            tables[0, k, n], tables[1, k, n] = above + push, above * not_above
            tables[2, k, n] = 1.0
        if k > 0:
            tables[0, k - 1, n], tables[1, k - 1, n] = -below - push, below * not_below
            tables[2, k - 1, n] = -1.0

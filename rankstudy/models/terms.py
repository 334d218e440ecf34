"""From the terms of a model to the covariates of a data set."""

from collections.abc import Iterable

import numpy as np

from rankstudy.data import INTERCEPT, Dataset, Floats
from rankstudy.errors import InputError
from rankstudy.models.compiling import kernel, plain
from rankstudy.settings.base import suggest
from rankstudy.settings.model import Term

WILD = 50  # times the mean size; a missing-value code, say, must not set the scale


def expand_factors(terms: Iterable[Term], data: Dataset) -> tuple[Term, ...]:
    """Terms that each name one covariate, or the intercept."""
    expanded: list[Term] = []
    for term in terms:
        if term.name in data.factors:
            expanded += [term.model_copy(update={"name": n}) for n in data.factors[term.name]]
        elif term.name == INTERCEPT or term.name in data.covariates:
            expanded.append(term)
        else:
            known = [INTERCEPT, *data.factors, *data.covariates]
            raise InputError(f"the data have no term '{term.name}'. {suggest(term.name, known)}")
    return tuple(expanded)


def typical_size(values: Floats) -> float:
    """The mean size of the entries that are neither zero nor wild: 1 for an indicator."""
    return _typical_size(plain(values, np.float64))


@kernel
def _typical_size(values: Floats) -> float:
    limit = np.inf
    while True:
        total, count, largest = 0.0, 0, 0.0
        for value in values:
            size = abs(value) if abs(value) <= limit else 0.0
            total, count, largest = total + size, count + (size > 0), max(largest, size)
        if count == 0:
            return 1.0
        limit = WILD * total / count
        if largest <= limit:
            return total / count

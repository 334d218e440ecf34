"""From the terms of a model to the covariates of a data set."""

from collections.abc import Iterable

import numpy as np

from rankstudy.data import INTERCEPT, Dataset, Floats
from rankstudy.errors import InputError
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
    sizes = np.abs(values)
    while count := np.count_nonzero(sizes > 0):
        mean = float(sizes.sum() / count)
        if not sizes.max() > WILD * mean:
            return mean
        sizes = sizes[sizes <= WILD * mean]
    return 1.0

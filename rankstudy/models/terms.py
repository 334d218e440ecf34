"""From the terms of a model to the covariates of a data set."""

from collections.abc import Iterable

import numpy as np

from rankstudy.data import INTERCEPT, Dataset, Floats
from rankstudy.errors import InputError
from rankstudy.settings.base import suggest
from rankstudy.settings.model import Term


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
    """The mean size of the entries that are not zero: 1 for an indicator, however rare."""
    count = np.count_nonzero(values != 0)
    return float(np.abs(values).sum() / count) if count else 1.0

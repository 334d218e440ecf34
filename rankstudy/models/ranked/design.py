"""Which coefficient multiplies which covariate, for which alternatives."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from rankstudy.data import INTERCEPT, Floats, Ints, Rankings
from rankstudy.errors import InputError
from rankstudy.models.terms import expand_factors, typical_size
from rankstudy.settings.base import suggest
from rankstudy.settings.model import Term

MAX_COEFFICIENTS = 1_000


@dataclass(frozen=True, eq=False)
class Design:
    covariates: tuple[str, ...]
    scales: Floats  # per covariate; kernels see it divided by this
    columns: Ints  # covariates × alternatives: the coefficient that applies, or -1
    names: tuple[str, ...]  # per coefficient
    covariate_of: tuple[int, ...]  # per coefficient

    @classmethod
    def build(cls, terms: tuple[Term, ...], data: Rankings) -> Self:
        terms = expand_factors(terms, data)
        columns = np.full((len(terms), len(data.alternatives)), -1)
        scales, names, covariate_of = np.ones(len(terms)), [], []
        for position, term in enumerate(terms):
            listed = _alternatives_of(term, data)
            scales[position], varies = _size_of(term.name, data)
            if varies:
                columns[position, listed] = len(names)
                names.append(term.name)
            else:
                if len(listed) == len(data.alternatives):
                    listed.remove(data.base)
                columns[position, listed] = range(len(names), len(names) + len(listed))
                names += [f"{term.name}[{data.alternatives[j]}]" for j in listed]
            covariate_of += [position] * (len(names) - len(covariate_of))
        _check(names)
        covariates = tuple(term.name for term in terms)
        return cls(covariates, scales, columns, tuple(names), tuple(covariate_of))

    @property
    def coefficient_scales(self) -> Floats:
        return self.scales[list(self.covariate_of)]

    def coefficients_of(self, name: str, data: Rankings) -> list[int]:
        """The coefficients that a term, a factor or a coefficient's own name stands for."""
        meant = data.factors.get(name, (name,))
        found = [
            k
            for k, position in enumerate(self.covariate_of)
            if self.names[k] == name or self.covariates[position] in meant
        ]
        if not found:
            hint = suggest(name, [*self.covariates, *self.names])
            raise InputError(f"'{name}' is random, but is not among the model's terms. {hint}")
        return found

    def scaled_values(self, data: Rankings) -> Floats:
        values = np.ones((len(self.covariates), len(data.rank)))
        for row, name, scale in zip(values, self.covariates, self.scales, strict=True):
            if name != INTERCEPT:
                np.multiply(data.covariates[name], 1 / scale, out=row)
        return values

    def column_values(self, coefficient: int, values: Floats, data: Rankings) -> Floats:
        """Per row, what one coefficient multiplies, from `scaled_values`."""
        position = self.covariate_of[coefficient]
        return values[position] * (self.columns[position] == coefficient)[data.alternative]


def _alternatives_of(term: Term, data: Rankings) -> list[int]:
    for name in term.alternatives or ():
        if name not in data.alternatives:
            raise InputError(
                f"the term '{term.name}' is limited to '{name}', which is not an alternative. "
                + suggest(name, data.alternatives)
            )
    listed = term.alternatives or data.alternatives
    return [j for j, name in enumerate(data.alternatives) if name in listed]


def _size_of(covariate: str, data: Rankings) -> tuple[float, bool]:
    """How much a covariate typically moves a utility, and whether it varies within tasks."""
    if covariate == INTERCEPT:
        return 1.0, False
    values = data.covariates[covariate]
    steps = values[1:] - values[:-1]
    steps[data.task_start[1:-1] - 1] = 0
    varies = bool(steps.any())
    return typical_size(steps if varies else values[data.task_start[:-1]]), varies


def _check(names: list[str]) -> None:
    if not names:
        raise InputError("the model has no terms. List some, such as `terms: [intercept]`")
    if len(names) > MAX_COEFFICIENTS:
        raise InputError(
            f"the model has {len(names):,} coefficients, and the limit is {MAX_COEFFICIENTS:,}. "
            "Use fewer terms, or limit them to some alternatives"
        )
    if len(set(names)) < len(names):
        twice = next(name for name in names if names.count(name) > 1)
        raise InputError(f"the coefficient '{twice}' comes from two terms. List each term once")

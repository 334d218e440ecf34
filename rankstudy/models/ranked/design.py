"""Which coefficient multiplies which covariate, for which alternatives."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from rankstudy.data import INTERCEPT, Flags, Floats, Ints, Rankings
from rankstudy.errors import InputError
from rankstudy.models.compiling import kernel, plain
from rankstudy.models.terms import expand_factors, typical_size
from rankstudy.settings.base import suggest
from rankstudy.settings.model import Term
from rankstudy.settings.ranked_design import MAX_COEFFICIENTS


@dataclass(frozen=True, eq=False)
class Design:
    covariates: tuple[str, ...]
    scales: Floats  # per covariate; kernels see it divided by this
    limits: tuple[Flags | None, ...]  # per covariate, the alternatives that share its coefficient
    names: tuple[str, ...]  # per coefficient
    covariate_of: Ints
    alternative_of: Ints  # -1 for a coefficient that the alternatives share

    @classmethod
    def build(cls, data: Rankings, terms: tuple[Term, ...]) -> Self:
        terms = expand_factors(terms, data)
        scales, limits, coefficients = [], [], []
        for position, term in enumerate(terms):
            limit, (scale, varies) = _limit_of(term, data), _size_of(term.name, data)
            scales.append(scale)
            limits.append(limit if varies else None)
            if varies:
                coefficients.append((term.name, position, -1))
            else:
                coefficients += [
                    (f"{term.name}[{name}]", position, j)
                    for j, name in enumerate(data.alternatives)
                    if (j != data.base if limit is None else limit[j])
                ]
        _check([name for name, _, _ in coefficients])
        names, covariate_of, alternative_of = zip(*coefficients, strict=True)
        return cls(
            tuple(term.name for term in terms),
            np.array(scales),
            tuple(limits),
            names,
            np.array(covariate_of),
            np.array(alternative_of),
        )

    @property
    def coefficient_scales(self) -> Floats:
        return self.scales[self.covariate_of]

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

    def check_suits(self, data: Rankings) -> None:
        """A term with a coefficient per alternative has one value per task, in new data too."""
        for position in set(self.covariate_of[self.alternative_of >= 0].tolist()):
            if _size_of(name := self.covariates[position], data)[1]:
                raise InputError(
                    f"'{name}' varies across the alternatives of a task here, but not in the data "
                    "that the model was fitted to. Give it one value per task"
                )

    def scaled_values(self, data: Rankings, rows: Ints) -> Floats:
        """Covariates × the shape of `rows`."""
        values = np.empty((len(self.covariates), *rows.shape))
        for position, out in enumerate(values):
            self._fill(position, data, rows, out)
        return values

    def column(self, coefficient: int, data: Rankings) -> Floats:
        """Per row of the data, the scaled value that one coefficient multiplies."""
        values, own = np.empty(len(data.rank)), self.alternative_of[coefficient]
        self._fill(self.covariate_of[coefficient], data, np.arange(len(values)), values)
        return values if own < 0 else values * (data.alternative == own)

    def utilities(self, coefficients: Floats, data: Rankings) -> Floats:
        """Per row of the data, for coefficients of the scaled covariates."""
        table = np.zeros((len(self.covariates), len(data.alternatives)))
        for k, own in enumerate(self.alternative_of):
            table[self.covariate_of[k], own if own >= 0 else slice(None)] = coefficients[k]
        rows = np.arange(len(data.rank))
        total, values = np.zeros(len(rows)), np.empty(len(rows))
        for position, by_alternative in enumerate(table):
            self._fill(position, data, rows, values)
            total += values * by_alternative[data.alternative]
        return total

    def _fill(self, position: int, data: Rankings, rows: Ints, out: Floats) -> None:
        if (name := self.covariates[position]) == INTERCEPT:
            out.fill(1)
        else:
            np.multiply(data.covariates[name].take(rows), 1 / self.scales[position], out=out)
        if (limit := self.limits[position]) is not None:
            out[~limit[data.alternative[rows]]] = 0


def _limit_of(term: Term, data: Rankings) -> Flags | None:
    if term.alternatives is None:
        return None
    for name in term.alternatives:
        if name not in data.alternatives:
            raise InputError(
                f"the term '{term.name}' is limited to '{name}', which is not an alternative. "
                + suggest(name, data.alternatives)
            )
    limit = np.array([name in term.alternatives for name in data.alternatives])
    return None if limit.all() else limit


def _size_of(covariate: str, data: Rankings) -> tuple[float, bool]:
    """How much a covariate typically moves a utility, and whether it varies within tasks."""
    if covariate == INTERCEPT:
        return 1.0, False
    values, first_rows = plain(data.covariates[covariate], np.float64), data.task_start[:-1]
    steps = _steps_within_tasks(values, plain(data.task_start))
    return typical_size(steps if len(steps) else values.take(first_rows)), len(steps) > 0


@kernel
def _steps_within_tasks(values: Floats, task_start: Ints) -> Floats:
    """The differences between neighbouring rows that are not zero."""
    steps, count = np.empty(len(values)), 0
    for t in range(len(task_start) - 1):
        for row in range(task_start[t] + 1, task_start[t + 1]):
            if values[row] != values[row - 1]:
                steps[count] = values[row] - values[row - 1]
                count += 1
    return steps[:count]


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

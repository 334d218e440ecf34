"""Which covariates play which part in a model."""

from collections.abc import Iterable
from typing import NamedTuple

from rankstudy.data import INTERCEPT, Outcomes
from rankstudy.models.terms import expand_factors
from rankstudy.settings.model import Term
from rankstudy.settings.ordered_models import GENERALIZED, OrderedModel


class Roles(NamedTuple):
    common: tuple[str, ...]  # one slope each
    specific: tuple[Term, ...]  # a slope for each threshold or level
    gaps: tuple[str, ...]  # move the gaps between thresholds

    @classmethod
    def of(cls, model: OrderedModel, data: Outcomes, terms: Iterable[Term]) -> "Roles":
        specific = covariate_terms(model.specific, data)
        taken = {term.name for term in specific}
        common = tuple(t.name for t in covariate_terms(terms, data) if t.name not in taken)
        if model.gaps is None:
            return cls(common, specific, common if model.model == GENERALIZED and not taken else ())
        gaps = covariate_terms([Term(name=name) for name in model.gaps], data)
        return cls(common, specific, tuple(term.name for term in gaps))


def covariate_terms(terms: Iterable[Term], data: Outcomes) -> tuple[Term, ...]:
    """A model's constants follow from its settings, whether or not `terms` has the intercept."""
    return tuple(term for term in expand_factors(terms, data) if term.name != INTERCEPT)

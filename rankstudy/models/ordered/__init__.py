"""Likelihoods of ordered outcomes."""

from rankstudy.data import Outcomes
from rankstudy.errors import InputError
from rankstudy.models.ordered.chain import OrderedLikelihood
from rankstudy.models.ordered.cumulative import OrderedLogit, VaryingGaps
from rankstudy.models.ordered.multinomial import MultinomialLogit
from rankstudy.models.ordered.roles import Roles, covariate_terms
from rankstudy.models.ordered.unimodal import UnimodalLogit
from rankstudy.settings.base import SettingError
from rankstudy.settings.model import BuiltInModel, Term
from rankstudy.settings.ordered_models import UNIMODAL, OrderedModel, check_terms

__all__ = ["OrderedLikelihood", "likelihood_for"]


def likelihood_for(
    model: BuiltInModel, data: Outcomes, terms: tuple[Term, ...]
) -> OrderedLikelihood:
    try:
        check_terms(model, terms, data.levels)
    except SettingError as error:
        raise InputError(str(error)) from None
    if not isinstance(model, OrderedModel):
        return MultinomialLogit(data, covariate_terms(terms, data))
    roles = Roles.of(model, data, terms)
    if model.model == UNIMODAL:
        return UnimodalLogit(model, data, roles)
    return (VaryingGaps if roles.gaps else OrderedLogit)(model, data, roles)

"""Models of rankings."""

from rankstudy.data import Rankings
from rankstudy.errors import InputError
from rankstudy.models.likelihood import Likelihood
from rankstudy.models.ranked.likelihood import RankedLikelihood
from rankstudy.models.ranked.parameters import Parameters
from rankstudy.models.ranked.redrawn import RedrawnLikelihood
from rankstudy.models.ranked.scaled import ScaledLikelihood
from rankstudy.settings.model import Term
from rankstudy.settings.ranked_models import RankedModel


def likelihood_for(model: RankedModel, data: Rankings, terms: tuple[Term, ...]) -> Likelihood:
    if data.depth == 0:
        raise InputError("no answer ranks one alternative above another, so nothing can be fitted")
    parameters = Parameters.build(model, data, terms)
    if taken := set(parameters.share_names) & set(parameters.design.names):
        raise InputError(f"'{min(taken)}' names both a term and a class' share. Rename the term")
    if model.model == "hausman_ruud":
        return ScaledLikelihood(model, parameters.design, parameters.depth, data)
    if model.redraw == "stage":
        return RedrawnLikelihood(model, parameters, data)
    return RankedLikelihood(model, parameters, data)

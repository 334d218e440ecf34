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
    likelihood: Likelihood
    if model.model == "hausman_ruud":
        likelihood = ScaledLikelihood(model, parameters.design, parameters.depth, data)
    else:
        family = RedrawnLikelihood if model.redraw == "stage" else RankedLikelihood
        likelihood = family(model, parameters, data)
    count = len(parameters.design.names)
    if taken := set(likelihood.names[:count]) & set(likelihood.names[count:]):
        raise InputError(
            f"'{min(taken)}' names both a term's coefficient and a parameter of {model.model}. "
            "Rename the term"
        )
    return likelihood

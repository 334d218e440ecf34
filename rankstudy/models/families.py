"""Which likelihood serves which settings. A family is imported only if it is used."""

from typing import Any

from rankstudy.data import Dataset, Rankings
from rankstudy.errors import InputError
from rankstudy.models.likelihood import Likelihood
from rankstudy.settings.model import Term
from rankstudy.settings.ranked_models import RankedModel


def likelihood_for(model: Any, data: Dataset, terms: tuple[Term, ...]) -> Likelihood:
    if not isinstance(data, Rankings):
        from rankstudy.models import ordered

        return ordered.likelihood_for(model, data, terms)
    if not isinstance(model, RankedModel):
        raise InputError(f"{model.model} needs an ordered outcome, but these data are rankings")
    from rankstudy.models import ranked

    return ranked.likelihood_for(model, data, terms)

"""The true values of a model's parameters under a ranked DGP, whose terms may differ."""

from collections.abc import Mapping, Sequence
from itertools import permutations
from math import fsum, nan

from rankstudy.settings.model import Term
from rankstudy.settings.parameter_names import corr_name, scale_name, sd_name, share_name
from rankstudy.settings.population import Population, Taste
from rankstudy.settings.ranked_design import SurveyDesign
from rankstudy.settings.ranked_models import RankedModel

_ABSENT = Taste(0.0)


def true_values(
    design: SurveyDesign, population: Population, terms: Sequence[Term], model: RankedModel
) -> dict[str, float]:
    tastes: dict[str, Taste] = {}
    random = []  # in the model or in truth
    for term in model.terms or terms:
        for name, taste in _tastes(design, population.tastes, term).items():
            tastes[name] = taste
            if taste.sd or name in model.random or term.name in model.random:
                random.append(name)
    means = {name: taste.mean for name, taste in tastes.items()}
    values = means | _shares(design, population, min(design.depth, model.cut or design.depth))
    values |= {sd_name(name): taste.sd for name, taste in tastes.items()}
    values |= {scale_name(stage): population.scale(stage) for stage in range(1, design.depth + 1)}
    for a, b in permutations(random, 2):
        correlation = population.correlations.get((min(a, b), max(a, b)), 0.0)
        values[corr_name(a, b)] = correlation if tastes[a].sd > 0 and tastes[b].sd > 0 else nan
    return values | means  # a covariate may be named like a share


def _tastes(design: SurveyDesign, truth: Mapping[str, Taste], term: Term) -> dict[str, Taste]:
    """A term with a coefficient per alternative measures differences from one that has none."""
    names = design.coefficients(term)
    reference = _ABSENT
    if not design.varies[term.name]:
        every = [f"{term.name}[{alternative}]" for alternative in design.alternatives]
        reference = truth.get([name for name in every if name not in names][-1], _ABSENT)
    own = {name: truth.get(name, _ABSENT) for name in names}
    return {
        name: Taste(taste.mean - reference.mean, nan if reference.sd else taste.sd)
        for name, taste in own.items()
    }


def _shares(design: SurveyDesign, population: Population, depth: int) -> dict[str, float]:
    """Classes from `depth` up look alike, so the deepest share is their sum."""
    shares = population.ability or (*[0.0] * (len(design.alternatives) - 1), 1.0)
    # Rounded, so that 0.1 + 0.2 is reported as 0.3.
    from_here = [round(fsum(shares[k:]), 15) for k in range(len(shares))]
    values = {share_name(k): share for k, share in enumerate(shares)}
    values |= {share_name(k, and_above=True): share for k, share in enumerate(from_here)}
    return values | {share_name(depth): from_here[depth]}

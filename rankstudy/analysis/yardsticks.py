"""Heterogeneity large enough to matter, against which a test's power is measured.

The yardsticks are fixed in advance. Power at the estimated heterogeneity would only restate the
p-value, and would be low in any sample, however large, in which people do not differ.
"""

from dataclasses import replace

from rankstudy.analysis.bootstrap import Experiment
from rankstudy.analysis.verdict import Kind
from rankstudy.models.ranked.parameters import Parameters
from rankstudy.settings.parameter_names import sd_name
from rankstudy.settings.population import Taste

WEAK_RANKERS = 0.3
LEAST_SPREAD_OF_UTILITY = 0.5


def departure(kind: Kind, null: Experiment) -> tuple[Experiment, str]:
    """The experiment with this kind of heterogeneity added, and a clause that describes it."""
    changed, words = _weak_rankers(null) if kind == "ability" else _varying_tastes(null)
    return replace(changed, name=f"power for {kind}"), words


def _weak_rankers(null: Experiment) -> tuple[Experiment, str]:
    depth, deepest = null.data.depth, null.data.largest_task - 1
    shares = (*[WEAK_RANKERS / depth] * depth, *[0.0] * (deepest - depth), 1 - WEAK_RANKERS)
    words = f"{WEAK_RANKERS:.0%} of people ranked partly or wholly at random"
    return replace(null, population=replace(null.population, ability=shares)), words


def _varying_tastes(null: Experiment) -> tuple[Experiment, str]:
    """Each random coefficient's sd is the size of its mean, unless that would hardly show."""
    parameters = Parameters.build(null.larger, null.data, null.terms)
    design, tastes, spreads = parameters.design, dict(null.population.tastes), []
    for index in parameters.tastes.coefficients:
        name = design.names[index]
        mean = tastes[name].mean
        sd = max(abs(mean), LEAST_SPREAD_OF_UTILITY / design.coefficient_scales[index])
        tastes[name] = Taste(mean, sd)
        spreads.append(f"{sd_name(name)} were {sd:.3g}")
    population = replace(null.population, tastes=tastes)
    return replace(null, population=population), " and ".join(spreads)

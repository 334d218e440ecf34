"""The ranked likelihood and its exact derivatives.

    P(a person's answers) = Σ over nodes r of weight(r) × Σ over classes k of p(k) × Π over tasks
                            of (the first k logit stages at the tastes of r) × (the rest by chance)

θ holds the linear coefficients, then the parameters of the tastes, then the shares if there are
several.
"""

from rankstudy.data import Floats
from rankstudy.models.compiling import kernel
from rankstudy.models.lanes import as_lanes
from rankstudy.models.ranked.block import Answers, gather, new_block
from rankstudy.models.ranked.chain import Totals, add_curvature, add_score
from rankstudy.models.ranked.components import (
    Mixture,
    Nodes,
    average_tastes,
    draw_tastes,
    new_drawn,
    normalise,
    set_chance,
    set_components,
)
from rankstudy.models.ranked.moments import add_variance, new_moments, set_score, sum_moments
from rankstudy.models.ranked.stages import new_stages
from rankstudy.models.ranked.ties import new_race


@kernel
def ranked_kernel(
    answers: Answers,
    mixture: Mixture,
    nodes: Nodes,
    beta: Floats,
    spreads: Floats,
    shares: Floats,
    totals: Totals,
    mean_tastes: Floats,
) -> None:
    """Fill `totals`, with the derivatives that it has room for, and likewise `mean_tastes`."""
    block = new_block(answers, len(spreads))
    stages = new_stages(answers, mixture.reach, nodes.most, len(spreads))
    race = new_race(answers.most_alternatives)
    drawn, moments = new_drawn(mixture, nodes.most), new_moments(answers, mixture)
    weights, hessian = as_lanes(answers.weights), as_lanes(totals.hessian)
    for index in range(len(answers.members)):
        tasks, count = gather(block, index, beta), nodes.sizes[index]
        draw_tastes(mixture, nodes, index, spreads, drawn)
        set_chance(block, tasks, mixture, drawn.chance)
        set_components(block, tasks, mixture, nodes, index, stages, race, drawn)
        normalise(stages, count, shares, as_lanes(totals.loglik), index)
        if len(mean_tastes):
            average_tastes(stages, drawn, count, shares, as_lanes(mean_tastes), index)
        if len(totals.gradient):
            sum_moments(
                block, tasks, mixture, count, shares, stages, race, drawn, moments, len(hessian) > 0
            )
            set_score(block, tasks, count, shares, stages, moments)
            add_score(moments.score, weights[index], index, totals)
        if len(hessian):
            add_curvature(block, tasks, weights[index], hessian)
            if count * len(shares) > 1:
                add_variance(block, tasks, moments, weights[index], hessian)

"""The logit stages of one task, at one value of the tastes.

A ranking is a chain of choices: row j is picked from itself and the rows after it with
probability pick[j]. Its probability at an earlier stage s is pick[j] × (1 - pick[s]) × … ×
(1 - pick[j - 1]). Every factor lies between 0 and 1, so nothing overflows however far apart the
utilities are.
"""

from typing import NamedTuple

from numba.extending import register_jitable

from rankstudy.data import Ints
from rankstudy.models.compiling import step
from rankstudy.models.lanes import (
    LaneArray,
    Lanes,
    if_positive,
    maximum,
    minimum,
    new_lanes,
    split,
    split_exp,
    two_to,
)
from rankstudy.models.ranked.block import Answers, Block


class Stages(NamedTuple):
    reach: Ints  # per class, how many stages follow the utilities; ascending
    pick: LaneArray  # nodes × rows
    likelihood: LaneArray  # nodes × classes; first a mantissa, then relative to the person's
    exponent: LaneArray  # of that mantissa: a product of many stages is too small for a float
    posterior: LaneArray  # classes, at the current node
    utility: LaneArray  # rows, at the current node
    pick_mantissa: LaneArray  # rows; these two hold `pick` exactly, however small it is
    pick_exponent: LaneArray
    slopes: LaneArray  # classes × rows: derivatives of each class' log probability
    curvature: LaneArray  # the posterior mean of its second derivatives, for the current task


@register_jitable
def new_stages(answers: Answers, reach: Ints, nodes: int, nonlinear: int) -> Stages:
    rows, size = answers.most_rows, answers.most_alternatives
    return Stages(
        reach,
        new_lanes(nodes, rows - 1),
        new_lanes(nodes, len(reach)),
        new_lanes(nodes, len(reach)),
        new_lanes(len(reach)),
        new_lanes(rows),
        new_lanes(rows),
        new_lanes(rows),
        new_lanes(len(reach), rows + nonlinear),
        new_lanes(size, size),
    )


@step
def is_untied(block: Block, row: int) -> bool:
    return block.tie_end[row] - block.tie_start[row] == 1


@step
def multiply(stages: Stages, node: int, c: int, mantissa: Lanes, exponent: Lanes) -> None:
    """Multiply a component's probability by mantissa × 2^exponent."""
    stages.likelihood[node, c], carried = split(stages.likelihood[node, c] * mantissa)
    stages.exponent[node, c] += exponent + carried


@step
def add_stage_probabilities(block: Block, stages: Stages, node: int, first: int, last: int) -> None:
    """Fill in `pick`, and multiply each class' probability by the untied stages."""
    top, total = 0.0, 1.0  # the rows after this one have a summed worth of total × exp(top)
    for back in range(last - first):
        row = last - 1 - back
        lead = stages.utility[row] - top
        top = maximum(top, stages.utility[row])
        excess, whole = split_exp(minimum(lead, -lead))
        stages.pick_exponent[row] = if_positive(lead, 0.0, whole)
        stages.pick_mantissa[row] = if_positive(lead, 1.0, 1.0 + excess)
        ratio = two_to(whole) + two_to(whole) * excess
        own = if_positive(lead, 1.0, ratio)
        total = own + if_positive(lead, ratio, 1.0) * total
        inverse = 1.0 / total
        stages.pick[node, row] = own * inverse
        stages.pick_mantissa[row] *= inverse
    mantissa, exponent, row = 1.0, 0.0, first
    for c in range(len(stages.reach)):
        while row < min(first + stages.reach[c], last):
            if is_untied(block, row):
                mantissa *= stages.pick_mantissa[row]
                exponent += stages.pick_exponent[row]
            row += 1
        multiply(stages, node, c, mantissa, exponent)


@step
def set_stage_slopes(block: Block, stages: Stages, node: int, first: int, last: int) -> None:
    """Set `slopes` to those of the untied stages."""
    pick, reach = stages.pick, stages.reach
    for c in range(len(reach)):
        exposure = 0.0  # times pick[row], the row's summed probability over the stages so far
        for row in range(first, last):
            chosen = 1.0 if is_untied(block, row) and row - first < reach[c] else 0.0
            exposure += chosen
            stages.slopes[c, row] = chosen - exposure * pick[node, row]
            exposure *= 1.0 - pick[node, row]


@step
def set_stage_curvature(block: Block, stages: Stages, node: int, first: int, last: int) -> None:
    """Set `curvature` likewise."""
    pick, reach = stages.pick, stages.reach
    exposure, squares = 0.0, 0.0
    for row in range(first, last):
        if is_untied(block, row):
            for c in range(len(reach)):
                if row - first < reach[c]:
                    exposure += stages.posterior[c]
                    squares += stages.posterior[c]
        own, passed = pick[node, row], 1.0 - pick[node, row]
        stages.curvature[row - first, 0] = own * (squares * own - exposure)
        shared = squares * own * passed
        for later in range(row + 1, last):
            stages.curvature[row - first, later - row] = shared * pick[node, later]
            shared *= 1.0 - pick[node, later]
        exposure *= passed
        squares *= passed * passed

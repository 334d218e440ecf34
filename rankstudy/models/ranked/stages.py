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
from rankstudy.models.lanes import LaneArray, exp, if_positive, log, maximum, minimum
from rankstudy.models.ranked.block import Answers, Block, new_lanes, new_row


class Stages(NamedTuple):
    reach: Ints  # per class, how many stages follow the utilities; ascending
    pick: LaneArray  # nodes × rows
    likelihood: LaneArray  # nodes × classes; first its logarithm, then relative to the person's
    posterior: LaneArray  # classes, at the current node
    utility: LaneArray  # rows, at the current node
    shortfall: LaneArray  # rows; with `crowding`, log pick = shortfall - log crowding
    crowding: LaneArray
    slopes: LaneArray  # classes × rows: derivatives of each class' log probability
    curvature: LaneArray  # the posterior mean of its second derivatives, for the current task


@register_jitable
def new_stages(answers: Answers, reach: Ints, nodes: int, nonlinear: int) -> Stages:
    rows, size = answers.most_rows, answers.most_alternatives
    return Stages(
        reach,
        new_lanes(nodes, rows - 1),
        new_lanes(nodes, len(reach)),
        new_row(len(reach)),
        new_row(rows),
        new_row(rows),
        new_row(rows),
        new_lanes(len(reach), rows + nonlinear),
        new_lanes(size, size),
    )


@step
def is_untied(block: Block, row: int) -> bool:
    return block.tie_end[row] - block.tie_start[row] == 1


@step
def add_stage_probabilities(block: Block, stages: Stages, node: int, first: int, last: int) -> None:
    """Fill in `pick`, and add the untied stages to each class' log probability."""
    top, total = 0.0, 1.0  # the rows after this one have a summed worth of total × exp(top)
    for back in range(last - first):
        row = last - 1 - back
        lead = stages.utility[row] - top
        ratio = exp(minimum(lead, -lead))
        own, rest = if_positive(lead, 1.0, ratio), if_positive(lead, ratio, 1.0) * total
        top, total = maximum(top, stages.utility[row]), own + rest
        stages.pick[node, row] = own / total
        stages.shortfall[row], stages.crowding[row] = minimum(0.0, lead), total
    shortfall, crowding, row = 0.0, 1.0, first
    for c in range(len(stages.reach)):
        while row < min(first + stages.reach[c], last):
            if is_untied(block, row):
                shortfall += stages.shortfall[row]
                crowding *= stages.crowding[row]
            row += 1
        if row > first:
            stages.likelihood[node, c] += shortfall - log(crowding)


@step
def set_stage_derivatives(block: Block, stages: Stages, node: int, first: int, last: int) -> None:
    """Set `slopes` and `curvature` to those of the untied stages."""
    pick, reach = stages.pick, stages.reach
    for c in range(len(reach)):
        exposure = 0.0  # times pick[row], the row's summed probability over the stages so far
        for row in range(first, last):
            chosen = 1.0 if is_untied(block, row) and row - first < reach[c] else 0.0
            exposure += chosen
            stages.slopes[c, row] = chosen - exposure * pick[node, row]
            exposure *= 1.0 - pick[node, row]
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

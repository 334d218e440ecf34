"""The thesis' mixed ROL, which draws the tastes anew at every stage of a ranking.

That is the ordinary likelihood of rearranged data, with each stage as a person of its own.
"""

from dataclasses import replace

import numpy as np

from rankstudy.data import Floats, Ints, People, Rankings, gather_runs
from rankstudy.errors import InputError
from rankstudy.models.ranked.likelihood import RankedLikelihood
from rankstudy.models.ranked.parameters import EVERY_STAGE, Parameters
from rankstudy.settings.ranked_models import RankedModel


class RedrawnLikelihood(RankedLikelihood):
    def __init__(self, model: RankedModel, parameters: Parameters, data: Rankings) -> None:
        stages, self.person_of_stage = stages_as_people(data, parameters.cut)
        super().__init__(model, parameters, stages)
        self.people = data.people

    def log_probabilities(self, theta: Floats) -> Floats:
        return self._by_person(super().log_probabilities(theta))

    def scores(self, theta: Floats) -> Floats:
        return self._by_person(super().scores(theta))

    def outer_product(self, theta: Floats) -> Floats:
        """Over stages, which this model takes to be independent."""
        scores = super().scores(theta)
        return scores.T @ (scores * self.data.people.weights[:, None])

    def _by_person(self, per_stage: Floats) -> Floats:
        totals = np.zeros((len(self.people), *per_stage.shape[1:]))
        np.add.at(totals, self.person_of_stage, per_stage)
        return totals


def stages_as_people(data: Rankings, cut: int = EVERY_STAGE) -> tuple[Rankings, Ints]:
    task_end = data.task_start[1:][data.task_of_row]
    beats_some = data.rank < data.rank[task_end - 1]
    chosen = np.flatnonzero(beats_some & (data.rank <= cut))
    if (data.tie_sizes[chosen] > 1).any():
        raise InputError(
            "`redraw: stage` needs to know who won each stage, but some answers have ties above "
            "their last place. Remove `redraw`"
        )
    bounds = np.column_stack((chosen, task_end[chosen])).ravel()
    rows, task_start = gather_runs(bounds, np.arange(0, len(bounds), 2))
    rank = np.full(len(rows), 2)
    rank[task_start[:-1]] = 1
    person = data.person_of_row[chosen]
    stages = replace(
        data.take_rows(rows),
        people=People(data.people.ids[person], data.people.weights[person]),
        person_start=np.arange(len(chosen) + 1),
        task_start=task_start,
        rank=rank,
    )
    return stages, person

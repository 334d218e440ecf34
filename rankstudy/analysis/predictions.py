"""What fitted models predict: in total, and for each person."""

from dataclasses import replace

import numpy as np
import pandas as pd

from rankstudy.analysis.estimates import Fits, solutions, stacked
from rankstudy.data import Dataset, Floats, Outcomes, Rankings
from rankstudy.models.likelihood import Solution
from rankstudy.study.scores import level_probabilities


def observed_counts(data: Dataset) -> pd.DataFrame:
    """People by alternative and rank, or by level."""
    return _count_table(
        data, data.level_counts() if isinstance(data, Outcomes) else data.rank_counts()
    )


def expected_counts(fits: Fits, data: Dataset) -> pd.DataFrame:
    """Each model's counterpart of `observed_counts`."""
    return stacked(
        {label: _count_table(data, _expected(own, data)) for label, own in solutions(fits).items()}
    )


def by_person(fits: Fits, data: Dataset) -> pd.DataFrame:
    """The chance of each level, or each alternative's chance of first place and expected rank."""
    return stacked({label: _by_person(own, data) for label, own in solutions(fits).items()})


def posteriors(fits: Fits, data: Dataset) -> pd.DataFrame:
    """Each person's class probabilities and mean tastes, given their answers."""
    if not isinstance(data, Rankings):
        return stacked({})
    from rankstudy.models.ranked import prediction

    columns = {label: prediction.posteriors(own, data) for label, own in solutions(fits).items()}
    return stacked(
        {
            label: pd.DataFrame({"id": data.people.ids, **own})
            for label, own in columns.items()
            if own
        }
    )


def _expected(solution: Solution, data: Dataset) -> Floats:
    if isinstance(data, Outcomes):
        return data.people.weights @ level_probabilities(solution, data)
    from rankstudy.models.ranked import prediction

    return prediction.rank_distribution(solution, data)


def _count_table(data: Dataset, counts: Floats) -> pd.DataFrame:
    if isinstance(data, Outcomes):
        return pd.DataFrame({"level": data.levels, "count": counts, "share": counts / counts.sum()})
    alternatives, ranks = counts.shape
    return pd.DataFrame(
        {
            "alternative": np.repeat(data.alternatives, ranks),
            "rank": np.tile(np.arange(1, ranks + 1), alternatives),
            "count": counts.ravel(),
            "share": (counts / counts.sum(axis=0)).ravel(),
        }
    )


def _by_person(solution: Solution, data: Dataset) -> pd.DataFrame:
    if isinstance(data, Outcomes):
        chances = level_probabilities(solution, data).T
        columns = {f"P({level})": own for level, own in zip(data.levels, chances, strict=True)}
        return pd.DataFrame({"id": data.people.ids, **columns})
    from rankstudy.models.ranked import prediction

    columns = {
        "first_place": prediction.first_place(solution, data),
        "expected_rank": prediction.expected_ranks(solution, data),
    }
    return replace(data, covariates=columns).to_frame().drop(columns="rank")

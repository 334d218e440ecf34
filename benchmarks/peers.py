"""The peers, at their fastest settings. Arranging their input is not timed."""

import warnings
from typing import Any

import numpy as np

from benchmarks.harness import Timed, timed
from rankstudy.data import Outcomes, Rankings

# xlogit is quickest when a batch of draws fits in the processor's cache.
XLOGIT_BATCH = 100
XLOGIT_BATCH_CELLS = 50_000_000


def xlogit(data: Rankings, stages: int, random: list[str] | None = None, draws: int = 0) -> Timed:
    """Each stage of a complete ranking is one choice among the alternatives left. No errors."""
    from xlogit import MixedLogit, MultinomialLogit

    size, tasks = data.largest_task, len(data.task_sizes)
    rows = np.lexsort((data.alternative, data.task_of_row))
    names, columns = _columns(data)
    by_stage = np.repeat(rows.reshape(tasks, 1, size), stages, axis=1)
    rank, stage = data.rank[by_stage], np.arange(1, stages + 1)[:, None]
    arguments: dict[str, Any] = {
        "X": columns[by_stage.ravel()],
        "y": (rank == stage).ravel().astype(int),
        "varnames": names,
        "alts": data.alternative[by_stage].ravel(),
        "ids": np.repeat(np.arange(tasks * stages), size),
        "avail": (rank >= stage).ravel().astype(int) if stages > 1 else None,
        "verbose": 0,
        "num_hess": False,
        "skip_std_errs": True,
    }
    model = MixedLogit() if random else MultinomialLogit()
    if random:
        arguments |= {
            "randvars": dict.fromkeys(random, "n"),
            "panels": data.person_of_row[by_stage].ravel(),
            "n_draws": draws,
            "batch_size": min(XLOGIT_BATCH, max(XLOGIT_BATCH_CELLS // by_stage.size, 1)),
        }

    def fit() -> float:
        model.fit(**arguments)
        return model.loglikelihood

    return _quietly(fit)


def statsmodels(data: Outcomes, model: str) -> Timed:
    from statsmodels.discrete.discrete_model import MNLogit
    from statsmodels.miscmodels.ordinal_model import OrderedModel

    x = np.column_stack(list(data.covariates.values()))
    if model == "mnl":
        x = np.column_stack((np.ones(len(x)), x))
        return _quietly(lambda: MNLogit(data.level, x).fit(disp=False).llf)
    options = {"method": "lbfgs", "maxiter": 1000, "disp": False}
    return _quietly(lambda: OrderedModel(data.level, x, distr="logit").fit(**options).llf)


def _columns(data: Rankings) -> tuple[list[str], np.ndarray]:
    columns = {}
    for name, values in {"intercept": np.ones(len(data.rank)), **data.covariates}.items():
        if np.ptp(values[: data.largest_task]):
            columns[name] = values
        else:
            for j in range(data.largest_task - 1):
                columns[f"{name}{j}"] = values * (data.alternative == j)
    return list(columns), np.column_stack(list(columns.values()))


def _quietly(fit: Any) -> Timed:
    with warnings.catch_warnings(action="ignore"):
        return timed(fit)

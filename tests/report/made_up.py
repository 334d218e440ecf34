"""Study results built by hand, so that the report is tested without fitting anything."""

from itertools import product

import numpy as np
import pandas as pd

from rankstudy.study.results import CellResults, ModelResults, StudyResults


def fits(estimate, true, se=None, names=None, replications=None, **statistics):
    """One model in one cell. A row of nan is a failed fit."""
    estimate = np.array(estimate, dtype=float).reshape(-1, len(true))
    se = np.ones_like(estimate) if se is None else np.array(se, dtype=float)
    failed = np.isnan(estimate).all(axis=1)
    return ModelResults(
        replications=np.array(replications or range(1, len(estimate) + 1), dtype=int),
        status=np.where(failed, "not_converged", "converged"),
        failure_messages={"ran out of steps": int(failed.sum())} if failed.any() else {},
        parameters=tuple(names or (f"b{index}" for index in range(len(true)))),
        true=np.array(true, dtype=float),
        estimate=estimate,
        se=se.reshape(estimate.shape),
        statistics={name: np.array(values, dtype=float) for name, values in statistics.items()},
    )


def errors_only(count):
    nothing = np.empty((count, 0))
    status, messages = np.full(count, "error"), {"ValueError: no": count}
    return ModelResults(
        np.arange(count) + 1, status, messages, (), np.empty(0), nothing, nothing, {}
    )


def study(models_of, grid=None, keep=lambda **_: True, missing=(), coefficients=None, **config):
    """`models_of` is the models of the only cell, or a function of a cell's grid values."""
    grid = {name: tuple(values) for name, values in (grid or {}).items()}
    counts = pd.DataFrame([[60.0, 40.0], [40.0, 60.0]], ["bus", "car"], ["1", "2"])
    cells = []
    for combination in product(*grid.values()):
        if keep(**(values := dict(zip(grid, combination, strict=True)))):
            models = models_of(**values) if callable(models_of) else models_of
            names = coefficients or next(iter(models.values())).parameters
            cells.append(CellResults(values, models, tuple(names), counts, counts / 100))
    return StudyResults(
        name="made-up",
        config={"dgp": {"individuals": 100}, "models": {}} | config,
        versions={"rankstudy": "0"},
        grid=grid,
        models=tuple(cells[0].models),
        replications=max(len(model.status) for model in cells[0].models.values()),
        cells_left_out=0,
        missing=tuple(missing),
        cells=lambda: iter(cells),
    )


def noisy(bias, spread=0.1, replications=40, true=(1.0, -0.5), seed=0, **more):
    noise = np.random.default_rng(seed).normal(size=(replications, len(true)))
    return fits(np.add(true, bias) + spread * noise, true, np.full(noise.shape, spread), **more)

"""What users' estimators and DGPs are given, and what may come back."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from rankstudy.data import Dataset, Floats, Outcomes, Rankings
from rankstudy.errors import InputError
from rankstudy.estimation.result import Fit, Status
from rankstudy.settings.dgp import LAYOUT_COLUMNS
from rankstudy.settings.user_code import UserDGP, UserModel
from rankstudy.study import seeds
from rankstudy.study.user_calls import CallFailed, call, release
from rankstudy.study.user_source import Function, read_function

MAX_ESTIMATES = 2000
WANTED = "Return {name: estimate}, or a pair of it and {name: standard error}"


def fit_with(
    function: Function, model: UserModel, data: Dataset, stream: np.random.SeedSequence
) -> Fit:
    try:
        names, estimates, se = call(function, model, stream, partial(_estimate, data))
    except CallFailed as failure:
        return Fit(Status.ERROR, message=str(failure))
    status, message = Status.CONVERGED, ""
    if not (finite := np.isfinite(estimates)).all():
        status = Status.NOT_CONVERGED
        message = f"{function} gave no finite estimate of {names[finite.argmin()]}"
        estimates = se = np.full(len(names), np.nan)
    covariance = np.full((len(names), len(names)), np.nan)  # the covariances are unknown
    np.fill_diagonal(covariance, np.where(np.isfinite(se), se**2, np.nan))
    size, count = data.people.sample_size, len(names)
    return Fit(
        status, names, estimates, covariance, message, sample_size=size, free_parameters=count
    )


def fit_once(model: UserModel, data: Dataset, folder: Path, seed: int) -> Fit:
    """Outside a study. Raises CodeError if the user's code does not load."""
    function = read_function(model.model, folder)
    try:
        return fit_with(function, model, data, seeds.stream(seed, "", 1, seeds.Use.ESTIMATOR))
    finally:
        release()


def _estimate(data: Dataset, fit: Callable[..., Any]) -> tuple[tuple[str, ...], Floats, Floats]:
    result = fit(_frame_of(data))
    parts = result if isinstance(result, tuple) and len(result) == 2 else (result, None)
    estimates = _named_numbers(parts[0])
    errors = {} if parts[1] is None else _named_numbers(parts[1])
    if not 1 <= len(estimates) <= MAX_ESTIMATES:
        raise CallFailed(f"returned {len(estimates)} estimates. Return 1 to {MAX_ESTIMATES}")
    for name, error in errors.items():
        if name not in estimates:
            raise CallFailed(f"returned a standard error, but no estimate, of '{name}'")
        if error < 0:
            raise CallFailed(f"returned a negative standard error of '{name}'")
    se = [errors.get(name, np.nan) for name in estimates]
    return tuple(estimates), np.array([*estimates.values()]), np.array(se)


def _named_numbers(values: Any) -> dict[str, float]:
    """From a dict or a pandas Series."""
    if not hasattr(values, "items"):
        raise CallFailed(f"returned a {type(values).__name__}. {WANTED}")
    numbers: dict[str, float] = {}
    for name, value in values.items():
        if str(name) in numbers:
            raise CallFailed(f"returned '{name}' twice. Give each estimate its own name")
        try:
            numbers[str(name)] = np.nan if value is None else float(value)
        except (TypeError, ValueError):
            raise CallFailed(f"returned a {type(value).__name__} as '{name}'. {WANTED}") from None
    return numbers


def _frame_of(data: Dataset) -> Any:
    frame, people = data.to_frame(), data.people
    person: Any = data.person_of_row if isinstance(data, Rankings) else slice(None)
    if people.sampled or (people.weights != 1).any():
        frame["sampling_weight" if people.sampled else "weight"] = people.weights[person]
    if people.clusters is not None:
        frame["cluster"] = people.clusters[person]
    if isinstance(data, Outcomes):
        frame.attrs["levels"] = data.levels
    else:
        frame.attrs.update(alternatives=data.alternatives, base=data.alternatives[data.base])
    return frame


def simulate_with(function: Function, dgp: UserDGP, stream: np.random.SeedSequence) -> Dataset:
    """Raises CallFailed."""
    return call(function, dgp, stream, partial(_simulate, dgp))


def _simulate(dgp: UserDGP, simulate: Callable[..., Any]) -> Dataset:
    import pandas as pd

    from rankstudy.readers.load import read_data
    from rankstudy.settings.source import DataSource

    frame = simulate(individuals=dgp.individuals)
    if not isinstance(frame, pd.DataFrame):
        raise CallFailed(f"returned a {type(frame).__name__}. Return a pandas DataFrame")
    source: dict[str, Any]
    if dgp.levels:
        source = {"outcome": "outcome", "levels": dgp.levels}
    else:
        source = {"layout": "long", "id": "id", "alternative": "alt", "rank": "rank"}
        source |= {"unranked": "last", "task": "task" if "task" in frame else None}
    terms = [name for name in frame if name not in LAYOUT_COLUMNS]
    try:
        return read_data(
            DataSource(**source), terms, dgp.base, override=frame, may_add_rows=False
        ).data
    except InputError as error:
        raise CallFailed(f"returned data that cannot be used: {error}") from None

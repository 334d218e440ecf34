"""Fits as tables. A failed fit has a status and a message, and no numbers."""

from collections.abc import Mapping, Sequence
from math import erfc, log, nan, sqrt
from typing import Any

import numpy as np
import pandas as pd

from rankstudy.data import Dataset, Outcomes, Rankings
from rankstudy.estimation.result import Fit, Status
from rankstudy.models.likelihood import Solution
from rankstudy.settings.ratios import Ratio
from rankstudy.study.ratios import Z95, RatioEstimate, ratios

Fits = Mapping[str, Fit]
BASELINE = "(constants only)"


def solutions(fits: Fits) -> dict[str, Solution]:
    """The fits that can predict: built in, and successful."""
    return {label: fit.solution for label, fit in fits.items() if fit.solution is not None}


def notes(fits: Fits) -> tuple[str, ...]:
    """What a reader of the estimates needs to know: each note once, after its models."""
    labels: dict[str, list[str]] = {}
    for label, (likelihood, theta, _) in solutions(fits).items():
        for note in likelihood.notes(theta):
            labels.setdefault(note, []).append(label)
    return tuple(f"{', '.join(own)}: {note}" for note, own in labels.items())


def stacked(frames: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """Each model's rows in turn, with its label in a first column."""
    if not frames:
        return pd.DataFrame(columns=["model"])
    table = pd.concat(frames, names=["model"])
    return table.reset_index(level=0, allow_duplicates=True).reset_index(drop=True)


def coefficient_table(fits: Mapping[Any, Fit]) -> pd.DataFrame:
    rows = [
        (label, *row)
        for label, fit in fits.items()
        for row in zip(fit.names, fit.estimates, fit.se, strict=True)
    ]
    table = pd.DataFrame(rows, columns=["model", "parameter", "estimate", "se"])
    estimate, se = table["estimate"].astype(float), table["se"].astype(float)
    # The normal approximation fails for a test of a value on the bound.
    bounded = [name in bounded_names(fits[label]) for label, name, *_ in rows]
    z = (estimate / se).mask(np.array(bounded, bool))
    return table.assign(
        z=z,
        p_value=[erfc(abs(value) / sqrt(2)) for value in z],
        lower=estimate - Z95 * se,
        upper=estimate + Z95 * se,
    )


def bounded_names(fit: Fit) -> set[str]:
    """The spreads, shares and scales of a ranked model, whose θ is in the order of its names."""
    if fit.solution is None or fit.depth is None:
        return set()
    pairs = zip(fit.names, fit.solution.likelihood.lower, strict=True)
    return {name for name, lower in pairs if lower > -np.inf}


def model_table(fits: Fits, data: Dataset) -> pd.DataFrame:
    depths = {fit.depth for fit in fits.values() if fit.status.succeeded}
    references = {depth: equal_shares_loglik(data, depth) for depth in depths}
    rows = []
    for label, fit in fits.items():
        known = 1 if fit.status.succeeded else nan
        rows.append(
            {
                "model": label,
                "status": str(fit.status),
                "loglik": known * fit.loglik,
                "n": data.people.sample_size,
                "parameters": fit.free_parameters,
                "aic": known * fit.aic,
                "bic": known * fit.bic,
                "rho2": 1 - known * fit.loglik / references.get(fit.depth, nan),
                "depth": fit.depth,
                "errors": fit.errors,
                "starts": fit.starts,
                "starts_at_best": fit.starts_at_best,
                "message": fit.message,
            }
        )
    return pd.DataFrame(rows).astype({"depth": "Int64"})


def equal_shares_loglik(data: Dataset, depth: int | None) -> float:
    """What ρ² is measured against: every answer equally likely."""
    if isinstance(data, Rankings):
        from rankstudy.models.ranked import prediction

        return prediction.equal_shares_loglik(data, depth) if depth else nan
    return -data.people.weights.sum() * log(len(data.levels))


def constants_only(data: Outcomes) -> Fit:
    """The baseline that gives everyone the observed shares."""
    counts = data.level_counts()
    chosen = counts[counts > 0]
    return Fit(
        Status.CONVERGED,
        loglik=float(chosen @ np.log(chosen / chosen.sum())),
        sample_size=data.people.sample_size,
        free_parameters=len(counts) - 1,
    )


def ratio_table(fits: Fits, wanted: Sequence[Ratio]) -> pd.DataFrame:
    rows = [(label, *ratio) for label, fit in fits.items() for ratio in ratios(fit, wanted)]
    return pd.DataFrame(rows, columns=["model", "ratio", *RatioEstimate._fields[1:]])

"""The tables that `fit` and `diagnose` share."""

from collections.abc import Callable, Iterable, Sequence
from itertools import accumulate
from math import floor, isfinite, log10, nan
from typing import Any

import pandas as pd

from rankstudy.analysis.estimates import BASELINE, Fits, bounded_names
from rankstudy.estimation.result import Fit, Status
from rankstudy.report.page import Notice
from rankstudy.report.table import Table
from rankstudy.report.text import number
from rankstudy.settings.parameter_names import Role, role_of

MAX_DECIMALS = 12


def decimals(values: Iterable[float]) -> int:
    """Three, or as many as it takes to show two digits of the smallest value."""
    sizes = [abs(value) for value in values if isfinite(value) and value]
    return min(max(3, 1 - floor(log10(min(sizes, default=1)))), MAX_DECIMALS)


def p_value(value: float) -> str:
    return "<0.001" if value < 0.001 else number(value)


def crossed(
    frame: pd.DataFrame, down: str, across: str, cell: Callable[[Any], str]
) -> tuple[list[str], list[list[str]]]:
    """Column headings and labelled rows from a long frame, both in their order of appearance."""
    cells = {(getattr(r, down), getattr(r, across)): cell(r) for r in frame.itertuples()}
    columns = frame[across].unique()
    rows = [
        [str(label), *(cells.get((label, column), "") for column in columns)]
        for label in frame[down].unique()
    ]
    return [str(column) for column in columns], rows


def parameter_roles(fits: Fits) -> dict[str, Role]:
    """Every estimated parameter once: coefficients, then spreads, shares and scales."""
    bounded = set().union(*map(bounded_names, fits.values()))
    names = (name for fit in fits.values() if fit.status.succeeded for name in fit.names)
    roles = {name: role_of(name, name in bounded) for name in names}
    return dict(sorted(roles.items(), key=lambda item: item[1]))


def estimates_table(fits: Fits, name: str = "estimates") -> Table:
    """Models side by side, each standard error under its estimate."""
    columns = [_by_name(fit) for fit in fits.values()]
    rows: list[Sequence[str]] = []
    for parameter in parameter_roles(fits):
        pairs = [column.get(parameter, (nan, nan)) for column in columns]
        digits = decimals(se if isfinite(se) else estimate for estimate, se in pairs)
        rows.append([parameter, *(number(estimate, digits) for estimate, _ in pairs)])
        errors = [f"({number(se, digits)})" if isfinite(se) else "" for _, se in pairs]
        rows += [["", *errors]] if any(errors) else []
    labels = ("Status", "Log-likelihood", "Starts at optimum", "Errors")
    footer = list(zip(labels, *map(_footer, fits.values()), strict=True))
    note = "Standard errors in brackets."
    if any(fit.status is Status.BOUNDARY for fit in fits.values()):
        note += " A parameter on its bound has none, and the others' errors hold it there."
    rules = [len(rows)] if rows else []
    return Table(name, "Parameter estimates", ["", *fits], rows + footer, note, rules=rules)


def models_table(models: pd.DataFrame, baseline: Fit | None = None, name: str = "models") -> Table:
    """Grouped by depth, since only models of the same ranks can be compared."""
    groups = [group for _, group in models.groupby("depth", sort=False, dropna=False)]
    rows = [_measures(row, group["bic"]) for group in groups for row in group.to_dict("records")]
    if baseline:
        measures = {key: getattr(baseline, key) for key in ("loglik", "aic", "bic")}
        constants = {"model": BASELINE, "parameters": baseline.free_parameters}
        rows.append(_measures(constants | measures, pd.Series()))
    header = [key for key in rows[0] if any(row[key] for row in rows)]
    note = (
        f"Fitted to {models['n'].iloc[0]:,} people. k counts free parameters, ρ² is against equal "
        "shares, and * marks the lowest BIC."
    )
    if models["depth"].nunique() > 1:
        note += " Depth is the number of ranks used: compare models at equal depth only."
    rules = set(accumulate(map(len, groups))) - {len(rows)}
    cells = [[row[key] for key in header] for row in rows]
    return Table(name, "Model comparison", header, cells, note, rules=rules)


def failures(fits: Fits) -> list[Notice]:
    return [
        Notice(f"{label} has no estimates ({fit.status}): {fit.message}")
        for label, fit in fits.items()
        if not fit.status.succeeded
    ]


def _by_name(fit: Fit) -> dict[str, tuple[float, float]]:
    return dict(zip(fit.names, zip(fit.estimates, fit.se, strict=True), strict=True))


def _footer(fit: Fit) -> tuple[str, ...]:
    if not fit.status.succeeded:
        return fit.status, "", "", ""
    starts = f"{fit.starts_at_best} of {fit.starts}" if fit.starts else ""
    return fit.status, number(fit.loglik), starts, (fit.errors or "").replace("_", " ")


def _measures(row: dict[str, Any], rivals: pd.Series) -> dict[str, str]:
    lowest = rivals.count() > 1 and row["bic"] == rivals.min()
    share = row.get("not_unimodal", nan)
    return {
        "Model": row["model"],
        "Depth": str(row.get("depth") or ""),
        "Log-lik.": number(row["loglik"]),
        "k": str(row["parameters"] or ""),
        "AIC": number(row["aic"], 1),
        "BIC": ("*" if lowest else "") + number(row["bic"], 1),
        "ρ²": number(row.get("rho2", nan)),
        "Not unimodal": f"{share:.1%}" if isfinite(share) else "",
    }

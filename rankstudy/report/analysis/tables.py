"""The tables that `fit` and `diagnose` share."""

from collections.abc import Callable, Iterable, Sequence
from math import floor, isfinite, log10
from typing import Any

import pandas as pd

from rankstudy.analysis.estimates import Fits, bounded_names
from rankstudy.estimation.result import Fit, Status
from rankstudy.report.page import Notice
from rankstudy.report.table import Table
from rankstudy.report.text import number

MOST_DECIMALS = 12


def decimals(values: Iterable[float]) -> int:
    """Three, or as many as it takes to show two digits of the smallest value."""
    sizes = [abs(value) for value in values if isfinite(value) and value]
    return min(max(3, 1 - floor(log10(min(sizes, default=1)))), MOST_DECIMALS)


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


def parameter_order(fits: Fits) -> list[str]:
    """Every parameter once: coefficients, then spreads, then class shares."""
    bounded = set().union(*map(bounded_names, fits.values()))
    names = dict.fromkeys(name for fit in fits.values() for name in fit.names)

    def group(name: str) -> int:
        if name.startswith(("sd(", "corr(")):
            return 1
        return 2 if name in bounded else 3 if name.startswith("scale[") else 0

    return sorted(names, key=group)


def estimates_table(fits: Fits, name: str = "estimates") -> Table:
    """Models side by side, each standard error under its estimate."""
    columns = [_by_name(fit) for fit in fits.values()]
    rows: list[Sequence[str]] = []
    for parameter in parameter_order({k: fit for k, fit in fits.items() if fit.status.succeeded}):
        pairs = [column.get(parameter, (float("nan"),) * 2) for column in columns]
        digits = decimals(se if isfinite(se) else estimate for estimate, se in pairs)
        rows.append([parameter, *(number(estimate, digits) for estimate, _ in pairs)])
        errors = [f"({number(se, digits)})" if isfinite(se) else "" for _, se in pairs]
        rows += [["", *errors]] if any(errors) else []
    rule = len(rows)
    rows.append(["Log-likelihood", *map(_loglik, fits.values())])
    rows.append(["Errors", *((fit.errors or "").replace("_", " ") for fit in _shown(fits))])
    note = "Standard errors in brackets."
    if any(fit.status is Status.BOUNDARY for fit in fits.values()):
        note += " A parameter on its bound has none, and the others' errors hold it there."
    return Table(name, "Estimates", ["", *fits], rows, note, rules=[rule] if rule else [])


def models_table(models: pd.DataFrame, baseline: Fit | None = None, name: str = "models") -> Table:
    """Grouped by depth, since only models of the same ranks can be compared."""
    by_depth = [group for _, group in models.groupby("depth", sort=False, dropna=False)]
    ranked, unimodal = models["depth"].notna().any(), "not_unimodal" in models
    header = ["", "Status", "Depth", "Log-lik.", "k", "AIC", "BIC", "ρ²", "Starts", "Not unimodal"]
    rows, rules = [], []
    for group in by_depth:
        rules.append(len(rows))
        comparable = group["bic"].count() > 1
        for row in group.itertuples():
            best = comparable and row.bic == group["bic"].min()
            rows.append(_model_row(row, best))
    if baseline:
        rules.append(len(rows))
        measures = (number(value, 1) for value in (baseline.aic, baseline.bic))
        size = str(baseline.free_parameters)
        rows.append(
            ["Constants only", "", "", number(baseline.loglik), size, *measures, "", "", ""]
        )
    shown = [i for i in range(len(header)) if {2: ranked, 9: unimodal}.get(i, True)]
    note = (
        f"Fitted to {models['n'].iloc[0]:,} people. k counts free parameters, ρ² is against equal "
        "shares, * marks the lowest BIC, and Starts says how many reached the optimum."
    )
    if models["depth"].nunique() > 1:
        note += (
            " Depth is the ranks used: compare log-likelihoods, AIC and BIC at equal depth only."
        )
    cells = [[row[i] for i in shown] for row in (header, *rows)]
    return Table(name, "Fit", cells[0], cells[1:], note, label_columns=2, rules=rules[1:])


def failures(fits: Fits) -> list[Notice]:
    return [
        Notice(f"{label} has no estimates ({fit.status}): {fit.message}")
        for label, fit in fits.items()
        if not fit.status.succeeded
    ]


def _model_row(row: Any, best: bool) -> list[str]:
    succeeded = Status(row.status).succeeded
    share = getattr(row, "not_unimodal", float("nan"))
    return [
        row.model,
        row.status,
        "" if pd.isna(row.depth) else str(row.depth),
        number(row.loglik),
        str(row.parameters or ""),
        number(row.aic, 1),
        "*" * best + number(row.bic, 1),
        number(row.rho2),
        f"{row.starts_at_best}/{row.starts}" if row.starts and succeeded else "",
        f"{share:.1%}" if isfinite(share) else "",
    ]


def _by_name(fit: Fit) -> dict[str, tuple[float, float]]:
    return dict(zip(fit.names, zip(fit.estimates, fit.se, strict=True), strict=True))


def _loglik(fit: Fit) -> str:
    return number(fit.loglik) if fit.status.succeeded else str(fit.status)


def _shown(fits: Fits) -> list[Fit]:
    return [fit if fit.status.succeeded else Fit(fit.status) for fit in fits.values()]

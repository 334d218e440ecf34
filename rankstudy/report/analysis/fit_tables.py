"""The tables of `fit`: counts, ratios, predictions, hold-out measures and ordered checks."""

from math import inf, isfinite

import pandas as pd

from rankstudy.analysis.holdout import Scored
from rankstudy.report.analysis.tables import crossed, decimals, p_value
from rankstudy.report.table import Table
from rankstudy.report.text import bracketed, number

MEASURES = {
    "loglik": "Log-lik.",
    "top_choice": "Top choice",
    "rank_correlation": "Rank correlation",
    "accuracy": "Accuracy",
    "gmpca": "GMPCA",
    "kappa": "Kappa",
}


def observed(counts: pd.DataFrame) -> Table:
    if "level" in counts:
        digits = _count_digits(counts)
        rows = [[r.level, number(r.count, digits), number(r.share)] for r in counts.itertuples()]
        return Table("levels", "Outcome", ["Level", "People", "Share"], rows)
    note = (
        "Tied or unranked items, if any, are spread evenly over the ranks they share."
        if _count_digits(counts)
        else ""
    )
    return _ranks(counts, "rank-distribution", "Rank distribution", note)


def expected_ranks(counts: pd.DataFrame, name: str) -> list[Table]:
    if "rank" not in counts:
        return []
    return [
        _ranks(own, f"{name}-{label}", f"Expected rank distribution: {label}")
        for label, own in counts.groupby("model", sort=False)
    ]


def shares(expected: pd.DataFrame, name: str, seen: pd.DataFrame | None = None) -> list[Table]:
    """Predicted shares of first places, or of levels, beside the observed ones."""
    if expected.empty:
        return []
    ranked = "rank" in expected
    down = "alternative" if ranked else "level"
    if ranked:
        expected = expected[expected["rank"] == 1]
    header, rows = crossed(expected, down, "model", lambda row: number(row.share))
    if seen is not None:
        values = (seen[seen["rank"] == 1] if ranked else seen)["share"]
        header = ["Observed", *header]
        rows = [[row[0], number(value), *row[1:]] for row, value in zip(rows, values, strict=True)]
    title = "Predicted shares of first places" if ranked else "Predicted shares of the levels"
    return [
        Table(name, title + ("" if seen is not None else " in the new data"), ["", *header], rows)
    ]


def ratios(frame: pd.DataFrame) -> list[Table]:
    rows = []
    for row in frame.dropna(subset="estimate").itertuples():
        digits = decimals([row.se if isfinite(row.lower) else row.estimate])
        limits = f"{number(row.lower, digits)} to {number(row.upper, digits)}"
        interval = "unbounded" if row.upper == inf else limits if isfinite(row.upper) else ""
        se = "" if row.upper == inf else number(row.se, digits)
        rows.append([row.ratio, row.model, number(row.estimate, digits), se, interval])
    note = "Fieller intervals and delta-method errors. A random coefficient enters by its mean."
    if (frame["upper"] == inf).any():
        note += " Unbounded: the denominator may be zero, so the ratio may be of any size."
    header = ["Ratio", "Model", "Estimate", "SE", "95% interval"]
    rows.sort(key=lambda row: list(frame["ratio"]).index(row[0]))
    return [Table("ratios", "Ratios", header, rows, note, label_columns=2)] if rows else []


def holdout(scored: Scored | None) -> list[Table]:
    if scored is None:
        return []
    frame = scored.measures
    columns = {"Model": frame["model"].tolist()}
    note = f"Held out: {scored.how}"
    if "depth" in frame and frame["depth"].nunique() > 1:
        columns["Depth"] = [number(depth, 0) for depth in frame["depth"].astype(float)]
        note += " Compare log-likelihoods at equal depth only."
    if "rule" in frame and set(frame["rule"]) != {"most_probable"}:
        columns["Class rule"] = frame["rule"].str.replace("_", " ").tolist()
    elif "rule" in frame:
        note += " The predicted level is the most probable one."
    columns |= {MEASURES[key]: list(map(number, frame[key])) for key in MEASURES if key in frame}
    if frame["failed_fits"].any():
        note += " A blank row had a fit that failed, or is an estimator that cannot predict."
    rows = list(zip(*columns.values(), strict=True))
    return [Table("holdout", "Hold-out measures", list(columns), rows, note)]


def confusions(frame: pd.DataFrame) -> list[Table]:
    return [_confusion(label, own) for label, own in _by_model(frame)]


def _confusion(label: str, cells: pd.DataFrame) -> Table:
    digits = _count_digits(cells)
    header, rows = crossed(cells, "observed", "predicted", lambda row: number(row.count, digits))
    note = "Rows are observed levels, and columns predicted ones."
    title = f"Confusion matrix: {label}"
    return Table(f"confusion-{label}", title, ["Observed", *header], rows, note)


def effects(frame: pd.DataFrame) -> list[Table]:
    tables = []
    note = "The change in each level's probability: per unit, or for an indicator from 0 to 1."
    for label, own in _by_model(frame):
        header, rows = crossed(own, "term", "level", lambda r: bracketed(r.estimate, r.se, 4))
        title = f"Average marginal effects: {label}"
        tables.append(Table(f"effects-{label}", title, ["", *header], rows, note))
    return tables


def brant(frame: pd.DataFrame) -> list[Table]:
    note = "A small p-value says that a term's slope differs between the thresholds."
    return [
        Table(
            f"brant-{label}",
            f"Brant test of parallel slopes: {label}",
            ["", "χ²", "df", "p"],
            [
                [r.term, number(r.statistic, 2), str(r.df), p_value(r.p_value)]
                for r in own.itertuples()
            ],
            note,
        )
        for label, own in _by_model(frame)
    ]


def _by_model(frame: pd.DataFrame) -> list[tuple[str, pd.DataFrame]]:
    return [] if frame.empty else list(frame.groupby("model", sort=False))


def _count_digits(frame: pd.DataFrame) -> int:
    return int((frame["count"] - frame["count"].round()).abs().max() > 1e-6)


def _ranks(counts: pd.DataFrame, name: str, title: str, note: str = "") -> Table:
    digits = _count_digits(counts)
    header, rows = crossed(counts, "alternative", "rank", lambda row: number(row.count, digits))
    return Table(name, title, ["Rank", *header], rows, note)

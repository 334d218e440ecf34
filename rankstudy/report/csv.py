"""CSV files that are safe to open in a spreadsheet."""

import csv
from io import StringIO

import pandas as pd

from rankstudy.report.text import spreadsheet


def csv_text(frame: pd.DataFrame, digits: int = 12) -> str:
    """Without the index, to `digits` significant digits, with blanks for nan."""
    text = StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(spreadsheet(str(name)) for name in frame.columns)
    writer.writerows(zip(*(_cells(column, digits) for _, column in frame.items()), strict=True))
    return text.getvalue()


def _cells(column: pd.Series, digits: int) -> list[object]:
    """Several times quicker than `to_csv` with a float format."""
    if column.dtype == float:
        form = f"%.{digits}g"
        return [form % value if value == value else "" for value in column.tolist()]
    values = column.astype(object).where(column.notna(), "").tolist()
    return [spreadsheet(value) if isinstance(value, str) else value for value in values]

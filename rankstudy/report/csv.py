"""CSV files that are safe to open in a spreadsheet."""

import pandas as pd

from rankstudy.report.text import spreadsheet


def csv_text(frame: pd.DataFrame, digits: int = 12) -> str:
    """Without the index, to `digits` significant digits, with blanks for nan."""
    safe = frame.rename(columns=_safe)
    for position, dtype in enumerate(safe.dtypes):
        if not pd.api.types.is_numeric_dtype(dtype):
            safe.isetitem(position, safe.iloc[:, position].map(_safe))
    return safe.to_csv(index=False, float_format=f"%.{digits}g", lineterminator="\n")


def _safe(value: object) -> object:
    return spreadsheet(value) if isinstance(value, str) else value

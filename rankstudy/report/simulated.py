"""One simulated data set as a CSV file."""

from pathlib import Path

from rankstudy.data import Dataset, Rankings
from rankstudy.errors import InputError
from rankstudy.report.csv import csv_text
from rankstudy.wording import counted

EXACT_DIGITS = 17


def write_simulated(data: Dataset, path: Path) -> str:
    """Returns what `fit` needs to know about the file. Only the same data may be there already."""
    content = csv_text(data.to_frame(), EXACT_DIGITS).encode()
    try:
        if path.exists() and path.read_bytes() != content:
            raise InputError(
                f"{path} exists and holds other data. Remove it, or choose another name."
            )
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    except OSError as error:
        raise InputError(
            f"{path}: cannot write ({error.strerror}). Choose another --out."
        ) from None
    wrote = f"Wrote {counted(len(data.people), 'respondent')} to {path}."
    if isinstance(data, Rankings):
        return f"{wrote} To fit them as the study does, set\nbase: {data.alternatives[data.base]}"
    return f"{wrote} To fit them, set under `data`\nlevels: [{', '.join(data.levels)}]"

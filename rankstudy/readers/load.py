"""Read a survey file or a DataFrame as the `data` section of an analysis describes it."""

from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from rankstudy.readers.reading import Reading
from rankstudy.settings.model import Term
from rankstudy.settings.source import DataSource


def read_data(
    source: DataSource,
    terms: Iterable[Term | str] = (),
    base: str | None = None,
    folder: Path = Path(),
    override: Path | str | pd.DataFrame | None = None,
    markers: Iterable[str] = (),
) -> Reading:
    raise NotImplementedError


def read_new_data(
    source: DataSource,
    terms: Iterable[Term | str],
    earlier: Reading,
    new: Path | str | pd.DataFrame,
) -> Reading:
    raise NotImplementedError

"""A stored study as the report sees it: one grid cell in memory at a time."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rankstudy.data import Floats, Ints
from rankstudy.settings.base import GridValue


@dataclass(frozen=True, eq=False)
class ModelResults:
    """One model's fits in one cell. Rows follow `replications`, which is sorted and unique."""

    replications: Ints
    status: NDArray[np.str_]
    failure_messages: Mapping[str, int]  # how often each was seen
    parameters: tuple[str, ...]  # may be empty if every fit was an error
    true: Floats  # per parameter; nan where the DGP has nothing comparable
    estimate: Floats  # replications × parameters; nan for failed fits
    se: Floats
    statistics: Mapping[str, Floats]  # per replication: loglik, aic, bic, depth, hold-out scores


@dataclass(frozen=True, eq=False)
class CellResults:
    values: Mapping[str, GridValue]
    models: Mapping[str, ModelResults]  # in the config's order; with no rows if not yet run
    coefficients: tuple[str, ...]  # the DGP's β, over which the mean RMSE is taken
    # Mean counts per data set, alternatives × ranks or levels × one column, with their MCSEs.
    counts: pd.DataFrame | None
    counts_mcse: pd.DataFrame | None


@dataclass(frozen=True, eq=False)
class StudyResults:
    name: str
    config: Mapping[str, Any]  # as validated, with `$name` left in place
    versions: Mapping[str, str]
    grid: Mapping[str, tuple[GridValue, ...]]
    models: tuple[str, ...]
    replications: int  # wanted per cell
    cells_left_out: int  # because their `rest` is negative
    missing: tuple[str, ...]  # what a partial run lacks, in words; empty if complete
    cells: Callable[[], Iterator[CellResults]]

"""A study: the keys of its config, and its grid expanded into validated cells."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from pydantic import Discriminator, Field, Tag

from rankstudy.errors import InputError
from rankstudy.settings.any_model import AnyModel
from rankstudy.settings.base import GridValue, Label, Settings, Whole, suggest
from rankstudy.settings.dgp import HeadCount
from rankstudy.settings.folder_name import FolderName
from rankstudy.settings.ordered_dgp import OrderedDGP
from rankstudy.settings.ranked_dgp import RankedDGP
from rankstudy.settings.ratios import Ratio
from rankstudy.settings.report import ReportSettings
from rankstudy.settings.user_code import UserDGP

MAX_REPLICATIONS = 10_000_000
MAX_MODELS = 100


def _kind_of_dgp(value: Any) -> str:
    keys = value if isinstance(value, dict) else getattr(value, "__dict__", ())
    return "UserDGP" if "function" in keys else "OrderedDGP" if "outcome" in keys else "RankedDGP"


AnyDGP = Annotated[
    Annotated[RankedDGP, Tag("RankedDGP")]
    | Annotated[OrderedDGP, Tag("OrderedDGP")]
    | Annotated[UserDGP, Tag("UserDGP")],
    Discriminator(_kind_of_dgp),
]


class StudyFile(Settings):
    """A Monte Carlo study."""

    name: FolderName
    """Names the results folder. Default: the config's file name."""
    seed: Annotated[Whole, Field(ge=0, lt=2**63)] = 1
    replications: Annotated[Whole, Field(ge=1, le=MAX_REPLICATIONS)]
    """Data sets per grid cell."""
    dgp: Any
    """How the data are generated."""
    grid: dict[Label, Any] = Field(default_factory=dict)
    """Variables, used as `$name` under `dgp` and `models`. Every combination is a cell."""
    models: Annotated[dict[Label, Any], Field(min_length=1, max_length=MAX_MODELS)]
    """The settings of each model, under its label."""
    holdout: HeadCount | None = None
    """Score each fit on a fresh data set of this many people."""
    ratios: tuple[Ratio, ...] = ()
    """Ratios of coefficients to report beside the parameters."""
    report: ReportSettings = Field(default_factory=ReportSettings)


@dataclass(frozen=True)
class Cell:
    values: Mapping[str, GridValue]
    dgp: AnyDGP
    models: Mapping[str, AnyModel]


@dataclass(frozen=True)
class Study:
    name: str
    seed: int
    replications: int
    grid: Mapping[str, tuple[GridValue, ...]]
    cells: tuple[Cell, ...]
    cells_left_out: int  # because their `rest` is negative
    config: Mapping[str, Any]  # JSON-able, with `$name` left in place
    folder: Path  # what paths in the config are relative to
    report: ReportSettings
    holdout: int | None
    ratios: tuple[Ratio, ...]

    def find_cell(self, choices: Iterable[str]) -> Cell:
        """The one cell that `name=value` choices, which may be joined by commas, pick out."""
        chosen: dict[str, GridValue] = {}
        for choice in (part for text in choices for part in re.split(r",\s*(?=\w+=)", text)):
            name, _, text = (part.strip() for part in choice.partition("="))
            if name not in self.grid:
                raise InputError(f"the grid has no variable '{name}'. {suggest(name, self.grid)}")
            chosen[name] = _grid_value(name, text, self.grid[name])
        cells = [cell for cell in self.cells if chosen.items() <= cell.values.items()]
        if not cells:
            raise InputError("that cell is left out, as its `rest` is negative. Choose another")
        if len(cells) > 1:
            example = " ".join(f"--cell {name}={value}" for name, value in cells[0].values.items())
            raise InputError(f"{len(cells)} grid cells match. Choose one, as in {example}")
        return cells[0]


def _grid_value(name: str, text: str, values: tuple[GridValue, ...]) -> GridValue:
    for value in values:
        with suppress(ValueError):
            if value == text or value == float(text):
                return value
    raise InputError(f"the grid has no {name}={text}. {suggest('', map(str, values))}")

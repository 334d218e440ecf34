"""The `resample` section of a ranked DGP."""

import csv
from typing import Self

from pydantic import PrivateAttr, ValidationInfo, model_validator

from rankstudy.settings.base import Label, SettingError, Settings
from rankstudy.settings.context import Context
from rankstudy.settings.pool import Pool, read_pool


class Resample(Settings):
    path: Label
    """A UTF-8 CSV file with the columns id, alt, optionally task, and numeric covariates."""
    weight: Label | None = None
    """A column to which each person's chance of being drawn is proportional."""

    _pool: Pool = PrivateAttr()

    @property
    def pool(self) -> Pool:
        return self._pool

    @model_validator(mode="after")
    def _read(self, info: ValidationInfo) -> Self:
        context = info.context or Context()
        key = (self.path, self.weight)
        if key not in context.files:
            try:
                context.files[key] = read_pool(context.folder / self.path, self.weight)
            except (OSError, ValueError, csv.Error) as fault:
                raise SettingError(f"{self.path}: {_explain(fault)}", "path") from None
        self._pool = context.files[key]
        return self


def _explain(fault: Exception) -> str:
    if isinstance(fault, OSError):
        return f"{fault.strerror}. Paths are relative to the config"
    if isinstance(fault, UnicodeDecodeError | csv.Error):
        return "not a CSV file in UTF-8. Save it as one"
    return str(fault)

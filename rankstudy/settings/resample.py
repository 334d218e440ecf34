"""The `resample` section of a ranked DGP."""

import csv
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

from pydantic import PrivateAttr

from rankstudy.errors import InputError
from rankstudy.settings.base import Label, SettingError, Settings
from rankstudy.settings.context import Context
from rankstudy.settings.pool import Pool, PoolRequest, Tidier, read_pool


@dataclass(frozen=True)
class StudyContext(Context):
    tidy: Tidier | None = None  # without it, only plain CSV files can be resampled


class Resample(Settings):
    path: Label
    """A UTF-8 CSV file with the columns id, alt, optionally task, and numeric covariates."""
    weight: Label | None = None
    """A column to which each person's chance of being drawn is proportional."""

    _pool: Pool = PrivateAttr()

    @property
    def pool(self) -> Pool:
        return self._pool

    def read(
        self, alternatives: Iterable[str], covariates: Iterable[str], context: Context
    ) -> Self:
        """With its pool, in which these names may be spelt otherwise."""
        path = context.folder / self.path
        request = PoolRequest(
            path, self.path, self.weight, frozenset(alternatives), tuple(covariates)
        )
        if request not in context.files:
            tidy = context.tidy if isinstance(context, StudyContext) else None
            try:
                context.files[request] = read_pool(request, tidy)
            except InputError as fault:
                raise SettingError(str(fault), "path") from None
            except (OSError, ValueError, csv.Error) as fault:
                raise SettingError(f"{self.path}: {_explain(fault)}", "path") from None
        loaded = self.model_copy()
        loaded._pool = context.files[request]
        return loaded


def _explain(fault: Exception) -> str:
    if isinstance(fault, OSError):
        return f"{fault.strerror}. Paths are relative to the config"
    if isinstance(fault, UnicodeDecodeError | csv.Error):
        return "not a CSV file in UTF-8. Save it as one"
    return str(fault)

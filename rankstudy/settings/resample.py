"""The `resample` section of a ranked DGP."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Self

from pydantic import PrivateAttr

from rankstudy.errors import InputError
from rankstudy.settings.base import Label, SettingError, Settings
from rankstudy.settings.context import Context
from rankstudy.settings.pool import Pool, PoolRequest


@dataclass(frozen=True, kw_only=True)
class StudyContext(Context):
    read_pool: Callable[[PoolRequest], Pool]  # the readers lie in a higher layer


class Resample(Settings):
    path: Label
    """A table with the columns id, alt, optionally task, and numeric covariates."""
    weight: Label | None = None
    """A column to which each person's chance of being drawn is proportional."""

    _pool: Pool = PrivateAttr()

    @property
    def pool(self) -> Pool:
        return self._pool

    def read(
        self, alternatives: Iterable[str], covariates: Iterable[str], context: StudyContext
    ) -> Self:
        """With its pool, in which these names may be spelt otherwise."""
        path = context.folder / self.path
        request = PoolRequest(
            path, self.path, self.weight, frozenset(alternatives), tuple(covariates)
        )
        if request not in context.files:
            try:
                context.files[request] = context.read_pool(request)
            except InputError as fault:
                raise SettingError(str(fault), "path") from None
        loaded = self.model_copy()
        loaded._pool = context.files[request]
        return loaded

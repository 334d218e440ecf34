"""What to look for in a file, as known before it is opened."""

from dataclasses import dataclass

from rankstudy.readers.table import name_key
from rankstudy.settings.source import DataSource

USUAL_COLUMNS = {"id": ("id",), "task": ("task",), "alternative": ("alt", "alternative")}


@dataclass(frozen=True)
class Request:
    source: DataSource  # with its layout settled
    terms: tuple[str, ...]
    markers: tuple[str, ...]
    may_add_rows: bool = True  # to a long file that seems to hold the ranked items only

    @property
    def role_columns(self) -> tuple[str, ...]:
        """Names of the columns that say who answered what."""
        source = self.source
        names = [source.id, source.task, source.alternative, source.outcome, *source.rank]
        names += [source.weight, source.sampling_weight, source.cluster]
        names += [*source.exclude.where, *self.markers]
        if source.layout == "long":
            names += ["rank", *(name for usual in USUAL_COLUMNS.values() for name in usual)]
        return tuple(name for name in names if name)

    @property
    def role_keys(self) -> set[str]:
        return {name_key(name) for name in self.role_columns}

    @property
    def names_every_column(self) -> bool:
        return self.source.layout in ("long", None)

    @property
    def term_keys(self) -> set[str]:
        return {name_key(name) for name in self.terms}

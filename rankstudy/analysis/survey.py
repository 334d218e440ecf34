"""An analysis config together with the data that it names."""

from dataclasses import dataclass
from typing import Any

from rankstudy.config.document import Document
from rankstudy.readers.load import DataFile, read_data, read_new_data
from rankstudy.readers.reading import Reading
from rankstudy.settings.analysis import Analysis
from rankstudy.settings.model import BuiltInModel, Term
from rankstudy.settings.ordered_models import OrderedModel


@dataclass(frozen=True, eq=False)
class Survey:
    settings: Analysis
    document: Document
    reading: Reading

    @property
    def config(self) -> dict[str, Any]:
        return self.settings.model_dump(mode="json", exclude_unset=True, exclude_none=True)

    def read_new(self, new: DataFile) -> Reading:
        return read_new_data(self.settings.data, _all_terms(self.settings), self.reading, new)


def read_survey(settings: Analysis, document: Document, data: DataFile | None) -> Survey:
    column = settings.holdout and settings.holdout.column
    reading = read_data(
        settings.data,
        _all_terms(settings),
        settings.base,
        document.folder,
        data,
        markers=[column] if column else [],
    )
    return Survey(settings, document, reading)


def _all_terms(settings: Analysis) -> list[Term | str]:
    """Read at once, so that every model is fitted to the same people."""
    terms: list[Term | str] = list(settings.terms)
    for model in settings.models.values():
        if isinstance(model, BuiltInModel):
            terms += model.terms or ()
        if isinstance(model, OrderedModel):
            terms += model.further_terms
    return terms

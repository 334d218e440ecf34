"""From an analysis config to its settings."""

from rankstudy.config.document import Document, Source, read_document
from rankstudy.config.faults import validate_document
from rankstudy.settings.analysis import Analysis


def load_analysis(source: Source) -> tuple[Analysis, Document]:
    """The settings, and the document that can place faults found once the data are read."""
    document = read_document(source)
    if "dgp" in document.content:
        raise document.error("this config is a study. Use `rankstudy run`", "dgp")
    return validate_document(Analysis, document.named("analysis"), document), document

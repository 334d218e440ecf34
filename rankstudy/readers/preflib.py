"""PrefLib files: `# KEY: value` lines, then lines such as `9: 3,{1,2,4}`."""

import re
from collections import Counter
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rankstudy.errors import InputError
from rankstudy.readers.delimited import find_encoding
from rankstudy.readers.request import Request
from rankstudy.readers.table import Column, Heading, Origin, Table

SUFFIXES = (".soc", ".soi", ".toc", ".toi")
COUNT = "count"
ORDER = "order"

_PLACE = r"(?:\d+|\{\d+(?:,\d+)*\})"
_LINE = rf"^(?P<{COUNT}>\d{{1,12}}):(?P<{ORDER}>(?:{_PLACE}(?:,{_PLACE})*)?),?$"


def read_preflib(path: Path, file: str, request: Request) -> Table:
    text = path.read_text(request.source.encoding or find_encoding(path, file)).replace("\xa0", " ")
    lines = pc.utf8_trim_whitespace(pa.array(text.split("\n")))
    rows = np.flatnonzero(pc.match_substring_regex(lines, "^[^#]"))
    origin = Origin(file, rows + 1, "line")
    compact = pc.replace_substring_regex(lines.take(rows), r"\s*([:,{}])\s*", r"\1")
    parts = pc.extract_regex(compact, _LINE)
    if parts.null_count:
        raise origin.error(
            int(np.argmax(parts.is_null())),
            "this is not a count and an order. Write it like `9: 3,{1,2,4}`.",
        )
    _check_voters(text, file, pc.sum(parts.field(COUNT).cast(pa.int64()), min_count=0).as_py())
    columns = (
        Column(Heading(name), pa.chunked_array([parts.field(name)]), origin)
        for name in (COUNT, ORDER)
    )
    return Table(tuple(columns), origin, ("PrefLib file",), alternatives=_names(text, file))


def _check_voters(text: str, file: str, counted: int) -> None:
    stated = re.search(r"(?im)^ *# *NUMBER VOTERS *: *(\d{1,15})", text)
    if stated and int(stated[1]) != counted:
        raise InputError(
            f"{file}: the header states {stated[1]} voters, but the counts add up to {counted}. "
            "Fetch the file again if it was cut short, or correct `NUMBER VOTERS`."
        )


def _names(text: str, file: str) -> dict[str, str]:
    """The alternatives by number. Namesakes are told apart by it."""
    found = re.findall(r"(?im)^ *# *ALTERNATIVE NAME +(\d{1,9}) *:(.*)$", text)
    names = {number: name.strip() or number for number, name in found}
    stated = re.search(r"(?im)^ *# *NUMBER ALTERNATIVES *: *(\d{1,4})\b", text)
    if not names and stated:
        names = {str(number): str(number) for number in range(1, int(stated[1]) + 1)}
    if stated and int(stated[1]) != len(names):
        raise InputError(
            f"{file}: the header states {stated[1]} alternatives, but names {len(names)}. "
            "Give each a line `# ALTERNATIVE NAME 1: …`."
        )
    uses = Counter(name.casefold() for name in names.values())
    return {
        number: name if uses[name.casefold()] == 1 else f"{name} ({number})"
        for number, name in names.items()
    }

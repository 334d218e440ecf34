"""Refuse codes for no answer that the config does not list, before they are fitted as values."""

import re
from collections.abc import Mapping

import numpy as np

from rankstudy.data import Floats, Ints
from rankstudy.readers.labels import first_repeat
from rankstudy.readers.layouts import Entries
from rankstudy.readers.table import Column
from rankstudy.settings.source import DataSource

_NO_ANSWER = re.compile(
    r"\b(do(n.?t| not) know|refus(ed|al)|no (answer|response)|not (applicable|asked|answered)"
    r"|prefer not to|can.?t (say|choose))\b|^(dk|n/a|missing)$",
    re.IGNORECASE,
)
_USUAL_CODE = re.compile(r"-(9*[789]|9+0|66+|77+|88+)")
_SMALL_CODE = re.compile(r"-\d")  # as often a true value, so it must lie well apart
RANK_CODES = (9, 66, 77, 88, 96, 97, 98, 99, 666, 777, 888, 996, 997, 998, 999, 8888, 9998, 9999)


def as_code(value: float) -> str:
    return str(float(value)).removesuffix(".0")


def means_no_answer(label: str) -> bool:
    return bool(_NO_ANSWER.search(label))


def quoted(codes: list[str], labels: Mapping[str, str]) -> str:
    """Such as `8 ("Don't know"), 9`."""
    return ", ".join(f"{code} ({labels[code]!r})" if code in labels else code for code in codes)


def refuse_codes_in_ranks(entries: Entries, task: Ints, items: int, source: DataSource) -> None:
    """The only ranks past the number of items are codes, which would be read as the last place."""
    beyond = entries.rank > items
    codes = np.unique(entries.rank[beyond])
    if not len(codes) or not np.isin(codes, RANK_CODES).all():
        return
    if source.unranked == "last" and (source.rank or source.layout == "long" or codes[-1] == 9):
        return  # the last place is what they mean
    if codes[-1] == 9 and not (source.unranked and first_repeat(task[beyond])):
        return  # as likely a true rank
    entry = int(beyond.argmax())
    raise entries.error(
        entry,
        f"{as_code(entries.rank[entry])!r} seems to be a code for no rank. If so, add "
        f"`missing: [{', '.join(map(as_code, codes))}]` under `data`; if not, correct it.",
    )


def refuse_codes_in_term(term: str, column: Column, values: Floats) -> None:
    """`values` are those of a numeric term that are about to be used."""
    labels = column.value_labels
    if codes := _labelled_codes(values, labels) or _negative_codes(values):
        # Among terms, `missing` takes a code that is not negative only by its label.
        listed = ", ".join(code if code[0] == "-" else repr(labels[code]) for code in codes)
        raise column.fault(
            f"{quoted(codes, labels)} may stand for no answer, but would be fitted as a number. "
            f"Under `data`, add `missing: [{listed}]`, or leave those rows out with `exclude`. "
            f"If the values are true, add `numeric: [{term!r}]`."
        )


def _labelled_codes(values: Floats, labels: Mapping[str, str]) -> list[str]:
    """Those with a label among numbers without one, unless they just anchor a scale."""
    if not labels:
        return []
    distinct = np.unique(values)
    codes = [code for code in map(as_code, distinct) if code in labels]
    if no_answers := [code for code in codes if means_no_answer(labels[code])]:
        return no_answers
    anchored = {as_code(distinct[0]), as_code(distinct[-1])} <= set(codes)
    return [] if anchored and (np.diff(distinct) == 1).all() else codes


def _negative_codes(values: Floats) -> list[str]:
    """Conventional codes that lie apart from the other values."""
    lowest = as_code(values.min())
    if not (_USUAL_CODE.fullmatch(lowest) or _SMALL_CODE.fullmatch(lowest)):
        return []
    distinct = np.unique(values)
    if len(lowest) > 2 and len(distinct) > 3 and 5 * abs(distinct[1:]).max() < -distinct[0]:
        return [lowest]  # such as -99 in a centred variable
    negative, rest = distinct[distinct < 0], distinct[distinct >= 0]
    if len(rest) < 2:
        return []
    codes = [as_code(value) for value in negative]
    gap, steps = rest[0] - negative[-1], np.diff(rest)
    unusual = [code for code in codes if not _USUAL_CODE.fullmatch(code)]
    if not unusual:
        return [] if np.allclose(steps, gap) else codes
    is_apart = len(rest) >= 5 and gap > 3 * np.median(steps)
    return codes if is_apart and all(map(_SMALL_CODE.fullmatch, unusual)) else []

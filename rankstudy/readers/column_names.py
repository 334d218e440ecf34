"""What the name of a wide file's column says: its question, or its position."""

import re
from collections.abc import Sequence

from rankstudy.readers.table import Column, Columns, name_key

ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth")


def stem_of(column: Column) -> str:
    """`ch` of `ch.Xbox`, `Q1` of `Q1[2]`; "" if the name has no such parts."""
    match = re.match(r"(.+?)(\.(?! )|_| ?\[| - ).", column.name)
    return column.heading.question or (match[1] if match else "")


def families_of(columns: Sequence[Column], numbered: bool = False) -> list[Columns]:
    """Groups of columns with one stem, or with one name but for the position."""
    groups: dict[str, list[Column]] = {}
    for column in columns:
        stem = position_of(column)[0] if numbered else stem_of(column)
        if stem and not column.name.endswith("_TEXT"):
            groups.setdefault(name_key(stem), []).append(column)
    return [tuple(group) for group in groups.values() if len(group) > 1]


def position_of(column: Column) -> tuple[str, int]:
    """The name with # for its last number, and that number."""
    name = name_key(column.name)
    for number, word in enumerate(ORDINALS, 1):
        name = re.sub(rf"^{word}\b", str(number), name)
    match = re.fullmatch(r"(.*?)(\d{1,9})(?:st|nd|rd|th)?(\D*)", name)
    return (f"{match[1]}#{match[3]}", int(match[2])) if match else ("", 0)


def holds_the_worst(column: Column) -> bool:
    words = set(re.findall(r"[a-z]+", column.name.lower()))
    return bool(words & {"worst", "least", "last"}) and not words & {"best", "most", "first"}

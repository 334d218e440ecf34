"""Which item each column of the ranks layout stands for."""

import re
from dataclasses import replace

from rankstudy.readers.column_names import ORDINALS, position_of
from rankstudy.readers.labels import read_labels
from rankstudy.readers.request import Request
from rankstudy.readers.table import Columns, Table, name_key, shared_start
from rankstudy.settings.source import DataSource
from rankstudy.wording import listing

_NAMES_A_RANK = re.compile(
    rf"^\W*\d+(st|nd|rd|th)?\b|\b({'|'.join(ORDINALS)}|last|most|least|best|worst|middle"
    r"|highest|lowest|rank|ranked|choice|preferred|important)\b"
)


def with_items(table: Table, columns: Columns, request: Request) -> Columns:
    declared = request.source.rank
    if len(columns) < 2:
        raise table.fault("the ranks layout needs a column per item. List them under `rank`.")
    names = [column.name for column in columns]
    shared = shared_start([name.lower() for name in names])
    # `ch.Xbox` and `rank_bus` name Xbox and bus, but `brand_a` may be the item's own name.
    is_prefix = len(declared) == 1 or re.match(r"(rank|ranking|ch|choice|q\d+)[._ ]", shared)
    lead = re.match(r".*([._\[ ])" if is_prefix else r".*(\.|\[| - )", shared)
    items = [name[lead.end() :].strip() if lead else name for name in names]
    if lead and lead[1] == "[":
        items = [item.removesuffix("]") for item in items]
    # The config, or a term's columns such as `price_1`, may know the items by their numbers.
    in_use = set(items) <= set(request.source.alternatives or ()) or any(
        table.find(f"{term}.{item}") for term in request.terms for item in items
    )
    if not in_use:
        items = _labelled_items(columns) or items
    return tuple(
        replace(column, heading=replace(column.heading, item=column.heading.item or item))
        for column, item in zip(columns, items, strict=True)
    )


def _labelled_items(columns: Columns) -> list[str]:
    """The variable labels of numbered columns, if they differ by more than a number."""
    texts = [column.heading.alias.strip() for column in columns]
    numbered = all(position_of(column)[0] for column in columns)
    distinct = all(texts) and len(set(map(name_key, texts))) == len(texts)
    if not (numbered and distinct) or len({re.sub(r"\d+", "", text) for text in texts}) == 1:
        return []
    lead = re.match(r".*[:?] ", shared_start(texts))
    return [text[lead.end() :] for text in texts] if lead else texts


def refuse_labelled_items(columns: Columns, source: DataSource) -> None:
    """Cells that all have value labels, and not those of ranks, hold items."""
    labels = {label.lower() for column in columns for label in column.value_labels.values()}
    if not labels or name_key(columns[0].name) in map(name_key, source.numeric):
        return
    names = read_labels(columns, source.missing).names
    items = [name for name in names if not _NAMES_A_RANK.search(name.lower())]
    if len(items) > len(names) / 2 and labels.issuperset(name.lower() for name in items):
        raise columns[0].fault(
            f"the value labels ({listing(items, 5)}) name items, not ranks. "
            "Set `layout: ordering`. "
            f"If they are ranks after all, add `numeric: [{columns[0].name!r}]`."
        )

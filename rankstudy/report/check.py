"""Compare a fresh report with a committed one, cell by cell."""

import csv
import re
from collections.abc import Iterator
from decimal import Decimal
from itertools import zip_longest
from math import isclose
from pathlib import Path

from rankstudy.errors import InputError
from rankstudy.report.text import plain
from rankstudy.written import written_names

PATTERNS = ("*.csv", "tables/*.md", "tables/*.tex")
# Optimisers stop at slightly different points on different processors.
CSV_TOLERANCE = {"rel_tol": 1e-4, "abs_tol": 1e-5}

_DECIMAL = re.compile(r"(-?\d+\.\d+(?:e[+-]\d+)?)")
_KEYS = ("model", "versus", "parameter", "counted", "counted_at")


def compare_reports(fresh: Path, committed: Path) -> list[str]:
    """One line for each difference beyond rounding. Files that are not committed are skipped."""
    ours = written_names(committed) | written_names(fresh)
    paths = [path for pattern in PATTERNS for path in sorted(committed.glob(pattern))]
    names = [name for path in paths if (name := path.relative_to(committed).as_posix()) in ours]
    if not names:
        raise InputError(
            f"{committed}: there is no summary.csv or table to check. "
            "Run the study into this folder first, or name the right one with --against."
        )
    return [
        plain(f"{committed / name}: {difference}")
        for name in names
        for difference in _differences(fresh / name, committed / name)
    ]


def _differences(fresh: Path, committed: Path) -> Iterator[str]:
    if not fresh.exists():
        yield "the study no longer gives this file"
        return
    new, old = _rows(fresh), _rows(committed)
    if len(new) != len(old):
        yield f"{len(old)} lines are committed, but the study gives {len(new)}"
        return
    agree = _agree_in_csv if fresh.suffix == ".csv" else _agree_in_table
    header, labels = new[0], _label_count(new[0])
    for index, (new_row, old_row) in enumerate(zip(new, old, strict=True)):
        if _is_header(new, index):
            header = new_row
            labels = _label_count_in_table(new, index)
        if new_row == old_row or _is_markdown_rule(new_row):
            continue
        row = ", ".join(map(": ".join, zip(header[:labels], new_row, strict=False)))
        for column, now, before in zip_longest(header, new_row, old_row, fillvalue=""):
            if not agree(now, before):
                place = f" ({row}), column '{column}'" if len(new_row) > 1 else ""
                yield f"line {index + 1}{place}: committed '{before}', now '{now}'"


def _rows(path: Path) -> list[list[str]]:
    try:
        lines = path.read_text(encoding="utf-8-sig").splitlines(keepends=True)
        if path.suffix == ".csv":
            return list(csv.reader(lines))
    except (OSError, UnicodeError, csv.Error) as error:
        raise InputError(f"{path}: cannot be read ({error}). Run the study again.") from error
    separator = r"(?<!\\)\|" if path.suffix == ".md" else r"(?<!\\)&"
    trimmed = (line.strip().strip("|").removesuffix("\\\\").replace("$-$", "-") for line in lines)
    return [[cell.strip() for cell in re.split(separator, line)] for line in trimmed]


def _is_header(rows: list[list[str]], index: int) -> bool:
    after_top_rule = rows[index - 1] == [r"\toprule"]
    return after_top_rule or (index + 1 < len(rows) and _is_markdown_rule(rows[index + 1]))


def _is_markdown_rule(row: list[str]) -> bool:
    return all(re.fullmatch(r":-+|-+:", cell) for cell in row)


def _label_count(header: list[str]) -> int:
    """In a CSV file, the grid's values and the keys name a row."""
    return max((index + 1 for index, name in enumerate(header) if name in _KEYS), default=0)


def _label_count_in_table(rows: list[list[str]], header: int) -> int:
    """In a table, the left-aligned columns name a row."""
    if _is_markdown_rule(rule := rows[header + 1]):
        return sum(cell.startswith(":") for cell in rule)
    layout = rows[header - 2][0].partition("@{}")[2]
    return len(re.findall(r"l|p\{.*?\}", layout))


def _agree_in_csv(now: str, before: str) -> bool:
    try:
        return now == before or isclose(float(now), float(before), **CSV_TOLERANCE)
    except ValueError:
        return False


def _agree_in_table(now: str, before: str) -> bool:
    """Words and counts are equal; a decimal may have been rounded the other way."""
    new, old = _DECIMAL.split(now), _DECIMAL.split(before)
    decimals = zip(map(Decimal, new[1::2]), map(Decimal, old[1::2]), strict=False)
    return new[::2] == old[::2] and all(abs(a - b) <= _last_digit(a) for a, b in decimals)


def _last_digit(number: Decimal) -> Decimal:
    return Decimal(1).scaleb(int(number.as_tuple().exponent))

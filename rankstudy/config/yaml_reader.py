"""YAML 1.2 values with their line numbers, built from PyYAML's parser events.

PyYAML's own loader follows YAML 1.1 (`no` is false, `1e-6` is text) and lets a repeated key win.
"""

import re
from dataclasses import dataclass
from typing import Any

import yaml

from rankstudy.errors import InputError

MAX_DEPTH = 30
MAX_VALUES = 100_000  # with aliases expanded
DECIMAL_POINT = "Write numbers with a decimal point and no commas: 0.5, 1000"

KeyPath = tuple[str | int, ...]

_WORDS = {
    **dict.fromkeys(("", "~", "null", "Null", "NULL")),
    **dict.fromkeys(("true", "True", "TRUE"), True),
    **dict.fromkeys(("false", "False", "FALSE"), False),
}
_NUMBERS = (
    # Left as text, `007` keeps its zeros as a label, and is still 7 where a number is expected.
    (re.compile(r"0[0-9]+"), str),
    (re.compile(r"[-+]?[0-9]{1,300}"), int),
    (re.compile(r"0o[0-7]{1,200}|0x[0-9a-fA-F]{1,200}"), lambda text: int(text, 0)),
    (re.compile(r"[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?"), float),
    (re.compile(r"[-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN)"), lambda t: float(t.replace(".", ""))),
)
_TEXT_TAG = "tag:yaml.org,2002:str"
_MERGE = "<<"
_REMEDIES = {
    "'\\t'": "Indent with spaces, not tabs",
    "but got '['": 'Put quotes around a name with brackets, as in "intercept[1]"',
    "expected ','": "Close every bracket, and put quotes around text with punctuation",
    "mapping values": "Check the indentation, and put quotes around text that holds a colon",
    "escape": "Put text with backslashes in single quotes",
    "end of stream": "Close the quotes",
}
_GENERAL_REMEDY = "Line up the keys of each section, and put quotes around text with punctuation"


def scalar(text: str) -> Any:
    """What unquoted text means in YAML 1.2's core schema."""
    for pattern, convert in _NUMBERS:
        if pattern.fullmatch(text):
            return convert(text)
    return _WORDS.get(text, text)


def read_yaml(text: bytes, file: str) -> tuple[Any, dict[KeyPath, int]]:
    """The value, and the line of every part of it. Keys are always text, as they were typed."""
    lines: dict[KeyPath, int] = {}
    try:
        root = _Composer(text).document()
        return _expand(root, (), lines), lines
    except yaml.reader.ReaderError as fault:
        line = text.count(b"\n", 0, fault.position) + 1
        message = "this is not plain text in UTF-8. Save the config in that encoding"
    except yaml.MarkedYAMLError as fault:
        line, message = _explain(fault)
    except _Refusal as refusal:
        line, message = refusal.args
    raise InputError(f"{file}, line {line}: {message}.")


def _explain(fault: yaml.MarkedYAMLError) -> tuple[int, str]:
    problem = fault.problem or "cannot be read"
    remedy = next((text for key, text in _REMEDIES.items() if key in problem), _GENERAL_REMEDY)
    line, opened = (m.line + 1 if m else 0 for m in (fault.problem_mark, fault.context_mark))
    where = f", in the part that starts on line {opened}" if 0 < opened < line else ""
    return line, f"not valid YAML ({problem}{where}). {remedy}"


class _Refusal(Exception):
    """Holds a line and a message."""


@dataclass(frozen=True)
class _Node:
    value: Any  # a scalar, a list of nodes, or a dict of (line of the key, node)
    line: int


class _Composer:
    def __init__(self, text: bytes) -> None:
        self.events = yaml.parse(text, yaml.SafeLoader)
        self.anchors: dict[str, _Node] = {}
        self.count = 0

    def document(self) -> _Node:
        root = None
        for event in self.events:
            if isinstance(event, yaml.NodeEvent):
                node = self._node(event, 0)
                if root and node.value is not None:
                    raise _Refusal(node.line, "a second document starts here. Remove the `---`")
                root = root or node
        return root or _Node(None, 1)

    def _node(self, event: Any, depth: int) -> _Node:
        line = event.start_mark.line + 1
        self.count += 1
        _check_limits(line, depth, self.count)
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self.anchors:
                name = event.anchor
                raise _Refusal(line, f"*{name} has no finished &{name} before it. Define it first")
            return self.anchors[event.anchor]
        if event.tag not in (None, _TEXT_TAG):
            raise _Refusal(line, "tags are not read. Remove the `!`, or put the text in quotes")
        value: Any
        if isinstance(event, yaml.ScalarEvent):
            value = event.value if event.style or event.tag else scalar(event.value)
        elif isinstance(event, yaml.SequenceStartEvent):
            value = [self._node(item, depth + 1) for item in iter(self._next_part, None)]
        else:
            value = self._mapping(depth + 1)
        node = _Node(value, line)
        if event.anchor:
            self.anchors[event.anchor] = node
        return node

    def _next_part(self) -> Any:
        event = next(self.events)
        return None if isinstance(event, yaml.CollectionEndEvent) else event

    def _mapping(self, depth: int) -> dict[str, tuple[int, _Node]]:
        entries: dict[str, tuple[int, _Node]] = {}
        for key in iter(self._next_part, None):
            line = key.start_mark.line + 1
            if not isinstance(key, yaml.ScalarEvent):
                raise _Refusal(line, "a key must be text. Put it in quotes")
            node = self._node(next(self.events), depth)
            if node.value is None and re.fullmatch("[0-9]+", key.value) and entries:
                # Inside braces, `sd: 0,5` is read as `sd: 0` and a key `5`.
                raise _Refusal(line, f"',{key.value}' has no value. {DECIMAL_POINT}")
            if key.value in entries:
                first = entries[key.value][0]
                raise _Refusal(line, f"the key {key.value!r} repeats line {first}. Remove one")
            entries[key.value] = line, node
        return _merged(entries)


def _merged(entries: dict[str, tuple[int, _Node]]) -> dict[str, tuple[int, _Node]]:
    """`<<: *defaults` adds the keys that a mapping does not have itself."""
    if _MERGE not in entries:
        return entries
    line, node = entries.pop(_MERGE)
    inherited: dict[str, tuple[int, _Node]] = {}
    for source in reversed(node.value if isinstance(node.value, list) else [node]):
        if not isinstance(source.value, dict):
            raise _Refusal(line, "`<<` merges mappings. Give it one, as in `<<: *defaults`")
        inherited |= source.value
    return inherited | entries


def _expand(node: _Node, path: KeyPath, lines: dict[KeyPath, int]) -> Any:
    line = lines.setdefault(path, node.line)
    _check_limits(line, len(path), len(lines))
    if isinstance(node.value, list):
        return [_expand(item, (*path, index), lines) for index, item in enumerate(node.value)]
    if isinstance(node.value, dict):
        lines.update({(*path, key): line for key, (line, _) in node.value.items()})
        return {key: _expand(item, (*path, key), lines) for key, (_, item) in node.value.items()}
    return node.value


def _check_limits(line: int, depth: int, count: int) -> None:
    if depth > MAX_DEPTH:
        raise _Refusal(line, f"nested more than {MAX_DEPTH} levels deep. Check the brackets")
    if count > MAX_VALUES:
        message = f"more than {MAX_VALUES:,} values, with aliases expanded. Use fewer"
        raise _Refusal(line, message)

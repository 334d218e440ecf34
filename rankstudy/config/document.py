"""A config as plain data that knows where each of its parts was written."""

import os
import shlex
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from rankstudy.config.yaml_reader import MAX_DEPTH, MAX_VALUES, KeyPath, read_yaml
from rankstudy.errors import InputError
from rankstudy.settings.base import SettingError

MAX_BYTES = 2**20
MAX_FAULTS_SHOWN = 20
DATA_SUFFIXES = (
    *(".csv", ".tsv", ".xlsx", ".xlsm", ".xls", ".parquet", ".pq", ".dta", ".sav", ".zsav"),
    *(".soc", ".soi", ".toc", ".toi"),
)

Source = str | os.PathLike[str] | Mapping[str, Any]


@dataclass(frozen=True)
class Fault:
    path: KeyPath
    message: str
    cell: str = ""  # of the grid, if the fault may depend on it


@dataclass(frozen=True)
class Document:
    content: dict[str, Any]
    file: Path | None = None  # None for a dict from Python
    lines: Mapping[KeyPath, int] = field(default_factory=dict)

    @property
    def folder(self) -> Path:
        return self.file.absolute().parent if self.file else Path.cwd()

    def named(self, default: str) -> dict[str, Any]:
        """The content, named after its file if it has no `name`."""
        return {"name": self.file.stem if self.file else default} | self.content

    def error(self, message: str, *path: str | int) -> InputError:
        return self.errors([Fault(path, message)])

    def errors(self, faults: Iterable[Fault]) -> InputError:
        ordered = sorted(dict.fromkeys(faults), key=lambda fault: self._line(fault.path))
        shown = [self._describe(fault) for fault in ordered[:MAX_FAULTS_SHOWN]]
        if hidden := len(ordered) - len(shown):
            shown.append(f"... and {hidden} more.")
        return InputError("\n".join(shown))

    @contextmanager
    def blaming(self, *path: str | int) -> Iterator[None]:
        """Give a fault that is raised inside its place in the config."""
        try:
            yield
        except SettingError as fault:
            raise self.error(str(fault), *path, *fault.path) from None
        except InputError as fault:
            raise self.error(str(fault), *path) from None

    def _line(self, path: KeyPath) -> int:
        while path and path not in self.lines:
            path = path[:-1]
        return self.lines.get(path, 1)

    def _describe(self, fault: Fault) -> str:
        place = f"{self.file}, line {self._line(fault.path)}" if self.file else "config"
        keys = "".join(f", item {key + 1}" if type(key) is int else f".{key}" for key in fault.path)
        keys += f", in the cell {fault.cell}" if fault.cell else ""
        ending = "" if fault.message.endswith((".", "?")) else "."
        text = ": ".join(filter(None, (place, keys[1:], fault.message))) + ending
        # One line per fault, and no escape codes for the terminal, whatever the config holds.
        return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def read_document(source: Source) -> Document:
    if isinstance(source, Mapping):
        return Document(_plain(source, (), iter(range(MAX_VALUES))))
    file = Path(source)
    if file.suffix.lower() in DATA_SUFFIXES:
        raise InputError(
            f"{file}: expected a YAML config, not a data file. `rankstudy init analysis` writes "
            f"one. Edit it, then: rankstudy fit analysis.yaml --data {shlex.quote(str(file))}"
        )
    try:
        with file.open("rb") as stream:
            text = stream.read(MAX_BYTES + 1)
    except OSError as fault:
        message = f"{file}: {fault.strerror}. Name a YAML config; `rankstudy init` writes one."
        raise InputError(message) from None
    if len(text) > MAX_BYTES:
        message = f"{file}: a config may have {MAX_BYTES >> 20} MB. Is this a data file?"
        raise InputError(f"{message} Name the YAML config.")
    content, lines = read_yaml(text, str(file))
    document = Document(content, file, lines)
    if not isinstance(content, dict):
        raise document.error(
            "expected a config of `key: value` lines; a data file is named inside one. "
            "`rankstudy init` and `rankstudy init analysis` write examples"
        )
    return document


def _plain(value: Any, path: KeyPath, budget: Iterator[int]) -> Any:
    """A copy of Python data in the types that YAML gives, under the same limits."""
    if len(path) > MAX_DEPTH or next(budget, None) is None:
        message = f"a config may hold {MAX_VALUES:,} values, {MAX_DEPTH} levels deep. Simplify it"
        raise Document({}).error(message, *path[:3])
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(key): _plain(item, (*path, str(key)), budget) for key, item in value.items()}
    if isinstance(value, list | tuple | range):
        return [_plain(item, (*path, index), budget) for index, item in enumerate(value)]
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if value is None or isinstance(value, str | int | float):
        return value
    message = f"a config cannot hold a {type(value).__name__}. Use text, numbers, lists and dicts"
    raise Document({}).error(message, *path)

"""Grid variables, and the `$name`s that stand for them."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from decimal import Decimal
from itertools import product
from math import prod
from typing import Any, NoReturn

from rankstudy.config.yaml_reader import DECIMAL_POINT, KeyPath, scalar
from rankstudy.settings.base import GridValue, SettingError, suggest
from rankstudy.settings.report import RESULT_COLUMNS

MAX_CELLS = 10_000
NAME = re.compile(r"[^\W\d_]\w*")
RESERVED = RESULT_COLUMNS | {
    *("replication", "estimate", "se", "status", "message", "loglik", "aic", "bic", "depth")
}
_BETTER_NAMES = {"n": "people", "mean": "mu", "depth": "ranks", "model": "family"}
_RANGE_KEYS = ("from", "to", "step")
_FORMS = "Give a list such as [0, 0.5], {from: 0, to: 1, step: 0.1} or {cases: {label: value}}"

Values = Mapping[str, GridValue]


@dataclass(frozen=True)
class Grid:
    # For each variable, what stands in for `$name`, by the value that results show.
    axes: Mapping[str, Mapping[GridValue, Any]]
    case_keys: Mapping[tuple[str, GridValue], str]  # the labels of `cases`, as they were typed

    def cells(self) -> Iterator[Values]:
        for values in product(*self.axes.values()):
            yield dict(zip(self.axes, values, strict=True))

    def fill(self, value: Any, cell: Values) -> Any:
        if isinstance(value, dict):
            return {key: self.fill(item, cell) for key, item in value.items()}
        if isinstance(value, list):
            return [self.fill(item, cell) for item in value]
        if name := _variable(value):
            return self.fill(self.axes[name][cell[name]], cell)
        return value[1:] if isinstance(value, str) and value.startswith("$$") else value

    def written_at(self, path: KeyPath, content: Any, cell: Values) -> KeyPath:
        """Where a part of a filled-in config was written, which may be in one of the `cases`."""
        for depth, key in enumerate(path):
            content = dict(_parts(content)).get(key)
            name = _variable(content)
            if name and (case := self.case_keys.get((name, cell[name]))):
                return ("grid", name, "cases", case, *path[depth + 1 :])
        return path


def read_grid(content: Mapping[str, Any]) -> Grid:
    """The grid of a study config, checked against its uses. Raises SettingError."""
    specs = content.get("grid", {})
    axes = {name: _axis(name, spec) for name, spec in specs.items()}
    if (count := prod(map(len, axes.values()))) > MAX_CELLS:
        _refuse_size(count, "grid")
    cases = {
        n: spec["cases"] for n, spec in specs.items() if type(spec) is dict and "cases" in spec
    }
    _check_uses(content, cases)
    keys = {
        (name, value): key
        for name, given in cases.items()
        for value, key in zip(axes[name], given, strict=True)
    }
    return Grid(axes, keys)


def uses(value: Any, *path: str | int) -> Iterator[tuple[str, KeyPath]]:
    """Each variable that a part of the config names, and where."""
    if name := _variable(value):
        yield name, path
    for key, item in _parts(value):
        yield from uses(item, *path, key)


def _parts(value: Any) -> Iterable[tuple[str | int, Any]]:
    if isinstance(value, dict):
        return value.items()
    return enumerate(value) if isinstance(value, list) else ()


def _variable(value: Any) -> str | None:
    is_variable = isinstance(value, str) and value.startswith("$") and NAME.fullmatch(value, 1)
    return value[1:] if is_variable else None


def _check_uses(content: Mapping[str, Any], cases: Mapping[str, Any]) -> None:
    specs = content.get("grid", {})
    nested = list(uses(specs, "grid"))
    found = [*uses(content["dgp"], "dgp"), *uses(content["models"], "models"), *nested]
    for name, path in found:
        if name not in specs:
            hint = suggest(name, specs) if specs else f"Add `grid: {{{name}: [its values]}}`"
            raise SettingError(f"${name} is not a grid variable. {hint}", *path)
    for name, path in nested:
        if path[1] not in cases or name in cases or any(uses(specs[name])):
            message = "inside the grid, only `cases` may use a variable, and only a list or range"
            raise SettingError(f"{message}. Write the value out", *path)
    for name in specs:
        if all(name != used for used, _ in found):
            message = (
                f"this variable is not used. Give ${name} as a whole value in `dgp` or `models`"
            )
            raise SettingError(f"{message}, or remove it", "grid", name)


def _axis(name: str, spec: Any) -> dict[GridValue, Any]:
    path = ("grid", name)
    _check_name(name)
    if isinstance(spec, dict) and "cases" in spec:
        if len(spec) > 1 or not isinstance(spec["cases"], dict):
            raise SettingError("write cases alone, as {cases: {label: value, ...}}", *path)
        numbers = [scalar(label) for label in spec["cases"]]
        labels = numbers if all(map(_is_number, numbers)) else list(spec["cases"])
        values = list(spec["cases"].values())
    elif isinstance(spec, dict | list):
        labels = values = _steps(spec, path) if isinstance(spec, dict) else spec
    else:
        raise SettingError(f"these are not grid values. {_FORMS}", *path)
    axis: dict[GridValue, Any] = {}
    for label, value in zip(_one_type(labels, path), values, strict=True):
        if label in axis:
            raise SettingError(f"{label!r} is listed twice. List it once", *path)
        axis[label] = value
    return axis


def _check_name(name: str) -> None:
    if not NAME.fullmatch(name):
        message = "a variable's name starts with a letter and holds letters, digits and `_`"
        raise SettingError(f"{message}. Rename it", "grid", name)
    if name in RESERVED:
        better = _BETTER_NAMES.get(name, f"dgp_{name}")
        message = f"'{name}' is reserved for a column of the results. Rename it, say to '{better}'"
        raise SettingError(message, "grid", name)


def _one_type(values: list[Any], path: KeyPath) -> list[GridValue]:
    """Values for one column of the results: all whole numbers, all decimals or all text."""
    if not values:
        raise SettingError(f"there are no values. {_FORMS}", *path)
    for value in values:
        if isinstance(value, dict | list):
            raise SettingError("a list or mapping needs a label: {cases: {label: value}}", *path)
        if type(value) in (int, float) and not _is_number(value):
            raise SettingError("a number is too large. Keep it below 1e18", *path)
    if all(type(value) is int for value in values):
        return values
    if all(map(_is_number, values)):
        return [float(value) for value in values]
    return [value if isinstance(value, str) else json.dumps(value) for value in values]


def _steps(spec: Mapping[str, Any], path: KeyPath) -> list[Any]:
    for key in spec:
        if key not in _RANGE_KEYS:
            raise SettingError(f"unknown key. {suggest(key, (*_RANGE_KEYS, 'cases'))}", *path, key)
    for key in _RANGE_KEYS:
        if not _is_number(spec.get(key)):
            remedy = DECIMAL_POINT if "," in str(spec.get(key)) else _FORMS
            raise SettingError(f"a range needs a number for `{key}`. {remedy}", *path, key)
    start, stop, step = (Decimal(repr(spec[key])) for key in _RANGE_KEYS)
    if not step or (stop - start) / step < 0:
        message = f"steps of {step} never lead from {start} to {stop}. Change `step`"
        raise SettingError(message, *path, "step")
    if (count := int((stop - start) / step) + 1) > MAX_CELLS:
        _refuse_size(count, *path)
    kind = int if type(spec["from"]) is type(spec["step"]) is int else float
    return [kind(start + index * step) for index in range(count)]


def _is_number(value: Any) -> bool:
    return type(value) in (int, float) and abs(value) < 1e18


def _refuse_size(count: int, *path: str | int) -> NoReturn:
    size = f"{count:,}" if count < 10**15 else "more than 1e15"
    message = f"the grid has {size} cells; the limit is {MAX_CELLS:,}"
    raise SettingError(f"{message}. Use larger steps, or split the study", *path)

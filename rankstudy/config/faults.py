"""Validate settings, and turn pydantic's errors into faults in the config's own terms."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Annotated, Any, get_args, get_origin

from pydantic import BaseModel, Tag, TypeAdapter, ValidationError
from pydantic_core import ErrorDetails

from rankstudy.config.document import Document, Fault
from rankstudy.config.yaml_reader import DECIMAL_POINT, KeyPath
from rankstudy.settings.base import suggest
from rankstudy.settings.context import Context

_QUOTED = re.compile("'(.*?)'")
_NUMBER, _WHOLE, _MAPPING = "a number", "a whole number", "`key: value` pairs"
_EXPECTED = {
    **dict.fromkeys(("float_type", "float_parsing"), _NUMBER),
    **dict.fromkeys(("int_type", "int_parsing", "int_from_float", "int_parsing_size"), _WHOLE),
    **dict.fromkeys(("bool_type", "bool_parsing"), "true or false"),
    **dict.fromkeys(
        ("list_type", "tuple_type", "set_type", "frozen_set_type"), "a list in [brackets]"
    ),
    **dict.fromkeys(("dict_type", "model_type", "model_attributes_type"), _MAPPING),
    **dict.fromkeys(("string_type", "path_type"), "text"),
}
_LIMITS = {
    "greater_than": "{value} is too small. Give a number above {gt}",
    "greater_than_equal": "{value} is too small. Give {ge} or more",
    "less_than": "{value} is too large. Give a number below {lt}",
    "less_than_equal": "{value} is too large. Give at most {le}",
    "finite_number": "{value} is not allowed. Give a finite number",
    "too_short": "too few entries. Give at least {min_length}",
    "too_long": "too many entries. Give at most {max_length}",
    "string_too_short": "the text is empty. Fill it in",
    "string_too_long": "the text is too long. Give at most {max_length} characters",
    "string_pattern_mismatch": "{value} has the wrong form. Match the pattern {pattern}",
}


@cache
def _adapter(kind: Any) -> TypeAdapter[Any]:
    return TypeAdapter(kind)


def validate(kind: Any, value: Any, context: Context) -> Any:
    return _adapter(kind).validate_python(value, context=context)


def validate_document(kind: Any, content: dict[str, Any], document: Document) -> Any:
    try:
        return validate(kind, content, Context(document.folder))
    except ValidationError as error:
        raise document.errors(faults_of(error, kind, content)) from None


def faults_of(error: ValidationError, kind: Any, content: Any) -> list[Fault]:
    """One fault per place. Where a key takes several forms, the form that was tried speaks."""
    by_path: dict[KeyPath, list[ErrorDetails]] = {}
    for details in error.errors():
        by_path.setdefault(_path(details, content), []).append(details)
    parents = {path[:length] for path in by_path for length in range(len(path))}
    faults = []
    for path, group in by_path.items():
        specific = [details for details in group if not _expectation(details)]
        if path in parents:  # a list is also "too short" once its wrong entries are dropped
            specific = [details for details in specific if details["type"] == "value_error"]
        if specific:
            faults.append(Fault(path, _message(specific[0], kind)))
        elif path not in parents:
            faults.append(Fault(path, _mismatch(group)))
    return _without_echoes(faults)


def _without_echoes(faults: list[Fault]) -> list[Fault]:
    """A misspelt key is not reported a second time as missing."""
    meant = {
        (*fault.path[:-1], match[1])
        for fault in faults
        if (match := re.match(r"unknown key\. Did you mean '(.*)'", fault.message))
    }
    return [f for f in faults if not (f.path in meant and f.message.startswith("missing"))]


def _path(details: ErrorDetails, content: Any) -> KeyPath:
    """Pydantic's location, less the names of union members and of keys that short forms omit."""
    path: list[str | int] = []
    for key in details["loc"]:
        in_list = isinstance(content, list) and isinstance(key, int) and key < len(content)
        if in_list or (isinstance(content, dict) and key in content):
            path.append(key)
            content = content[key]
    context = details.get("ctx", {})
    if details["type"] == "missing":
        path.append(details["loc"][-1])
    if details["type"].startswith("union_tag") and isinstance(content, dict):
        path.append(context["discriminator"].strip("'"))
    return (*path, *getattr(context.get("error"), "path", ()))


def _expectation(details: ErrorDetails) -> str | None:
    if details["type"] == "literal_error":
        return details["ctx"]["expected"]
    return _EXPECTED.get(details["type"])


def _mismatch(group: Sequence[ErrorDetails]) -> str:
    value = group[0]["input"]
    expected = dict.fromkeys(filter(None, map(_expectation, group)))
    message = f"expected {' or '.join(expected)}, not {_shown(value)}"
    if isinstance(value, list) and expected.keys() <= {_NUMBER, _WHOLE}:
        return f"{message}. To try several values in a study, list them under `grid`"
    if isinstance(value, list) and _MAPPING in expected and len(value) == 1:
        return f"{message}. Write it as {{{value[0]}: …}}" if isinstance(value[0], str) else message
    if not isinstance(value, str):
        return message
    if re.fullmatch(r"[-+]?[\d.]*(,\d+)+", value):
        return f"{message}. {DECIMAL_POINT}"
    if "$" in value:
        return f"{message}. A `$name` stands for a whole value under `dgp` or `models`"
    if all(details["type"] == "literal_error" for details in group):
        return _unknown_value(value, " ".join(expected))
    return message


def _unknown_value(value: str, quoted_options: str) -> str:
    return f"unknown value {_shown(value)}. {suggest(value, _QUOTED.findall(quoted_options))}"


def _message(details: ErrorDetails, kind: Any) -> str:
    context = details.get("ctx", {})
    match details["type"]:
        case "value_error" | "assertion_error":
            return str(context["error"])
        case "missing" | "union_tag_not_found":
            return "missing. Add this key"
        case "union_tag_invalid":
            return _unknown_value(context["tag"], context["expected_tags"])
        case "extra_forbidden":
            *parent, key = details["loc"]
            return f"unknown key. {_key_remedy(str(key), list(_keys(kind, parent)))}"
        case limit if limit in _LIMITS:
            bounds = {name: _shown(bound) for name, bound in context.items()}
            return _LIMITS[limit].format(value=_shown(details["input"]), **bounds)
    return details["msg"]


def _key_remedy(key: str, known: Sequence[str]) -> str:
    if ":" in key and key.partition(":")[0] in known:
        return "Put a space after the colon"
    return suggest(key, known)


def _keys(kind: Any, location: Sequence[str | int]) -> Iterator[str]:
    """The keys allowed at one of pydantic's locations, found by following the annotations."""
    origin, parts = get_origin(kind), get_args(kind)
    if origin is Annotated:
        tags = [part.tag for part in parts if isinstance(part, Tag)]
        if list(location[: len(tags)]) == tags:
            yield from _keys(parts[0], location[len(tags) :])
    elif origin in (dict, list, tuple):
        yield from _keys(parts[1 if origin is dict else 0], location[1:])
    elif origin:
        for member in parts:
            yield from _keys(member, location)
    elif isinstance(kind, type) and issubclass(kind, BaseModel):
        fields = {field.alias or name: field for name, field in kind.model_fields.items()}
        if not location:
            yield from fields
        elif field := fields.get(str(location[0])):
            yield from _keys(field.annotation, location[1:])
        elif _is_named(kind, str(location[0])):
            yield from _keys(kind, location[1:])


def _is_named(kind: type[BaseModel], member: str) -> bool:
    """Whether pydantic calls this class `member` in a union: by its name, or by a fixed value."""
    fixed = (value for field in kind.model_fields.values() for value in get_args(field.annotation))
    return kind.__name__ in member or member in fixed


def _shown(value: Any) -> str:
    match value:
        case None:
            return "an empty value"
        case bool():
            return str(value).lower()
        case dict():
            return _MAPPING
        case list() | tuple():
            return "a list"
        case float():
            return f"{value:.15g}"
    text = repr(value)
    return text if len(text) <= 60 else f"{text[:60]}…"

"""JSON Schemas for editors. Rewrite them with `python -m rankstudy.config.schema docs/schema`."""

import json
import sys
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from rankstudy.settings.analysis import Analysis
from rankstudy.settings.any_model import AnyModel
from rankstudy.settings.study import AnyDGP, StudyFile

Schema = dict[str, Any]

_VARIABLE = {"$ref": "#/$defs/Variable"}
# With `$name`, several forms can match. Pydantic names some bounds in its own way.
_KEYWORDS = {
    "oneOf": "anyOf",
    "ge": "minimum",
    "gt": "exclusiveMinimum",
    "le": "maximum",
    "lt": "exclusiveMaximum",
}
_NOTES: tuple[str, ...] = ("title", "description", "default")
_RANGE = {key: {"type": "number"} for key in ("from", "to", "step")}
_AXIS_FORMS = [
    {"type": "array", "items": {"type": ["number", "string", "boolean", "null"]}, "minItems": 1},
    *(
        {"type": "object", "properties": keys, "required": [*keys], "additionalProperties": False}
        for keys in (_RANGE, {"cases": {"type": "object"}})
    ),
]


def schemas() -> dict[str, str]:
    """The text of each schema, by file name."""
    return {
        f"{name}.json": json.dumps(_as_config(schema), indent=1, ensure_ascii=False) + "\n"
        for name, schema in (("study", _study()), ("analysis", Analysis.model_json_schema()))
    }


def _as_config(schema: Schema) -> Schema:
    schema["required"].remove("name")
    return {"$schema": "http://json-schema.org/draft-07/schema#", **_as_written(schema)}


def _study() -> Schema:
    schema = StudyFile.model_json_schema()
    kinds: list[Any] = [AnyDGP, AnyModel]
    dgp, model = (_with_variables(TypeAdapter(kind).json_schema()) for kind in kinds)
    schema["$defs"] |= dgp.pop("$defs") | model.pop("$defs")
    schema["$defs"]["Variable"] = {"type": "string", "pattern": r"^\$[^$]"}
    keys = schema["properties"]
    keys["dgp"] |= {"anyOf": [dgp, _VARIABLE]}
    keys["grid"] |= {"additionalProperties": {"anyOf": _AXIS_FORMS}}
    keys["models"] |= {"additionalProperties": {"anyOf": [model, _VARIABLE]}}
    return schema


def _with_variables(schema: Any) -> Any:
    """Let `$name` stand for every value of a mapping and every item of a list."""
    if isinstance(schema, list):
        return [_with_variables(part) for part in schema]
    if not isinstance(schema, dict):
        return schema
    schema = {key: _with_variables(part) for key, part in schema.items()}
    for key in ("items", "additionalProperties"):
        if isinstance(schema.get(key), dict):
            schema[key] = _or_variable(schema[key])
    if "properties" in schema:
        schema["properties"] = {key: _or_variable(s) for key, s in schema["properties"].items()}
    return schema


def _or_variable(schema: Schema) -> Schema:
    notes = {key: schema.pop(key) for key in _NOTES if key in schema}
    forms = schema["anyOf"] if [*schema] == ["anyOf"] else [schema]
    return {**notes, "anyOf": [*forms, _VARIABLE]}


def _as_written(schema: Any) -> Any:
    """Describe what may be written, where pydantic describes what it is turned into."""
    if isinstance(schema, list):
        return [_as_written(part) for part in schema]
    if not isinstance(schema, dict):
        return schema
    if schema.get("type") == "string" and schema.get("minLength") == 1:  # a label may be a number
        schema = schema | {"type": ["string", "number", "boolean"]}
    return {
        _KEYWORDS.get(key, key): _as_written(part)
        for key, part in schema.items()
        if key not in ("discriminator", "propertyNames") and (key, type(part)) != ("title", str)
    }


if __name__ == "__main__":
    for file_name, text in schemas().items():
        Path(sys.argv[1], file_name).write_text(text, encoding="utf-8")

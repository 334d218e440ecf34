"""Settings that every built-in model has."""

from typing import Annotated, Any, Literal

from pydantic import Field, model_serializer, model_validator

from rankstudy.settings.base import Label, Settings, Whole

ErrorKind = Literal["hessian", "outer_product", "robust", "clustered"]


class Term(Settings):
    """Written `price`, or `{price: [bus, train]}` to limit it to some alternatives."""

    name: Label
    alternatives: Annotated[tuple[Label, ...], Field(min_length=1)] | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_short_form(cls, value: Any) -> Any:
        if not isinstance(value, dict):
            return {"name": value}
        if len(value) == 1 and isinstance(limit := next(iter(value.values())), list | tuple):
            return {"name": next(iter(value)), "alternatives": limit}
        if isinstance(value.get("name"), str):
            return value
        raise ValueError("write a term as a name, or as {name: [its alternatives]}")

    @model_serializer
    def _to_short_form(self) -> str | dict[str, list[str]]:
        return {self.name: list(self.alternatives)} if self.alternatives else self.name

    @classmethod
    def __get_pydantic_json_schema__(cls, core_schema: Any, handler: Any) -> dict[str, Any]:
        limited = {"type": "object", "additionalProperties": {"type": "array"}, "maxProperties": 1}
        return {"description": cls.__doc__, "anyOf": [{"type": "string"}, limited]}


class BuiltInModel(Settings):
    terms: tuple[Term, ...] | None = None
    """The model's own terms, in place of the DGP's or the analysis'."""
    errors: ErrorKind | None = None
    """Default: clustered with a cluster column, robust with sampling weights, else hessian."""
    starts: Annotated[Whole, Field(ge=1, le=10_000)] | None = None
    """How many starting points to try. By default, more are tried when the first disagree."""

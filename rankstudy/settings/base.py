"""What all settings share."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from rankstudy.wording import listing


class Settings(BaseModel):
    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        use_attribute_docstrings=True,
        defer_build=True,
    )


class SettingError(ValueError):
    """Raised in a validator. `path` leads from the object being checked to the key at fault."""

    def __init__(self, message: str, *path: str | int) -> None:
        super().__init__(message)
        self.path = path


def _as_text(value: Any) -> Any:
    if isinstance(value, bool):
        return str(value).lower()
    return str(value) if isinstance(value, int | float) else value


def _not_boolean(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("expected a number, not true or false")
    return value


Label = Annotated[str, BeforeValidator(_as_text), Field(min_length=1)]
Number = Annotated[float, BeforeValidator(_not_boolean)]
Whole = Annotated[int, BeforeValidator(_not_boolean)]
GridValue = int | float | str


def suggest(name: str, known: Iterable[str]) -> str:
    """A sentence that points from a wrong name to the right ones."""
    by_folded = {option.casefold(): option for option in known}
    if close := get_close_matches(name.casefold(), by_folded, n=1):
        return f"Did you mean '{by_folded[close[0]]}'?"
    if not by_folded:
        return "There are none to choose from."
    return f"Choose from: {listing(by_folded.values())}."


def check_distinct(names: Sequence[str], *path: str | int) -> None:
    for index, name in enumerate(names):
        if name in names[:index]:
            raise SettingError(f"'{name}' is listed twice. List it once", *path, index)

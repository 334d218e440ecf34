"""The settings of any model, told apart by their `model` key."""

from typing import Annotated, Any, get_args

from pydantic import BeforeValidator, Discriminator, Tag

from rankstudy.settings.base import SettingError, suggest
from rankstudy.settings.ordered_models import OrderedModel
from rankstudy.settings.ranked_models import RankedModel
from rankstudy.settings.user_code import UserModel

_FAMILIES = {
    name: family.__name__
    for family in (RankedModel, OrderedModel)
    for name in get_args(family.model_fields["model"].annotation)
}


def _family(value: Any) -> str:
    name = value.get("model") if isinstance(value, dict) else getattr(value, "model", None)
    return _FAMILIES.get(str(name), "UserModel")


def _names_a_model(value: Any) -> Any:
    if isinstance(value, RankedModel | OrderedModel | UserModel):
        return value
    if not isinstance(value, dict) or not isinstance(name := value.get("model"), str):
        raise SettingError("name the model under the key `model`, as in {model: rol}")
    if name not in _FAMILIES and ".py" not in name and ":" not in name:
        raise SettingError(f"unknown model '{name}'. {suggest(name, _FAMILIES)}", "model")
    return value


AnyModel = Annotated[
    Annotated[RankedModel, Tag("RankedModel")]
    | Annotated[OrderedModel, Tag("OrderedModel")]
    | Annotated[UserModel, Tag("UserModel")],
    Discriminator(_family),
    BeforeValidator(_names_a_model),
]

"""Ratios of coefficients, such as a willingness to pay. Studies and analyses share them."""

from collections.abc import Collection, Iterable, Mapping
from math import nan

from rankstudy.settings.base import Label, Number, SettingError, Settings, suggest


class Ratio(Settings):
    """Written `{numerator: time, denominator: price}`, with the parameters' names."""

    numerator: Label
    denominator: Label
    times: Number = 1
    """A constant factor: -1 for a willingness to pay, 60 to turn minutes into hours."""

    @property
    def name(self) -> str:
        factor = "" if self.times == 1 else f" × {self.times:g}"
        return f"{self.numerator} / {self.denominator}{factor}"

    def of(self, values: Mapping[str, float]) -> float:
        """nan if a value is lacking, or the denominator is 0."""
        top, bottom = values.get(self.numerator, nan), values.get(self.denominator, nan)
        return self.times * top / bottom if bottom else nan


def check_ratios(ratios: Iterable[Ratio], parameters: Collection[str]) -> None:
    for index, ratio in enumerate(ratios):
        for key, name in (("numerator", ratio.numerator), ("denominator", ratio.denominator)):
            if name not in parameters:
                message = f"no model has a parameter '{name}'. {suggest(name, parameters)}"
                raise SettingError(message, "ratios", index, key)

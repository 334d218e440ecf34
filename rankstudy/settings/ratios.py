"""Ratios of coefficients, such as a willingness to pay. Studies and analyses share them."""

from rankstudy.settings.base import Label, Number, Settings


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

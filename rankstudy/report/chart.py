"""A finished figure. Holding one needs no matplotlib."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Chart:
    name: str  # of its files, before it is made safe
    caption: str
    png: bytes = field(repr=False)
    pdf: bytes = field(repr=False)
    width: float  # in inches

"""The names of parameters, as models give them, true values match them and reports read them."""

import re
from enum import IntEnum, auto

SHARE_NAME = re.compile(r"p(\d+)\+?")


class Role(IntEnum):
    """In the order of a table of estimates."""

    COEFFICIENT = auto()
    SD = auto()
    CORRELATION = auto()
    SHARE = auto()
    SCALE = auto()


def sd_name(coefficient: str) -> str:
    return f"sd({coefficient})"


def corr_name(first: str, second: str) -> str:
    return f"corr({first},{second})"


def share_name(ability: int, and_above: bool = False) -> str:
    return f"p{ability}{'+' * and_above}"


def scale_name(stage: int) -> str:
    return f"scale[{stage}]"


def is_sd(name: str) -> bool:
    return name.startswith("sd(")


def role_of(name: str, is_bounded: bool) -> Role:
    """A covariate may be called `p1` or `scale`, but its coefficients have no bound."""
    if is_sd(name):
        return Role.SD
    if name.startswith("corr("):
        return Role.CORRELATION
    if not is_bounded:
        return Role.COEFFICIENT
    return Role.SHARE if SHARE_NAME.fullmatch(name) else Role.SCALE


def term_of(name: str) -> str:
    """`x` for the coefficients `x` and `x[2]`, and for `sd(x[2])`."""
    coefficient = name.removeprefix("sd(").removesuffix(")") if is_sd(name) else name
    return coefficient.partition("[")[0]

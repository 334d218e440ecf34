"""Numbers as text, and users' text made safe for each place where it is shown."""

import html
import re
import unicodedata
from math import isfinite

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]")
# Brackets only act in a link, and underscores only at the edge of a word.
_MARKDOWN = re.compile(r"[\\`*|$~#]|(?<=\])[(\[:]|(?<![^\W_])_|_(?![^\W_])")
_NEGATIVE = re.compile(r"(?<![^\s(\[=])-(?=\.?\d)")
_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")

_GREEK_NAMES = (
    "alpha beta gamma delta varepsilon zeta eta theta iota kappa lambda mu nu xi pi rho varsigma "
    "sigma tau upsilon varphi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi "
    "Omega mu"
)
_MATH = {
    **dict(zip("αβγδεζηθικλμνξπρςστυφχψωΓΔΘΛΞΠΣΥΦΨΩµ", _GREEK_NAMES.split(), strict=True)),
    **{"≤": "leq", "≥": "geq", "≠": "neq", "≈": "approx", "±": "pm", "×": "times", "∞": "infty"},
    **{"√": "surd", "→": "rightarrow", "†": "dagger", "·": "cdot"},
}
_LATEX = str.maketrans(
    {
        **{sign: f"\\{sign}" for sign in "&%$#_{}"},
        **{sign: f"{{{sign}}}" for sign in "[]*`"},  # or they would join the command before them
        **{sign: f"$\\{name}$" for sign, name in _MATH.items()},
        **dict(zip("ΑΒΕΖΗΙΚΜΝΟΡΤΧο", "ABEZHIKMNOPTXo", strict=True)),
        **{digit: f"$_{value}$" for value, digit in enumerate("₀₁₂₃₄₅₆₇₈₉")},
        **{digit: f"$^{value}$" for value, digit in enumerate("⁰¹²³⁴⁵⁶⁷⁸⁹")},
        **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"},
        **{"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "−": "$-$"},
    }
)


def number(value: float, digits: int = 3) -> str:
    """Blank for nan, and never `-0.000`."""
    if not isfinite(value):
        return ""
    return f"{value:.{digits}e}" if abs(value) >= 1e9 else f"{value:z.{digits}f}"


def bracketed(value: float, second: float, digits: int = 3) -> str:
    """Such as `0.750 (0.021)`."""
    first, inner = number(value, digits), number(second, digits)
    return f"{first} ({inner})" if first and inner else first


def plain(text: str) -> str:
    """On one line, with nothing that a terminal would obey."""
    return _CONTROL.sub(" ", text)


def shortened(value: object, most: int = 26) -> str:
    text = plain(str(value))
    return text if len(text) <= most else f"{text[: most - 1]}…"


def both_ends(name: str, most: int = 30) -> str:
    """Shortened in the middle, since parameters' names often differ only at the end."""
    text, half = plain(name), most // 2
    return text if len(text) <= most else f"{text[:half]}…{text[1 - half :]}"


def markdown(text: str) -> str:
    return html.escape(_MARKDOWN.sub(r"\\\g<0>", plain(text)), quote=False)


def latex(text: str) -> str:
    composed = unicodedata.normalize("NFC", plain(text))
    return _NEGATIVE.sub("−", composed).translate(_LATEX).replace("--", "-{}-")


def spreadsheet(text: str) -> str:
    """With a leading apostrophe if a spreadsheet would run it as a formula."""
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text


def file_name(text: str) -> str:
    """Lower-case letters, digits and hyphens. Different texts may give the same name."""
    unaccented = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()
    return "-".join(re.findall(r"[a-z0-9]+", unaccented.lower()))[:80].rstrip("-") or "unnamed"

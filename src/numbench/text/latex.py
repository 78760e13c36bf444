"""Write the LaTeX of a reply as plain text, where that changes no value."""

import re
import unicodedata
from typing import Any

from numbench.text.quantities import MINUS

BRACED = r"(?:[^{}]|\{(?:[^{}]|\{[^{}]{0,50}\}){0,50}\}){0,2000}"  # What a pair of braces holds.
_FONT = r"\\(?:text[a-z]{0,6}|math[a-z]{2,6}|mbox|boldsymbol|bm|operatorname|underline)"
_TIMES_TEN = r"(?<=[0-9]) ?[×x*·] ?10"
_POWER = r"[-+−]?[0-9]{1,3}(?![0-9])"
_RAISED = "⁰¹²³⁴-⁹"
_WHOLE_ARGUMENT = r" ?(?:\{ ?(-?[0-9][0-9,]{0,200}) ?\}|([0-9]))"


def _as_exponent(match: re.Match[str]) -> str:
    return "e" + unicodedata.normalize("NFKC", match[match.lastindex or 0]).replace("−", "-")


def _as_fraction(match: re.Match[str]) -> str:
    """Write `\\frac{3}{4}` as `3/4`. After a whole number it is the rest of a mixed one."""
    above, below = filter(None, match.groups())
    follows_number = match.string[: match.start()][-1:].isdecimal()
    return f" {above}/{below}" if follows_number else f"{above}/{below}"


# Each is a way of writing, and its plain form. They are applied in order.
_PLAINER: list[tuple[re.Pattern[str], Any]] = [
    (re.compile(pattern), plain)
    for pattern, plain in [
        (r"\\n(?![a-z])|\\\\", "\n"),
        (
            r"\\!|\\(?=[$%])|\\[()\[\]]|\\(?:left|right|displaystyle)\b|\\(?:begin|end)\{\w+\*?\}",
            "",
        ),
        (r"\{([,.])\}", r"\1"),
        (r"\^\{?\\circ\}?|\\degree\b", "°"),
        (r"\\(?:approx|simeq)(?![a-z])", "≈"),
        (r"\\(?:times|cdot)(?![a-z])", "×"),
        (r"\\div(?![a-z])", "÷"),
        (r"\\(?:[Rr]ightarrow|implies|therefore)(?![a-z])", " so "),
        (r"\\[,;: ]|\\(?:q?quad|sim|mu|Omega|pounds|euro|[lc]?dots)(?![a-z])", " "),
        (rf"{_FONT} ?\{{({BRACED})\}}", r" \1"),
        (rf"\\[dt]?frac{_WHOLE_ARGUMENT}{_WHOLE_ARGUMENT}", _as_fraction),
        (r"(?<=[^\W\d_]) ?\^(?:\{-?[0-9]\}|-?[0-9])", ""),  # A unit's power.
        (rf"{_TIMES_TEN}(?:\^|\*\*)(?:\{{({_POWER})\}}|\(({_POWER})\)|({_POWER}))", _as_exponent),
        (rf"{_TIMES_TEN}(⁻?[{_RAISED}]{{1,3}})(?![{_RAISED}])", _as_exponent),
        (rf"(?<=[{{=≈]) {{0,3}}[{MINUS}] {{1,3}}(?=[0-9])", " -"),
        (r"(?<=[0-9]) {2,4}(?=[a-z%])", " "),
    ]
]
_NEEDS_WORK = re.compile(r"[\\{^×x*·]|[=≈] {0,3}\D {1,3}[0-9]|  ")


def without_latex(text: str) -> str:
    """Remove LaTeX's spacing and fonts, and write its fractions and powers of ten plainly."""
    if _NEEDS_WORK.search(text):
        for pattern, plain in _PLAINER:
            text = pattern.sub(plain, text)
    return text

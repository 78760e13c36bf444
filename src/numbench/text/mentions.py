"""Find the numbers that a model's reply mentions: in digits, in words or in LaTeX.

Nothing is computed, and every pattern takes linear time, so no reply can hold a run up.
"""

import math
import re
import unicodedata
from typing import Any, NamedTuple

from numbench.text.number_words import find_number_words
from numbench.text.written import parse_number

BRACED = r"(?:[^{}]|\{(?:[^{}]|\{[^{}]{0,50}\}){0,50}\}){0,200}"  # What a pair of braces holds.
_CASED = r"A-Za-zÀ-ÖØ-öø-ɏͰ-ԯ"  # Scripts that put a space between a word and a number.
_MINUS = "-−–—‐‑‒﹣－"
_FONT = r"\\(?:text[a-z]{0,6}|math[a-z]{2,6}|mbox|boldsymbol|bm|operatorname|underline)"
_TIMES_TEN = r"(?<=[0-9]) ?(?:\\times|\\cdot|[×x*·]) ?10"
_POWER = r"[-+−]?[0-9]{1,3}(?![0-9])"
_RAISED = "⁰¹²³⁴-⁹"


def _as_exponent(match: re.Match[str]) -> str:
    return "e" + unicodedata.normalize("NFKC", match[match.lastindex or 0]).replace("−", "-")


# Ways of writing that change no value, each with its plain form. They are applied in order.
_PLAINER: list[tuple[re.Pattern[str], Any]] = [
    (re.compile(pattern), plain)
    for pattern, plain in [
        (r"\\n(?![a-z])", "\n"),
        (r"(?<=[0-9])[．٫](?=[0-9])", "."),
        (r"(?<=[0-9])٬(?=[0-9])", ","),
        (r"\\!|\\(?=[$%])|\\[()\[\]]|\\(?:left|right|displaystyle)\b", ""),
        (r"\{([,.])\}", r"\1"),
        (r"\^\{?\\circ\}?|\\degree\b", "°"),
        (r"\\(?:approx|simeq)(?![a-z])", "≈"),
        (r"\\[,;: ]|\\(?:q?quad|sim|mu|Omega|pounds|euro|[lc]?dots)(?![a-z])", " "),
        (rf"{_FONT} ?\{{({BRACED})\}}", r" \1"),
        (rf"(?<=[{_CASED}]) ?\^(?:\{{-?[0-9]\}}|-?[0-9])", ""),  # A unit's power.
        (rf"{_TIMES_TEN}(?:\^|\*\*)(?:\{{({_POWER})\}}|\(({_POWER})\)|({_POWER}))", _as_exponent),
        (rf"{_TIMES_TEN}(⁻?[{_RAISED}]{{1,3}})(?![{_RAISED}])", _as_exponent),
        (rf"(?<=[{{=≈]) {{0,3}}[{_MINUS}] {{1,3}}(?=[0-9])", " -"),
    ]
]
_OPERAND = r"[0-9][0-9.,]{0,30}"
_ARGUMENT = rf"(?:\{{{BRACED}\}}|\([^()]{{0,50}}\)|\[[0-9]\]|{_OPERAND})"
_OPERATION = r"""(?: \\(?!boxed|fbox)[A-Za-z]{2,20} | \b(?:sqrt|log|ln|exp)(?=\() | \bpi\b
                   | [√∛π^¼-¾⅐-⅞] | (?<=[0-9])[⁻⁰¹²³⁴-⁹] | (?<=[0-9])/(?=[0-9]) )"""
_SCALE = r"(?:(?:[kKMB]|bn|(?i:hundred|thousand|[mb]illion|trillion))(?![A-Za-z])|[万萬亿億만억])"
_MENTION = re.compile(
    rf"""(?P<formula> (?:(?<![0-9]) {_OPERAND} [ ]? (?:[-+*/][ ]?)?)?
                      (?: {_OPERATION} (?:[ _]?{_ARGUMENT}){{0,3}}
                          (?:[ ]?[-+*/][ ]?{_OPERAND})? )+ )
       | (?P<sign> (?<![{_CASED}0-9)%{_MINUS[1:]}-]) [{_MINUS}] [$€£]? )?
         (?P<digits> (?:(?<![{_CASED}0-9.])\.)? [0-9]+
                     (?:[.,'’][0-9]+ | [ \u00a0\u2009\u202f][0-9]{{3}}(?![0-9]))*
                     (?:[eE][+-]?[0-9]+)? )
         (?P<scale> [ ]{{0,4}} {_SCALE} )?""",
    re.VERBOSE,
)
_IN_A_NAME = re.compile(rf"(?<=[{_CASED}])|(?<=[{_CASED}]_)")
_NEGATIVE = re.compile(r"(?i)(?:\b(?:minus|negative) |[负負])\Z")
_DENIED = re.compile(r"(?i)(?:\bnot|n['’]t) \Z")
_BEFORE_PRONOUN = re.compile(r"(?i)\b(which|no|this|that|any|the|\w+est|right|correct) \Z")
_AFTER_PRONOUN = re.compile(r"(?i) (of|can|could|might|may|would|must|on each|per line)\b")


class Mention(NamedTuple):
    """A number in a reply. Its value is NaN if it is a formula, or digits such as `1,2,3`."""

    text: str
    value: float
    start: int
    kind: str  # `digits`, `words`, `scaled` as in `1.5 million`, `name` as in `Q3`, or `formula`.
    end: int


def in_plain_writing(text: str) -> str:
    """The text with ASCII digits, and without LaTeX's spacing and fonts or the powers of units."""
    text = re.sub(r"[^\D0-9]", lambda digit: str(unicodedata.decimal(digit[0])), text)
    for pattern, plain in _PLAINER:
        text = pattern.sub(plain, text)
    return text


def find_mentions(text: str, decimal: str = "point") -> list[Mention]:
    """The numbers of a text in plain writing, in order. One that follows `not` is left out."""
    mentions = []
    for mention in sorted([*_in_digits(text, decimal), *_in_words(text)], key=lambda x: x.start):
        before = _before(text, mention.start)
        if _NEGATIVE.search(before):
            mentions.append(mention._replace(value=-mention.value))
        elif not _DENIED.search(before):
            mentions.append(mention)
    return mentions


def _in_digits(text: str, decimal: str) -> list[Mention]:
    mentions = []
    for match in _MENTION.finditer(text):
        if match["digits"]:
            value = parse_number(match["digits"], decimal)
            kind = "scaled" if match["scale"] else "digits"
            if _IN_A_NAME.match(text, match.start()):
                kind = "name"
            signed = -value if match["sign"] else value
            mentions.append(Mention(match["digits"], signed, match.start(), kind, match.end()))
        elif re.search("[0-9]", match["formula"]):
            mentions.append(Mention(match[0], math.nan, match.start(), "formula", match.end()))
    return mentions


def _in_words(text: str) -> list[Mention]:
    """The numbers in words, without the pronoun of `one of them` and `no one`."""
    mentions = []
    for number in find_number_words(text):
        is_pronoun = number.text.lower() == "one" and (
            _AFTER_PRONOUN.match(text, number.end)
            or _BEFORE_PRONOUN.search(_before(text, number.start))
        )
        if not is_pronoun:
            mentions.append(Mention(number.text, number.value, number.start, "words", number.end))
    return mentions


def _before(text: str, place: int) -> str:
    return text[max(place - 12, 0) : place]

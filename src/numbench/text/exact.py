"""The exact values of the numbers that a text mentions, and how to write one down."""

import math
import re
from decimal import Decimal
from fractions import Fraction
from typing import Literal, NamedTuple

from numbench.text.mentions import Mention, find_mentions
from numbench.text.number_words import value_of_words
from numbench.text.replies import Value

Form = Literal["digits", "scientific", "words", "fraction"]

_PART = r"(?:[0-9]{1,3}(?:,[0-9]{3}){1,20}|[0-9]{1,100})"
_FRACTION = re.compile(
    rf"""(?<![0-9/]) (?<![0-9]\.)
         (?: (?:(?P<whole>{_PART})[ ])? (?P<above>{_PART}) [ ]?[/⁄][ ]? (?P<below>-?{_PART})
             (?![0-9/]|\.[0-9])
           | (?:(?P<tex_whole>{_PART})[ ]?)?
             \\[dt]?frac\{{(?P<tex_above>-?{_PART})\}}\{{(?P<tex_below>-?{_PART})\}} )""",
    re.VERBOSE,
)
_NAMED_PARTS = {"half": 2, "halves": 2, "third": 3, "quarter": 4, "fourth": 4, "fifth": 5}
_NAMED_PARTS |= {"sixth": 6, "seventh": 7, "eighth": 8, "ninth": 9, "tenth": 10}
_NAMED_PART = re.compile(rf"(?i)[ -]({'|'.join(_NAMED_PARTS)})s?\b", re.ASCII)
_ZEROS = {"k": 3, "m": 6, "b": 9, "bn": 9} | dict.fromkeys("万萬만", 4) | dict.fromkeys("亿億억", 8)
_ORDINAL = re.compile(r"(?:st|nd|rd|th)\b")
_HUGE_EXPONENT = re.compile(r"[eE][+-]?0*[1-9][0-9]{3}")
_NORMALISED = re.compile(r"[1-9](?:\.[0-9]+)?[eE].*")


class Exact(NamedTuple):
    """A number in a text. Its value is NaN if it is a formula, or digits such as `1,2,3`."""

    value: Value
    form: Form
    start: int
    end: int


def find_exact(text: str) -> list[Exact]:
    """The numbers of a text in plain writing, in order, without names and ordinals."""
    fractions = {match.end(): match for match in _FRACTION.finditer(text)}
    # With digits in a fraction's place, its sign and any formula round it are found as usual.
    mentions = find_mentions(_FRACTION.sub(lambda match: "1" * len(match[0]), text))
    return [
        _exact(mention, text, fractions.get(mention.end))
        for mention in mentions
        if mention.kind != "name" and not _ORDINAL.match(text, mention.end)
    ]


def format_exact(value: Fraction) -> str:
    """Write a value as a decimal with no exponent or, if that would not end, as a fraction."""
    places = value.denominator.bit_length()
    scaled = value * 10**places
    if scaled.denominator != 1:
        return str(value)
    return f"{Decimal(f'{scaled}e-{places}'):f}".rstrip("0").rstrip(".")


def _exact(mention: Mention, text: str, fraction: re.Match[str] | None) -> Exact:
    end, value = mention.end, math.nan
    sign = int(math.copysign(1, mention.value))
    if math.isnan(mention.value) or _HUGE_EXPONENT.search(mention.text):
        return Exact(value, "digits", mention.start, end)
    if fraction:
        is_alone = len(mention.text) == len(fraction[0])
        return Exact(
            sign * _quotient(fraction) if is_alone else value, "fraction", mention.start, end
        )
    if mention.kind == "words":
        spelt = sign * Fraction(value_of_words(mention.text))
        if part := _NAMED_PART.match(text, end):
            return Exact(
                spelt / _NAMED_PARTS[part[1].lower()], "fraction", mention.start, part.end()
            )
        return Exact(spelt, "words", mention.start, end)
    written = text[mention.start : end]
    if mention.text not in written:  # It ran into a fraction.
        return Exact(value, "digits", mention.start, end)
    number = sign * Fraction(Decimal(re.sub(r"[^0-9.eE+-]", "", mention.text)))
    if mention.kind == "scaled":
        number *= _scale(written.rpartition(mention.text)[2].strip().casefold())
    form: Form = "scientific" if _NORMALISED.fullmatch(mention.text) else "digits"
    return Exact(number, form, mention.start, end)


def _scale(word: str) -> int:
    if word in _ZEROS:
        return 10 ** _ZEROS[word]
    return int(value_of_words(f"one {word}"))


def _quotient(match: re.Match[str]) -> Value:
    whole, above, below = (
        int((match[name] or match[f"tex_{name}"] or "0").replace(",", ""))
        for name in ("whole", "above", "below")
    )
    return whole + Fraction(above, below) if below else math.nan

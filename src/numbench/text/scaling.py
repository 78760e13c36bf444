"""Change a row's numbers so that their order, their equalities and their sums still hold."""

import re
from collections.abc import Iterator, Sequence
from decimal import Decimal
from fractions import Fraction
from itertools import pairwise

from numbench.text.changes import NumberedText, cased_like, in_threes
from numbench.text.exact import format_exact
from numbench.text.notation import Notation, Written, write_like
from numbench.text.number_words import find_number_words, in_words, value_of_words
from numbench.text.rewrite import Edit, rewrite

_YEAR = re.compile("1[5-9][0-9]{2}|20[0-9]{2}")
_TIME = re.compile(r"\b\d\d?:\d\d\b")
_PRONOUN = re.compile(r"(?i)\b(?:no|the|this|that|which|any) one\b|\bone of\b")
_MOST_DIGITS, _MOST_IN_WORDS = 100, 10**15


class Scaling:
    """Multiplies the numbers of one row's texts by a factor. Years move by as much instead."""

    def __init__(self, row: Sequence[NumberedText], factor: int, notation: Notation) -> None:
        self._factor, self._notation = factor, notation
        numerals = [number for text in row for number in _numerals(text)]
        self.values = {value for text in row for value in values_in(text)}
        self._years = {_value(number) for number in numerals if _YEAR.fullmatch(number.plain)}
        if not all(a < b for a, b in pairwise(map(self._moved, sorted(self.values)))):
            self._years = set()

    def __call__(self, text: str) -> str:
        """Rewrite a text of the row, or an answer to it."""
        numbered, edits = NumberedText(text, self._notation), []
        for number in _numerals(numbered):
            new = _like(number.plain, self._moved(_value(number)))
            old = text[number.start : number.end]
            edits.append(numbered.edit(number, write_like(new, old, self._notation)))
        for start, end, value in _words(text):
            words = in_words(format_exact(self._moved(value)))
            edits.append(Edit(start, end, cased_like(text[start:end].split()[0], words)))
        return rewrite(text, sorted(edits)).text

    def _moved(self, value: Fraction) -> Fraction:
        return value + self._factor if value in self._years else value * self._factor


def values_in(text: NumberedText) -> set[Fraction]:
    """The values that scaling would move."""
    return {*map(_value, _numerals(text)), *(value for *_, value in _words(text.text))}


def _numerals(text: NumberedText) -> Iterator[Written]:
    times = {at for time in _TIME.finditer(text.text) for at in range(*time.span())}
    for number in text.numbers:
        is_numeral = not number.plain.isalpha() and len(number.plain) <= _MOST_DIGITS
        if is_numeral and number.start not in times:
            yield number


def _words(text: str) -> Iterator[tuple[int, int, Fraction]]:
    pronouns = {at for found in _PRONOUN.finditer(text) for at in range(*found.span())}
    for number in find_number_words(text):
        if number.start not in pronouns and number.value < _MOST_IN_WORDS:
            yield number.start, number.end, Fraction(value_of_words(number.text))


def _value(number: Written) -> Fraction:
    return Fraction(Decimal(number.plain.replace(",", "")))


def _like(plain: str, value: Fraction) -> str:
    """Write a value with a numeral's leading zeros, separators and decimal places."""
    old_whole, point, old_decimals = plain.partition(".")
    whole, _, decimals = format_exact(value).partition(".")
    whole = in_threes(whole) if "," in old_whole else whole.zfill(len(old_whole))
    return whole + point + decimals.ljust(len(old_decimals), "0")

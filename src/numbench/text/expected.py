"""Read the gold answer, and check a reply against it in scale, sign and precision."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from typing import Self

from numbench.text.asked import Asked
from numbench.text.marks import find_marks
from numbench.text.quantities import CURRENCY, MOST_DIGITS, SCALES, SHORT_SCALES, Quantity
from numbench.text.reader import Stated, marked_answer
from numbench.text.replies import plain_answer, without_latex

_BEFORE_NUMBER = re.compile(r"(?i)[\s'\"~≈+$]*(?:(?:about|approx\w*\.?|around|[A-Z]{3}) )?\s*")
_UNIT = re.compile(r"[^\w\n]{0,3}(?:[^\W\d]+[^\w\n]{0,3}){0,3}")
_TRAILING_MINUS = re.compile(r"(.*\d)-")  # As ledgers write it.

_LARGE = "|".join(word for word, size in SCALES.items() if size >= 1000)
# `in millions`, `thousands of dollars`, `How many dozen`, `$m` and `$'000`, but no `5 million`.
_NAMED_SCALE = re.compile(
    rf"""(?i) (?! \B\w | [ ] )  # Skip spaces and the insides of words, for speed.
     (?: \b (?:in|how[ ]many) [ ] (?:{CURRENCY}[ ]?)? (?P<after_in>{_LARGE}|dozen)s?\b
       | \b (?P<of_money>{_LARGE})s[ ]of[ ](?:US[ ])?(?:dollars|euros|pounds|{CURRENCY})
       | {CURRENCY} [ ]?['’]? (?P<after_currency>{_LARGE}|mn?|mm|bn|k|000)s?\b (?![.,]?\d)
       | \( (?P<bracketed>{_LARGE}|['’]?000)s? \) )""",
    re.VERBOSE,
)
_SCALE_NAMES = SCALES | SHORT_SCALES | {"000": 1000}
_PERCENT_NAMES = ("%", "percent", "percentage", "per cent")
_ASKS_ROUNDING = re.compile(
    r"(?i)\bround(?:ed|ing)? (?:to|off|up|down|your|the answer|it)\b|\bnearest\b|\bdecimal place"
)
_ASKS_CHANGE = re.compile(r"(?i)(?<!much )\b(?:changed?|growth|increase)\b[^.?]*(?:\?|\.?\s*\Z)")


@lru_cache(maxsize=2**15)  # Telling what a file holds, and then grading it, read the same answers.
def read_gold_answer(cell: str, decimal: str = "point") -> Quantity | None:
    """Read a gold answer: one number with at most its unit, or a solution that marks one."""
    asked, cell = Asked(decimal=decimal), cell.strip()
    if find_marks(cell):
        marked = marked_answer(plain_answer(cell, decimal), asked)
        return marked[0].quantity if marked else None
    if len(cell) > 2 * MOST_DIGITS:
        return None
    text = without_latex(f"-{cell[:-1]}" if _TRAILING_MINUS.fullmatch(cell) else cell)
    if len(numbers := asked.quantities_in(text)) != 1:
        return None
    (number,) = numbers
    is_alone = _BEFORE_NUMBER.fullmatch(text, 0, number.start) and _UNIT.fullmatch(text, number.end)
    return number if is_alone and number.role in ("amount", "percentage", "year") else None


@lru_cache(maxsize=64)  # A file's rows share a few.
def read_scale(name: str) -> Fraction | None:
    """Return the factor of a scale such as `million` or `percent`: 1 if empty, None if unknown."""
    name = name.strip().lower()
    if name in ("", "none", "1", "unit", "units", "ones"):
        return Fraction(1)
    if name in _PERCENT_NAMES:
        return Fraction(1, 100)
    if re.fullmatch("10{3,12}", digits := name.replace(",", "")):
        return Fraction(digits)
    size = _SCALE_NAMES.get(name.removesuffix("s")) or next(iter(scales_named_in(name)), None)
    return Fraction(size) if size else None


@dataclass(frozen=True)
class Expected:
    """A gold answer, with the scales, signs and rounding in which a reply may give it.

    Most replies need little of that, so the question is searched only when one does.
    """

    value: Fraction
    is_percentage: bool  # Then the value is the share: 0.2 for 20%.
    _answer: Quantity
    _asked: Asked
    _context: str
    _size: Fraction  # Of the scale that is given with the answer.

    @classmethod
    def of(cls, answer: Quantity, asked: Asked, context: str = "", scale: str = "") -> Self:
        """Interpret a gold answer by its question, its context and any scale that is given."""
        size = read_scale(scale) or Fraction(1)
        is_percentage = answer.role == "percentage" or size < 1
        value = answer.value / 100 if is_percentage else answer.value
        return cls(value, is_percentage, answer, asked, context, size)

    def in_its_terms(self, stated: Stated, named: Sequence[int] = ()) -> Fraction:
        """Convert a reply's number to the gold answer's scale, by the nearest valid reading.

        `named` holds any scale that the reply names apart from its number.
        """
        readings = self._readings(stated.quantity, named)
        if stated.is_fall:
            falls = [-abs(reading) for reading in readings]
            # If a change is asked for, a decrease is negative.
            readings = falls if _ASKS_CHANGE.search(self._asked.question) else readings + falls
        if self.value in readings:
            return self.value
        nearest = min(readings, key=lambda reading: abs(reading - self.value))
        if self._size > 1 and nearest * self.value < 0:  # For -19 million, `19` is no 0.000019.
            return min(readings, key=lambda reading: abs(reading + self.value))
        return nearest

    def agrees_with(self, value: Fraction, tolerance: Fraction) -> bool:
        """Return whether a value is the answer, within the allowed rounding or `tolerance`."""
        if value == self.value:
            return True
        return abs(value - self.value) <= max(self._rounded_to() / 2, tolerance * abs(self.value))

    def _readings(self, number: Quantity, named: Sequence[int]) -> list[Fraction]:
        """Return each value that a reply's number can mean."""
        if number.role == "percentage":  # Where only one has the sign, 20% is both 0.2 and 20.
            share = number.value / 100
            return [share] if self.is_percentage else [share, number.value]
        if self.is_percentage:
            return [number.value, number.value / 100]
        scales = self._scales()
        units = [1] if self._answer.scale > 1 else scales
        if number.scale > 1:
            said = [number.scale]
        elif self._asked.wanted == "scaled":
            said = [1, *named]
        else:
            # It may leave a scale unsaid. But nobody writes dozens out in full: 84 is not 7 dozen.
            said = scales if scales == [SCALES["dozen"]] else list({1, *scales})
        readings = [
            number.number if scale == unit else number.number * scale / unit
            for scale in said
            for unit in units
        ]
        if number.scale > 1 and number.scale in self._story_scales():
            readings.append(number.number)
        return readings

    def _named_scales(self) -> list[int]:
        """Return the scale that is given with the answer or named in the question, if any."""
        if self._size > 1:
            return [int(self._size)]
        return [*scales_named_in(self._asked.question)[-1:]]

    def _scales(self) -> list[int]:
        """Return what the answer may count in: 1, or a million where 412 means $412 million."""
        # A document's scale need not hold for an answer such as a count.
        return self._named_scales() or [*scales_named_in(self._context), 1]

    def _story_scales(self) -> set[int]:
        """Return the scales of the question's own numbers, which a reply may repeat."""
        return set() if self._named_scales() else {x.scale for x in self._asked.numbers}

    def _rounded_to(self) -> Fraction:
        """Return the answer's last place if a reply may be more precise, and else 0."""
        answer = self._answer
        has_scale = self.is_percentage or answer.scale > 1 or max(self._scales()) >= 1000
        may_round = has_scale or answer.places >= 2 or _ASKS_ROUNDING.search(self._asked.question)
        if not may_round or answer.form == "fraction":
            return Fraction(0)
        return Fraction(answer.scale, 100 if self.is_percentage else 1) / 10**answer.places


@lru_cache(maxsize=64)  # Several questions share a context.
def scales_named_in(text: str) -> tuple[int, ...]:
    """Return the scales that a text names as a heading does, such as with `in millions`."""
    names = (match[match.lastindex or 0] for match in _NAMED_SCALE.finditer(text))
    return tuple(dict.fromkeys(_SCALE_NAMES[name.lower().lstrip("'’")] for name in names))

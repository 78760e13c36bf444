"""Read the gold answer, and check a reply against it in scale, sign and precision."""

import re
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
    rf"""(?i) \b (?:in|how[ ]many) [ ] (?:{CURRENCY}[ ]?)? (?P<after_in>{_LARGE}|dozen)s?\b
       | \b (?P<of_money>{_LARGE})s[ ]of[ ](?:US[ ])?(?:dollars|euros|pounds|{CURRENCY})
       | {CURRENCY} [ ]?['’]? (?P<after_currency>{_LARGE}|mn?|mm|bn|k|000)s?\b (?![.,]?\d)
       | \( (?P<bracketed>{_LARGE}|['’]?000)s? \)""",
    re.VERBOSE,
)
_SCALE_NAMES = SCALES | SHORT_SCALES | {"000": 1000}
_PERCENT_NAMES = ("%", "percent", "percentage", "per cent")
_ASKS_ROUNDING = re.compile(
    r"(?i)\bround(?:ed|ing)? (?:to|off|up|down|your|the answer|it)\b|\bnearest\b|\bdecimal place"
)
_ASKS_CHANGE = re.compile(r"(?i)(?<!much )\b(?:changed?|growth|increase)\b[^.?]*(?:\?|\.?\s*\Z)")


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


def read_scale(name: str) -> Fraction | None:
    """Return the factor of a scale such as `million` or `percent`: 1 if empty, None if unknown."""
    name = name.strip().lower()
    if name in ("", "none", "1", "unit", "units", "ones"):
        return Fraction(1)
    if name in _PERCENT_NAMES:
        return Fraction(1, 100)
    if re.fullmatch("10{3,12}", digits := name.replace(",", "")):
        return Fraction(digits)
    size = _SCALE_NAMES.get(name.removesuffix("s")) or next(iter(_scales_named_in(name)), None)
    return Fraction(size) if size else None


@dataclass(frozen=True)
class Expected:
    """A gold answer, with the scales, signs and rounding in which a reply may give it."""

    value: Fraction
    # What the answer counts in: 1, or a million where 412 means $412 million. It can be unclear.
    units: tuple[int, ...] = (1,)
    bare_scales: tuple[int, ...] = (1,)  # The scales that a reply's number may leave unsaid.
    story_scales: tuple[int, ...] = ()  # The question's own scales, which a reply may repeat.
    is_percentage: bool = False  # Then the value is the share: 0.2 for 20%.
    is_change: bool = False  # Then a decrease is negative.
    rounded_to: Fraction = Fraction(0)  # Its last place, if a reply may be more precise.

    @classmethod
    def of(cls, answer: Quantity, asked: Asked, context: str = "", scale: str = "") -> Self:
        """Interpret a gold answer by its question, its context and any scale that is given."""
        size = read_scale(scale) or Fraction(1)
        is_percentage = answer.role == "percentage" or size < 1
        named = [int(size)] if size > 1 else [*_scales_named_in(asked.question)[-1:]]
        # A document's scale need not hold for an answer such as a count.
        scales = [1] if is_percentage else named or [*_scales_named_in(context), 1]
        has_scale = is_percentage or answer.scale > 1 or max(scales) >= 1000
        may_round = has_scale or answer.places >= 2 or _ASKS_ROUNDING.search(asked.question)
        share = Fraction(answer.scale, 100 if is_percentage else 1)
        last_place = share / 10**answer.places
        return cls(
            value=answer.number * share,
            units=(1,) if answer.scale > 1 else tuple(scales),
            # Nobody writes a count in dozens out in full, so 84 is not 7 dozen.
            bare_scales=tuple(scales if scales == [SCALES["dozen"]] else {1, *scales}),
            story_scales=() if named else tuple({number.scale for number in asked.numbers} - {1}),
            is_percentage=is_percentage,
            is_change=bool(_ASKS_CHANGE.search(asked.question)),
            rounded_to=last_place if may_round and answer.form != "fraction" else Fraction(0),
        )

    def in_its_terms(self, stated: Stated) -> Fraction:
        """Convert a reply's number to the gold answer's scale, by the nearest valid reading."""
        number = stated.quantity
        if number.role == "percentage":  # Where only one has the sign, 20% is both 0.2 and 20.
            readings = [number.value / 100]
            if not self.is_percentage:
                readings.append(number.value)
        elif self.is_percentage:
            readings = [number.value, number.value / 100]
        else:
            scales = [number.scale] if number.scale > 1 else self.bare_scales
            readings = [number.number * scale / unit for scale in scales for unit in self.units]
            if number.scale in self.story_scales:
                readings.append(number.number)
        if stated.is_fall:
            falls = [-abs(reading) for reading in readings]
            readings = falls if self.is_change else readings + falls
        return min(readings, key=lambda reading: abs(reading - self.value))

    def agrees_with(self, value: Fraction, tolerance: Fraction) -> bool:
        """Return whether a value is the answer, within the allowed rounding or `tolerance`."""
        return abs(value - self.value) <= max(self.rounded_to / 2, tolerance * abs(self.value))


@lru_cache(maxsize=64)  # Several questions share a context.
def _scales_named_in(text: str) -> tuple[int, ...]:
    names = (match[match.lastindex or 0] for match in _NAMED_SCALE.finditer(text))
    return tuple(dict.fromkeys(_SCALE_NAMES[name.lower().lstrip("'’")] for name in names))

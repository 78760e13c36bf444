"""Rewrites that change one thing about a text's numbers: their exact value, size or format.

Each gives text that a person could have written, so that a model can react only to the change
itself. `3.6 billion` keeps its scale word, a year stays a year, and a new numeral has the digits
and separators of the old one.
"""

import re
from collections.abc import Callable, Iterable
from fractions import Fraction
from typing import Literal, NamedTuple

from numbench.text.arms import CARDINAL, TOKEN, other_words
from numbench.text.notation import PLAIN, Notation, find_written, write_like
from numbench.text.number_words import in_words
from numbench.text.numerals import format_exact
from numbench.text.quantities import Quantity, find_quantities
from numbench.text.rewrite import Edit, Rewritten, rewrite

NumberKind = Literal[
    "amount",  # The only kind with a size and a format. A percentage is one too.
    "year",
    "position",  # An ordinal, or a day of a month.
    "code",  # A telephone number, or the digits of `KL341`.
    "expression",  # A whole time, date, ratio or power.
    "fraction",
]
LAST_COMMON_DAY = 28  # Every month has it.
_SHORTEST_CODE = 3  # Digits within a word. Fewer belong to a name.
_LONGEST_COUNT = 9  # Digits. People group a longer amount, or give it a unit.
_SUFFIXES = {1: "st", 2: "nd", 3: "rd"}
_LONGEST_MONTH = 31
_DIGITS = re.compile(r"\d+")
_LETTERS = re.compile("[A-Za-z]*")
_HYPHEN = re.compile(r"[-–](?=\w)")
_BETWEEN_NUMBERS = re.compile("[,/:]? ?")


class Number(NamedTuple):
    """A quantity of a text, with its kind and its numeral as it is written."""

    quantity: Quantity
    kind: NumberKind
    spelling: str

    @property
    def is_in_words(self) -> bool:
        return self.spelling[0].isalpha()

    @property
    def is_one(self) -> bool:
        """Whether it is the word `one`, which another number can seldom replace: `one day`."""
        return self.spelling.lower() == "one"

    @property
    def has_exponent(self) -> bool:
        return self.kind == "amount" and not self.is_in_words and "e" in self.spelling.lower()

    @property
    def is_bare(self) -> bool:
        """Whether it is a whole number in digits, with no sign, separator, scale or unit."""
        span = self.quantity.start, self.quantity.end
        return self.spelling.isdecimal() and span == self.quantity.numeral


def find_numbers(text: str, notation: Notation) -> list[Number]:
    """Return the numbers that a rewrite may change, in order.

    Short digits within a name, as in `B2B` and `10-K`, are part of a word and are left out.
    """
    numbers = (
        Number(quantity, "amount", text[slice(*quantity.numeral)])
        for quantity in _with_whole_expressions(find_quantities(text, notation))
    )
    return [number._replace(kind=kind) for number in numbers if (kind := _kind(number))]


def is_year(digits: str) -> bool:
    """Return whether these digits, standing alone, would be read as a year."""
    return [quantity.role for quantity in find_quantities(digits)] == ["year"]


def _with_whole_expressions(quantities: list[Quantity]) -> list[Quantity]:
    """Join the parts of each expression, such as the two of `9:30`, into one quantity."""
    joined: list[Quantity] = []
    for quantity in quantities:
        last = joined[-1] if joined else None
        if last and last.role == quantity.role == "expression" and quantity.start - last.end < 2:
            numeral = last.numeral[0], quantity.numeral[1]
            joined[-1] = last._replace(end=quantity.end, numeral=numeral)
        else:
            joined.append(quantity)
    return joined


def _kind(number: Number) -> NumberKind | None:
    """Classify a number, or return None if no rewrite may change it."""
    quantity, spelling = number.quantity, number.spelling
    if quantity.role == "name":
        if not spelling.isdecimal() or len(spelling) < _SHORTEST_CODE:
            return None
        return "year" if is_year(spelling) else "code"
    if quantity.role in ("year", "expression"):
        return quantity.role
    if quantity.role in ("day", "ordinal"):
        return "position"
    if quantity.form == "fraction":
        return "fraction"
    if spelling.isdecimal() and not quantity.unit and quantity.scale == 1:
        has_leading_zero = len(spelling) > 1 and int(spelling[0]) == 0
        if has_leading_zero or len(spelling) > _LONGEST_COUNT:
            return "code"
    return "amount"


class NumberedText:
    """A text with its numbers, and the ways to rewrite them."""

    def __init__(self, text: str, notation: Notation = PLAIN) -> None:
        self.text, self.notation = text, notation
        self.numbers = find_numbers(text, notation)

    def with_numerals(self, spellings: Iterable[str]) -> str:
        """Return the text with a new spelling for each numeral. Signs, units and scales stay."""
        return self._edited(map(self._edit, self.numbers, spellings))

    def spell(self, number: Number, size: Fraction) -> str:
        """Write `size`, a value without sign or scale, in the same format as `number`."""
        if number.is_in_words:
            return cased_like(number.spelling, in_words(format_exact(size)))
        if number.kind == "fraction":
            return str(size)
        if number.has_exponent:
            _, letter, power = re.split("([eE])", number.spelling)
            mantissa = format_exact(size / Fraction(10) ** int(power))
            return write_like(mantissa, "", self.notation) + letter + power
        return self.respell(number, lambda old: _like(old, size))

    def respell(self, number: Number, change: Callable[[str], str]) -> str:
        """Apply `change` to the plain form of each numeral in a number's spelling."""
        spelling, notation = number.spelling, self.notation
        if spelling.isascii() and spelling.isdecimal() and notation == PLAIN:
            return change(spelling)
        edits = (
            Edit(start, end, write_like(change(plain), spelling[start:end], notation))
            for start, end, plain in find_written(spelling, notation)
        )
        return rewrite(spelling, edits).text

    def letters_after(self, number: Number) -> str:
        """Return the letters that directly follow a number, such as the `cm` of `12cm`."""
        letters = _LETTERS.match(self.text, number.quantity.end)
        return letters[0] if letters else ""

    def nudged(self, step: int) -> str:
        """Move each last digit by `step`, 1 or -1, or the other way where that would not fit."""

        def nudge(number: Number) -> str:
            size = abs(number.quantity.number)
            if number.kind == "fraction" or number.is_one or number.has_exponent:
                return number.spelling
            if number.kind == "expression":
                return self.respell(number, lambda part: _nudge_part(part, step))
            if number.kind == "year":
                return self.spell(number, size + step)
            if number.kind == "position":
                return self.spell(number, _nudge_position(size, step))
            if number.is_in_words:
                return self.spell(number, _nudge_words(size, step))
            return self.respell(number, lambda numeral: _nudge(numeral, step))

        return self.with_numerals(map(nudge, self.numbers))

    def enlarged(self) -> str:
        """Put three digits before each amount, or make one in words a thousand times as large.

        A percentage gains only one digit, since few run to thousands.
        """

        def enlarge(number: Number) -> str:
            is_percentage = number.quantity.unit == "%"
            if number.is_in_words:
                factor = 10 if is_percentage else 1000
                return self.spell(number, factor * abs(number.quantity.number))
            return self.respell(number, lambda old: _prefixed("8" if is_percentage else "482", old))

        return self._with_amounts(enlarge)

    def shrunk(self) -> str:
        """Cut each amount's integer part down to one digit."""

        def shrink(number: Number) -> str:
            if number.is_in_words:
                size = format_exact(abs(number.quantity.number))
                return self.spell(number, Fraction(_shrink(size)))
            return self.respell(number, _shrink)

        return self._with_amounts(shrink)

    def reformatted(self) -> str:
        """Spell each amount another way: 1250 as 1,250 and back, 7 as 7.0, and $7 as $7.00.

        A word stays a word. As digits it would also change whether the text has any.
        """

        def reformat(number: Number) -> str:
            if number.is_in_words or self.letters_after(number):
                return number.spelling
            is_price = number.quantity.unit not in ("", "%") and number.quantity.scale == 1
            return self.respell(number, lambda old: _reformat(old, ".00" if is_price else ".0"))

        return self._with_amounts(reformat)

    def without_numbers(self) -> str:
        """Delete each whole quantity, with the hyphen of `7-yard` and the comma of `5, 2019`."""
        edits: list[Edit] = []
        for quantity, _, _ in self.numbers:
            start, hyphen = quantity.start, _HYPHEN.match(self.text, quantity.end)
            if edits and _BETWEEN_NUMBERS.fullmatch(self.text[edits[-1].end : start]):
                start = edits[-1].end
            edits.append(Edit(start, hyphen.end() if hyphen else quantity.end, ""))
        return self._edited(edits)

    def without_other_words(self) -> str:
        """Keep the numbers, and delete as many other words as they take up."""
        count = sum(len(self.text[x.start : x.end].split()) for x, _, _ in self.numbers)
        return self._edited(Edit(*span, "") for span in other_words(self.text, count, seed=0))

    def with_placeholders(self) -> str:
        """Write the placeholder for each number, as `masked` does."""
        return self._edited(_placeholders(self.text, self.notation))

    def with_other_words_masked(self) -> str:
        """Keep the numbers, and write as many placeholders for other words instead."""
        spans = other_words(self.text, len(_placeholders(self.text, self.notation)), seed=0)
        return self._edited(Edit(*span, TOKEN, True) for span in spans)

    def _with_amounts(self, change: Callable[[Number], str]) -> str:
        return self.with_numerals(
            x.spelling if x.kind != "amount" or x.is_one or x.has_exponent else change(x)
            for x in self.numbers
        )

    def _edit(self, number: Number, new: str) -> Edit:
        """Return the edit that writes a new numeral. An ordinal gets the suffix that fits."""
        start, end = number.quantity.numeral
        if number.quantity.role != "ordinal" or new == number.spelling:
            return Edit(start, end, new)
        suffix = cased_like(self.text[end : number.quantity.end], _suffix(int(new[-2:])))
        return Edit(start, number.quantity.end, new + suffix)

    def _edited(self, edits: Iterable[Edit]) -> str:
        return rewrite(self.text, edits).text


class TracedText(NumberedText):
    """A text that remembers where each of its rewrites made its edits, by the new text."""

    def __init__(self, scanned: NumberedText) -> None:
        self.text, self.notation, self.numbers = scanned.text, scanned.notation, scanned.numbers
        self.rewrites: dict[str, Rewritten] = {}

    def _edited(self, edits: Iterable[Edit]) -> str:
        changing = (x for x in edits if x.replacement != self.text[x.start : x.end])
        rewritten = rewrite(self.text, changing)
        self.rewrites[rewritten.text] = rewritten
        return rewritten.text


def masked(text: str, notation: Notation = PLAIN) -> str:
    """Write the placeholder for each run of digits and each cardinal word, as the paper does."""
    return rewrite(text, _placeholders(text, notation)).text


def cased_like(original: str, words: str) -> str:
    """Give `words` the capitalisation of `original`."""
    if original.isupper():
        return words.upper()
    return words.capitalize() if original[0].isupper() else words


def _placeholders(text: str, notation: Notation) -> list[Edit]:
    numerals = find_written(text, notation)
    runs = [run for start, end, _ in numerals for run in _DIGITS.finditer(text, start, end)]
    return sorted(Edit(*x.span(), TOKEN, True) for x in (*runs, *CARDINAL.finditer(text)))


def _nudge(numeral: str, step: int) -> str:
    """Move the last digit by `step`, or the other way if it would carry or fall to 0 or 1."""
    head, last = numeral[:-1], int(numeral[-1])
    moved = f"{head}{last + step}"
    is_too_small = step < 0 and (moved == "1" or not moved.strip("0.,"))
    return moved if 0 <= last + step <= 9 and not is_too_small else f"{head}{last - step}"


def _nudge_words(size: Fraction, step: int) -> Fraction:
    """Move the last word before any scale: two million becomes three million."""
    numeral = format_exact(size)
    head = numeral.rstrip("0") if size >= 100 else numeral
    return Fraction(_nudge(head, step) + numeral[len(head) :])


def _nudge_position(position: Fraction, step: int) -> Fraction:
    """Move an ordinal or a day by `step`, but keep it a day that its month can have."""
    if position <= 1:
        return position + 1
    return position - 1 if LAST_COMMON_DAY <= position <= _LONGEST_MONTH else position + step


def _nudge_part(part: str, step: int) -> str:
    """Move one part of a time or date. Short parts go down, to stay a valid hour or month."""
    if is_year(part):
        return str(int(part) + step)
    if part.isdecimal() and len(part) <= 2:
        return str(int(part) - 1 if int(part) > 1 else int(part) + 1).zfill(len(part))
    return _nudge(part, step)


def _prefixed(digits: str, numeral: str) -> str:
    whole, decimals = _whole_and_decimals(numeral)
    larger = digits + (whole or "0")
    return (_in_threes(larger) if "," in numeral else larger) + decimals


def _shrink(numeral: str) -> str:
    """Keep the last integer digit, so that odd stays odd. 0 and 1 read badly, and gain 2."""
    whole, decimals = _whole_and_decimals(numeral)
    if len(whole) < 2:
        return numeral
    last = int(whole[-1])
    return f"{last + 2 if last < 2 else last}{decimals}"


def _reformat(numeral: str, zeros: str) -> str:
    whole, decimals = _whole_and_decimals(numeral)
    if "," in numeral:
        return whole + decimals
    if len(significant := whole.lstrip("0")) > 3:
        return _in_threes(significant) + decimals
    if decimals.endswith("0"):
        return (whole or "0") + decimals.rstrip("0").rstrip(".")
    return numeral + ("0" if decimals else zeros)


def _like(numeral: str, size: Fraction) -> str:
    """Write a size with a numeral's leading zeros, separators and decimal places."""
    old_whole, old_decimals = _whole_and_decimals(numeral)
    whole, decimals = _whole_and_decimals(format_exact(size))
    if "," in numeral:
        whole = _in_threes(whole)
    elif old_whole.startswith("0"):
        whole = whole.zfill(len(old_whole))
    return whole + (decimals or old_decimals[:1]).ljust(len(old_decimals), "0")


def _suffix(last_two: int) -> str:
    return "th" if 10 < last_two < 14 else _SUFFIXES.get(last_two % 10, "th")


def _whole_and_decimals(numeral: str) -> tuple[str, str]:
    whole, point, decimals = numeral.partition(".")
    return whole.replace(",", ""), point + decimals


def _in_threes(digits: str) -> str:
    """Group digits with commas. There can be too many of them for an int."""
    return ",".join(re.findall(".{1,3}", digits[::-1]))[::-1]

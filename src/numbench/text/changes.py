"""Rewrites that change one thing about a text's numbers: their exact value, size or format.

Unlike a placeholder they leave the text natural, so a model that never saw one is not startled.
All but the numbers stays as it is written, and a new number has the digits and marks of the old.
"""

import re
from collections.abc import Callable, Iterable

from numbench.text.arms import CARDINAL, CARDINALS, TOKEN, other_words
from numbench.text.notation import PLAIN, Notation, Written, find_written, write_like
from numbench.text.rewrite import Edit, rewrite

WORD_OF = {value: word for word, value in CARDINALS.items()}
_ORDINAL = re.compile(r"(?i)(?:st|nd|rd|th)\b")
_SUFFIXES = {1: "st", 2: "nd", 3: "rd"}
_JOINED_BEFORE = re.compile(r"(?:[A-Za-z]|\d[-:/.,]?)\Z")
_JOINED_AFTER = re.compile(r"[A-Za-z]|[-:/.,]?\d")
_DIGITS_OR_WORD = re.compile(r"\d+|\A[a-zA-Z]+\Z")


class NumberedText:
    """A text with its numerals and cardinal words, and the ways to rewrite them."""

    def __init__(self, text: str, notation: Notation = PLAIN) -> None:
        self.text, self._notation = text, notation
        words = (Written(*match.span(), match[0]) for match in CARDINAL.finditer(text))
        self.numbers = sorted([*find_written(text, notation), *words])

    def spellings(self) -> list[str]:
        """Each number as it is written."""
        return [self.text[number.start : number.end] for number in self.numbers]

    def with_numbers(self, spellings: Iterable[str]) -> str:
        """Put these in the places of the numbers. An ordinal gets the suffix that fits."""
        pairs = zip(self.numbers, spellings, strict=True)
        return self._edited(self.edit(number, new) for number, new in pairs)

    def edit(self, number: Written, new: str) -> Edit:
        """The edit that writes `new` for a number."""
        suffix = _ORDINAL.match(self.text, number.end) if number.plain.isdigit() else None
        if suffix is None or new == self.text[number.start : number.end]:
            return Edit(number.start, number.end, new)
        return Edit(number.start, suffix.end(), new and new + cased_like(suffix[0], _suffix(new)))

    def kind_of(self, number: Written) -> str:
        """What can stand in a number's place, such as a `word`, an `ordinal` or a `decimal`."""
        if (value := CARDINALS.get(number.plain.lower())) is not None:
            return "word" if value < 100 else "scale"
        if number.plain.isdigit() and _ORDINAL.match(self.text, number.end):
            return "ordinal"
        if self._is_joined(number):  # As in `M32XL` or `9:30`, which keep their shape.
            return re.sub("[0-9]", "0", number.plain)
        return "decimal" if "." in number.plain else "whole"

    def _is_joined(self, number: Written) -> bool:
        before = self.text[max(number.start - 2, 0) : number.start]
        return bool(_JOINED_BEFORE.search(before) or _JOINED_AFTER.match(self.text, number.end))

    def nudged(self, step: int) -> str:
        """Move each last digit by `step`, 1 or -1, or the other way where it would carry."""

        def nudge(last: int) -> int:
            return last + step if 0 <= (last % 10) + step <= 9 else last - step

        return self._changed(
            lambda numeral: numeral[:-1] + str(nudge(int(numeral[-1]))),
            lambda value: WORD_OF.get(nudge(int(value))),
        )

    def enlarged(self) -> str:
        """Put three digits before each numeral, and `thousand` after each cardinal word."""
        return self._changed(_enlarge, lambda value: f"{WORD_OF[value]} thousand")

    def shrunk(self) -> str:
        """Keep only the last digit of each number's whole part."""
        return self._changed(_shrink, lambda value: WORD_OF[value % 10])

    def reformatted(self) -> str:
        """Spell each numeral another way: 1250 as 1,250 and back, and 7 as 7.0.

        A word stays a word. As digits it would also change whether the text has any. Ordinals and
        digits inside a word have no other spelling.
        """
        spellings = zip(self.spellings(), self._respelt(_reformat, lambda value: None), strict=True)
        return self.with_numbers(
            old if self._is_joined(number) else new
            for number, (old, new) in zip(self.numbers, spellings, strict=True)
        )

    def without_numbers(self) -> str:
        return self.with_numbers([""] * len(self.numbers))

    def without_other_words(self) -> str:
        """Keep the numbers, and delete as many other words."""
        spans = other_words(self.text, len(self.numbers), seed=0)
        return self._edited(Edit(*span, "") for span in spans)

    def masked(self) -> str:
        """Write the placeholder for each run of digits and each cardinal word."""
        return self._edited(self._placeholders())

    def with_other_words_masked(self) -> str:
        """Keep the numbers, and write as many placeholders for other words."""
        spans = other_words(self.text, len(self._placeholders()), seed=0)
        return self._edited(Edit(*span, TOKEN, True) for span in spans)

    def _placeholders(self) -> list[Edit]:
        return [
            Edit(number.start + run.start(), number.start + run.end(), TOKEN, True)
            for number, spelling in zip(self.numbers, self.spellings(), strict=True)
            for run in _DIGITS_OR_WORD.finditer(spelling)
        ]

    def _changed(
        self, of_numeral: Callable[[str], str], of_word: Callable[[float], str | None]
    ) -> str:
        return self.with_numbers(self._respelt(of_numeral, of_word))

    def _respelt(
        self, of_numeral: Callable[[str], str], of_word: Callable[[float], str | None]
    ) -> Iterable[str]:
        def change(number: Written, spelling: str) -> str:
            value = CARDINALS.get(number.plain.lower())
            if value is not None:
                return cased_like(spelling, of_word(value) or spelling)
            if spelling == number.plain and self._notation == PLAIN:
                return of_numeral(spelling)
            return write_like(of_numeral(number.plain), spelling, self._notation)

        return map(change, self.numbers, self.spellings())

    def _edited(self, edits: Iterable[Edit]) -> str:
        return rewrite(self.text, edits).text


def _enlarge(numeral: str) -> str:
    whole, decimals = _whole_and_decimals(numeral)
    larger = f"482{whole or 0}"
    return (in_threes(larger) if "," in numeral else larger) + decimals


def _shrink(numeral: str) -> str:
    whole, decimals = _whole_and_decimals(numeral)
    return whole[-1:] + decimals


def _reformat(numeral: str) -> str:
    whole, decimals = _whole_and_decimals(numeral)
    if "," in numeral:
        return whole + decimals
    if len(significant := whole.lstrip("0")) > 3:
        return in_threes(significant) + decimals
    return numeral + ("0" if decimals else ".0")


def _suffix(numeral: str) -> str:
    last = int(re.sub(r"\D", "", numeral)[-2:] or 0)
    return "th" if 10 < last < 14 else _SUFFIXES.get(last % 10, "th")


def cased_like(model: str, word: str) -> str:
    if model.isupper():
        return word.upper()
    return word.capitalize() if model.istitle() else word


def _whole_and_decimals(numeral: str) -> tuple[str, str]:
    whole, point, decimals = numeral.partition(".")
    return whole.replace(",", ""), point + decimals


def in_threes(digits: str) -> str:
    """Group digits with commas. There can be too many of them for an int."""
    return ",".join(re.findall(".{1,3}", digits[::-1]))[::-1]

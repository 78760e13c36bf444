"""Rewrites that change one thing about a text's numbers: their exact value, size or format.

Unlike a placeholder they leave the text natural, so a model that never saw one is not startled.
"""

import re
from collections.abc import Callable

from numbench.text.arms import CARDINALS, NUMBER, other_words
from numbench.text.rewrite import Edit, rewrite

_WORD_OF = {value: word for word, value in CARDINALS.items()}


def holds_number(text: str) -> bool:
    """Whether a text has a numeral or a cardinal word."""
    return NUMBER.search(text) is not None


def nudge_values(text: str, step: int) -> str:
    """Move each number's last digit by `step`, 1 or -1, or the other way where it would carry."""

    def nudge(last: int) -> int:
        return last + step if 0 <= (last % 10) + step <= 9 else last - step

    def in_words(value: float) -> str | None:
        return _WORD_OF.get(nudge(int(value)))

    return _change(text, lambda numeral: numeral[:-1] + str(nudge(int(numeral[-1]))), in_words)


def enlarge_values(text: str) -> str:
    """Put three digits before each numeral, and `thousand` after each cardinal word."""

    def enlarge(numeral: str) -> str:
        whole, decimals = _whole_and_decimals(numeral)
        return _grouped_like(numeral, f"482{whole or 0}") + decimals

    return _change(text, enlarge, lambda value: f"{_WORD_OF[value]} thousand")


def shrink_values(text: str) -> str:
    """Keep only the last digit of each number's whole part."""

    def shrink(numeral: str) -> str:
        whole, decimals = _whole_and_decimals(numeral)
        return whole[-1:] + decimals

    return _change(text, shrink, lambda value: _WORD_OF[value % 10])


def reformat_values(text: str) -> str:
    """Spell each value another way: 1250 as 1,250 and back, 7 as 7.0, and `two` as 2."""

    def reformat(numeral: str) -> str:
        whole, decimals = _whole_and_decimals(numeral)
        if "," in numeral:
            return whole + decimals
        if len(significant := whole.lstrip("0")) > 3:
            return _grouped_like(",", significant) + decimals
        return numeral + ("0" if decimals else ".0")

    return _change(text, reformat, lambda value: f"{value:.0f}")


def delete_other_words(text: str, seed: int = 0) -> str:
    """Keep the numbers, and delete as many other words as there are numbers."""
    spans = other_words(text, len(NUMBER.findall(text)), seed)
    return rewrite(text, [Edit(*span, "") for span in spans]).text


def _change(
    text: str, of_numeral: Callable[[str], str], of_word: Callable[[float], str | None]
) -> str:
    def replace(match: re.Match[str]) -> str:
        value = CARDINALS.get(match[0].lower())
        if value is None:
            return of_numeral(match[0])
        word = of_word(value) or match[0]
        return (
            word.upper()
            if match[0].isupper()
            else word.capitalize()
            if match[0].istitle()
            else word
        )

    return NUMBER.sub(replace, text)


def _whole_and_decimals(numeral: str) -> tuple[str, str]:
    whole, point, decimals = numeral.partition(".")
    return whole.replace(",", ""), point + decimals


def _grouped_like(model: str, digits: str) -> str:
    """The digits in groups of three, if `model` has a comma. There can be too many for an int."""
    return ",".join(re.findall(".{1,3}", digits[::-1]))[::-1] if "," in model else digits

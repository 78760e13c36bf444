"""How a model's tokenizer, or its number encoding, splits numbers."""

import random
from collections.abc import Callable
from itertools import accumulate, combinations
from statistics import fmean
from typing import Any, TypedDict

# Takes a text and a numeral that follows it, and returns the numeral's pieces, one for each token.
Splitter = Callable[[str, str], list[str]]

LENGTHS = range(1, 10)  # The digits before the point.
NOTATIONS: dict[str, Callable[[int], str]] = {
    "whole": str,
    "separators": lambda number: f"{number:,}",
    "decimal": lambda number: f"{number}.{number * 37 % 99 + 1:02}",
}
_AFTER_A_SPACE = "It is "
_OTHER_STARTS = {"sign": "It is -", "currency": "It is $"}
_COMPARED = range(4, 10)  # A shorter number is often one token, which has no cut to compare.
_SAMPLE = 100


class Lengths(TypedDict):
    """How the numbers of one notation are split, with an entry for each of `LENGTHS`."""

    tokens: list[float]  # The mean.
    examples: list[list[str]]
    # The share of pairs of unequal length that are cut at the same place values. It is None where
    # the tokens are not the number's digits.
    lined_up: float | None


class TokenFacts(TypedDict):
    """What is known of a model's tokens. Shares are in percent."""

    notations: dict[str, Lengths]
    alike_after: dict[str, float]  # The whole numbers that are split as they are after a space.


def describe_tokens(split: Splitter) -> TokenFacts:
    """Split a seeded sample of numbers of each length."""
    draw = random.Random(0)
    numbers = {n: [draw.randrange(10 ** (n - 1), 10**n) for _ in range(_SAMPLE)] for n in LENGTHS}
    notations = {
        name: _describe_notation(split, {n: list(map(write, numbers[n])) for n in LENGTHS})
        for name, write in NOTATIONS.items()
    }
    whole = [str(number) for n in LENGTHS[1:] for number in numbers[n]]  # One digit is never cut.
    alike = {
        name: round(100 * fmean(split(start, x) == split(_AFTER_A_SPACE, x) for x in whole), 1)
        for name, start in _OTHER_STARTS.items()
    }
    return {"notations": notations, "alike_after": alike}


def pieces_by_tokenizer(tokenizer: Any, before: str, numeral: str) -> list[str]:
    """Return the characters of a numeral that each token covers, by a `tokenizers.Tokenizer`."""
    text = before + numeral
    spans = tokenizer.encode(text, add_special_tokens=False).offsets
    return [text[max(start, len(before)) : end] for start, end in spans if end > len(before)]


def _describe_notation(split: Splitter, numerals: dict[int, list[str]]) -> Lengths:
    pieces = {n: [split(_AFTER_A_SPACE, numeral) for numeral in numerals[n]] for n in LENGTHS}
    return {
        "tokens": [round(fmean(map(len, pieces[n])), 2) for n in LENGTHS],
        "examples": [pieces[n][0] for n in LENGTHS],
        "lined_up": _share_lined_up(numerals, pieces),
    }


def _share_lined_up(
    numerals: dict[int, list[str]], pieces: dict[int, list[list[str]]]
) -> float | None:
    pairs = (pair for n in _COMPARED for pair in zip(numerals[n], pieces[n], strict=True))
    if not all(len(x) == 1 or sorted("".join(x)) == sorted(numeral) for numeral, x in pairs):
        return None
    agreements = [
        _cuts(shorter, _count_digits(numeral)) == _cuts(longer, _count_digits(numeral))
        for few, many in combinations(_COMPARED, 2)
        for numeral, shorter, longer in zip(numerals[few], pieces[few], pieces[many], strict=True)
    ]
    return round(100 * fmean(agreements), 1)


def _cuts(pieces: list[str], places: int) -> set[int]:
    """Return where tokens meet within the last `places` digits, counted from the right."""
    return {cut for cut in accumulate(map(_count_digits, pieces[:0:-1])) if 0 < cut < places}


def _count_digits(text: str) -> int:
    return sum(map(str.isdigit, text))

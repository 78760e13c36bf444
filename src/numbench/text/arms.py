"""The arms of the masking study: the paper's rule, and controls that take its effects apart.

An arm rewrites a text's numbers, often as a placeholder such as `<NUM>`. The paper calls that
masking, and so do the public functions here. In all other code a mask is the hidden numeral that a
model is to predict.
"""

import random
import re
from collections.abc import Callable, Sequence

from numbench.text.numerals import NUMERAL, digit_count, find_numerals
from numbench.text.rewrite import Edit, Rewritten, Span, rewrite

TOKEN = "<NUM>"
LARGEST_MAGNITUDE = 7
TRAINED_RANGE = 200

_TO_NINETEEN = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
    "fifteen sixteen seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
CARDINALS: dict[str, float] = {
    **{word: value for value, word in enumerate(_TO_NINETEEN.split())},
    **{word: 10 * tens for tens, word in enumerate(_TENS.split(), start=2)},
    **{"hundred": 1e2, "thousand": 1e3, "million": 1e6, "billion": 1e9, "trillion": 1e12},
}
CARDINAL = re.compile(rf"\b(?ai:{'|'.join(CARDINALS)})\b")
_DIGITS_OR_CARDINAL = re.compile(rf"[0-9]+|{CARDINAL.pattern}")
NUMBER = re.compile(f"{NUMERAL.pattern} | {CARDINAL.pattern}", re.VERBOSE)
_WORD = re.compile(r"\b[^\W\d_]+\b")


def mask_numbers(text: str, token: str = TOKEN) -> str:
    """Replace each run of digits and each cardinal word by `token`: Pei, Shi and Yang's rule."""
    return rewrite(text, _replace_numbers(text, token)).text


def mask_whole(text: str, token: str = TOKEN) -> str:
    """Write one token for a whole numeral such as `100.23`, and leave words such as `M32XL`."""
    return rewrite(text, _replace_whole_numerals(text, token)).text


def delete_numbers(text: str) -> str:
    """Remove each numeral and cardinal word, and leave no mark."""
    return rewrite(text, _delete_numbers(text)).text


def mask_shape(text: str) -> str:
    """Turn every digit to 0."""
    return rewrite(text, _zero_digits(text)).text


def mask_magnitude(text: str, token: str = TOKEN) -> str:
    """Replace each number by a token for its order of magnitude.

    It is `<NUM0>` below 1, `<NUM1>` below 10, and so on up to `<NUM7>`.
    """
    return rewrite(text, _replace_by_magnitude(text, token)).text


def mask_words(text: str, token: str = TOKEN, seed: int = 0) -> str:
    """Keep the numbers, and mask as many other words as `mask_numbers` would write tokens."""
    return rewrite(text, _replace_other_words(text, token, seed)).text


def shuffle_numbers(texts: Sequence[str], seed: int = 0) -> list[str]:
    """Shuffle the numbers of all the texts among the places where numbers stood."""
    return [shuffled.text for shuffled in apply_arm("shuffle", texts, seed=seed)]


def placeholder_tokens(token: str) -> list[str]:
    """Return every token that an arm can write: the plain one, then one for each magnitude."""
    stem, bracket = (token[:-1], token[-1]) if token[-1] in ">]" else (token, "")
    return [token, *(f"{stem}{order}{bracket}" for order in range(LARGEST_MAGNITUDE + 1))]


def _replace_numbers(text: str, token: str) -> list[Edit]:
    return [Edit(*match.span(), token, True) for match in _DIGITS_OR_CARDINAL.finditer(text)]


def _replace_whole_numerals(text: str, token: str) -> list[Edit]:
    spans = (match.span() for match in NUMBER.finditer(text))
    return [
        Edit(start, end, token, True)
        for start, end in spans
        if not text[start - 1 : start].isalpha() and not text[end : end + 1].isalpha()
    ]


def _delete_numbers(text: str) -> list[Edit]:
    return [Edit(*match.span(), "") for match in NUMBER.finditer(text)]


def _zero_digits(text: str) -> list[Edit]:
    return [Edit(*match.span(), "0" * len(match[0])) for match in re.finditer("[0-9]+", text)]


def _replace_by_magnitude(text: str, token: str) -> list[Edit]:
    by_order = placeholder_tokens(token)[1:]
    edits = []
    for match in NUMBER.finditer(text):
        word = match[0].lower()
        value = CARDINALS[word] if word in CARDINALS else float(word.replace(",", ""))
        order = digit_count(min(value, 10 ** (LARGEST_MAGNITUDE - 1))) if value >= 1 else 0
        edits.append(Edit(*match.span(), by_order[order], True))
    return edits


def other_words(text: str, count: int, seed: int) -> list[Span]:
    """Return the spans of up to `count` random words that are not number words."""
    words = [match.span() for match in _WORD.finditer(text) if match[0].lower() not in CARDINALS]
    return sorted(random.Random(f"{seed} {text}").sample(words, min(len(words), count)))


def _replace_other_words(text: str, token: str, seed: int) -> list[Edit]:
    spans = other_words(text, len(_replace_numbers(text, token)), seed)
    return [Edit(*span, token, True) for span in spans]


def _move_numerals(text: str, move: Callable[[int], int]) -> list[Edit]:
    """Apply `move` to each numeral's integer part, and keep its separators and decimals.

    `move` keeps the order, so labels that compare the numerals still hold.
    """
    edits = []
    for numeral in find_numerals(text):
        whole, point, decimals = numeral.text.partition(".")
        moved = move(int(whole.replace(",", "").lstrip("0") or 0))
        written = format(moved, "," if "," in whole else "") + point + decimals
        edits.append(Edit(numeral.start, numeral.end, written))
    return edits


def _move_beyond_range(text: str) -> list[Edit]:
    return _move_numerals(text, lambda whole: TRAINED_RANGE + 4 * whole)


def _move_far(text: str) -> list[Edit]:
    return _move_numerals(text, lambda whole: 1_000_000 * whole)


def _shuffle_numbers(texts: Sequence[str], seed: int) -> list[list[Edit]]:
    found = [list(NUMBER.finditer(text)) for text in texts]
    deck = [match[0] for matches in found for match in matches]
    random.Random(seed).shuffle(deck)
    return [[Edit(*match.span(), deck.pop()) for match in matches] for matches in found]


ARMS: dict[str, Callable[[Sequence[str], str, int], list[list[Edit]]]] = {
    "num": lambda texts, token, seed: [[] for _ in texts],
    "mask": lambda texts, token, seed: [_replace_numbers(text, token) for text in texts],
    "whole": lambda texts, token, seed: [_replace_whole_numerals(text, token) for text in texts],
    "delete": lambda texts, token, seed: [_delete_numbers(text) for text in texts],
    "shape": lambda texts, token, seed: [_zero_digits(text) for text in texts],
    "magnitude": lambda texts, token, seed: [_replace_by_magnitude(text, token) for text in texts],
    "shuffle": lambda texts, token, seed: _shuffle_numbers(texts, seed),
    "words": lambda texts, token, seed: [_replace_other_words(text, token, seed) for text in texts],
    "beyond": lambda texts, token, seed: [_move_beyond_range(text) for text in texts],
    "far": lambda texts, token, seed: [_move_far(text) for text in texts],
}


def apply_arm(arm: str, texts: Sequence[str], token: str = TOKEN, seed: int = 0) -> list[Rewritten]:
    """Rewrite texts as the arm named `arm` does, with `token` as the placeholder."""
    return list(map(rewrite, texts, ARMS[arm](texts, token, seed)))

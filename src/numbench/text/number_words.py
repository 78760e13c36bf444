"""English numbers in words: `four`, `twenty-one`, `a hundred and five`, `three point five`."""

import re

from numbench.text.arms import CARDINALS
from numbench.text.numerals import Numeral


def _any_word(least: float, most: float) -> str:
    return rf"(?:{'|'.join(w for w, value in CARDINALS.items() if least <= value <= most)})\b"


_BELOW_100 = rf"(?:{_any_word(20, 90)}(?:[- ]{_any_word(1, 9)})?|{_any_word(0, 19)})"
_BELOW_1000 = rf"(?:(?:{_BELOW_100}|a)[- ]hundred\b(?:(?: and)? {_BELOW_100})?|{_BELOW_100})"
_SCALE = _any_word(1e3, 1e12)
_WHOLE = (
    rf"(?:{_BELOW_1000}|a) {_SCALE}(?:,? {_BELOW_1000} {_SCALE}){{0,3}}"
    rf"(?:(?: and|,(?= \w+ hundred))? {_BELOW_1000})?|{_BELOW_1000}"
)
_NUMBER = re.compile(
    rf"\b(?P<whole>{_WHOLE})"
    rf"(?: point(?P<decimals>(?: {_any_word(0, 9)})+)(?: (?P<scale>{_SCALE}))?)?",
    re.IGNORECASE | re.ASCII,
)


def find_number_words(text: str) -> list[Numeral]:
    """The numbers that `text` spells out, in order."""
    return [Numeral(match[0], _value(match), *match.span()) for match in _NUMBER.finditer(text)]


def _value(match: re.Match[str]) -> float:
    total = group = 0
    for word in re.findall("[a-z]+", match["whole"].lower()):
        value = 1 if word == "a" else int(CARDINALS.get(word, 0))
        if value > 100:
            total, group = total + group * value, 0
        else:
            group = group * value if value == 100 else group + value
    decimals = "".join(str(CARDINALS[word]) for word in (match["decimals"] or "").lower().split())
    zeros = len(str(int(CARDINALS[(match["scale"] or "one").lower()]))) - 1
    return float(f"{total + group}.{decimals}e{zeros}")

"""English numbers in words: `four`, `twenty-one`, `a hundred and five`, `three point five`."""

import re
from decimal import Decimal

from numbench.text.arms import CARDINALS
from numbench.text.numerals import Numeral

_VALUES = {word: int(value) for word, value in CARDINALS.items()}
_VALUES |= {"quadrillion": 10**15, "quintillion": 10**18}
_WORDS = {value: word for word, value in _VALUES.items()}


def _any_word(least: float, most: float) -> str:
    """Return a pattern that matches any number word with a value from `least` to `most`."""
    return rf"(?:{'|'.join(w for w, value in _VALUES.items() if least <= value <= most)})\b"


_BELOW_100 = rf"(?:{_any_word(20, 90)}(?:[- ]{_any_word(1, 9)})?|{_any_word(0, 19)})"
_BELOW_1000 = rf"(?:(?:{_BELOW_100}|a)[- ]hundred\b(?:(?: and)? {_BELOW_100})?|{_BELOW_100})"
_SCALE = _any_word(1e3, 1e18)
_WHOLE = (
    rf"(?:{_BELOW_1000}|a) {_SCALE}(?:,? {_BELOW_1000} {_SCALE}){{0,5}}"
    rf"(?:(?: and|,(?= \w+ hundred))? {_BELOW_1000})?|{_BELOW_1000}"
)
# It is matched against lower case, and looks at a word's start first, for speed.
_NUMBER = re.compile(
    rf"\b(?=a[- ]|{'|'.join(_VALUES)})(?P<whole>{_WHOLE})"
    rf"(?: point(?P<decimals>(?: {_any_word(0, 9)})+)(?: (?P<scale>{_SCALE}))?)?",
    re.ASCII,
)


def find_number_words(text: str) -> list[Numeral]:
    """Return the numbers that `text` writes in words, in order."""
    return [
        Numeral(text[match.start() : match.end()], float(_value(match)), *match.span())
        for match in _NUMBER.finditer(_lower_ascii(text))
    ]


def value_of_words(words: str) -> Decimal:
    """Return the exact value of a number that `find_number_words` has found."""
    return _value(next(_NUMBER.finditer(_lower_ascii(words))))


def _lower_ascii(text: str) -> str:
    """Put A to Z in lower case. Unlike `str.lower`, it never moves an offset."""
    return text.encode("utf-8", "surrogatepass").lower().decode("utf-8", "surrogatepass")


def in_words(number: str) -> str:
    """Spell out a decimal such as `-12.5`, with at most 21 digits before its point."""
    whole, point, decimals = number.removeprefix("-").partition(".")
    words = ["minus"] if number.startswith("-") else []
    words.append(_whole_in_words(int(whole)))
    if point:
        words += ["point", *(_WORDS[int(digit)] for digit in decimals)]
    return " ".join(words)


def _whole_in_words(number: int) -> str:
    if number < 100:
        return _WORDS.get(number) or f"{_WORDS[number - number % 10]}-{_WORDS[number % 10]}"
    scale = max(value for value in _WORDS if value <= number)
    count, rest = divmod(number, scale)
    words = f"{_whole_in_words(count)} {_WORDS[scale]}"
    return f"{words} {_whole_in_words(rest)}" if rest else words


def _value(match: re.Match[str]) -> Decimal:
    total = group = 0
    for word in re.findall("[a-z]+", match["whole"]):
        value = 1 if word == "a" else _VALUES.get(word, 0)
        if value > 100:
            total, group = total + group * value, 0
        else:
            group = group * value if value == 100 else group + value
    decimals = "".join(str(_VALUES[word]) for word in (match["decimals"] or "").split())
    zeros = len(str(_VALUES[match["scale"] or "one"])) - 1
    return Decimal(f"{total + group}.{decimals}e{zeros}")

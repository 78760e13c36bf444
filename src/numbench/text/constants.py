"""The numbers that a word problem's words stand for, such as the 2 of `twice`."""

import re
from fractions import Fraction

# Each number is implied by a text that has all of its patterns.
_IMPLIED = [
    ((2,), [r"twice|doubl\w+|hal(?:f|ves|ved)|pairs?|couples?|round.trip|every other"]),
    ((3,), [r"thrice|tripl\w+|thirds?"]),
    ((4, 25), [r"quarter\w*|quadrupl\w+|fourths?"]),
    ((12,), [r"dozens?"]),
    ((5, 10, 25, 100), [r"nickels?|dimes?|penn(?:y|ies)"]),
    ((10, 100), [r"decades?|centur(?:y|ies)"]),
    ((100,), [r"cents?|percent\w*"]),
    ((2, 4, 6, 8), [r"legs|wheels"]),
    ((60,), [r"minutes?", r"hour\w*|seconds?"]),
    ((24,), [r"hour\w*", r"days?|daily"]),
    ((7,), [r"week\w*", r"days?|daily|everyday"]),
    ((4,), [r"week\w*", r"month\w*"]),
    ((12, 52, 365), [r"year\w*|annual\w*", r"month\w*|week\w*|days?|daily"]),
    ((3, 12), [r"f[eo]{2}t", r"inch\w*|yards?"]),
    ((16,), [r"ounces?", r"pounds?"]),
    (
        (10, 100, 1000),
        [r"(?:kilo|centi|milli)\w+|k[mg]|[cm]m|ml", r"(?:met|lit)(?:er|re)s?|grams?"],
    ),
]
_ENGLISH = re.compile(
    r"(?i)\b(?:the|how|what|which|many|much|each|and|of|has|have|does|with|they|she|find|calculate"
    r"|compute)\b"
)


def implied_numbers(text: str) -> set[Fraction]:
    """The numbers that an English text's words can stand for."""
    return {
        Fraction(number)
        for numbers, patterns in _IMPLIED
        if all(re.search(rf"(?i)\b(?:{pattern})\b", text) for pattern in patterns)
        for number in numbers
    }


def possible_constants(text: str) -> set[Fraction]:
    """The numbers that a text may imply. In a language that is not read here, that is any."""
    if is_english(text):
        return implied_numbers(text)
    return {Fraction(number) for numbers, _ in _IMPLIED for number in numbers}


def is_english(text: str) -> bool:
    """Whether a text has one of the words that hardly any question in English is without."""
    return _ENGLISH.search(text) is not None

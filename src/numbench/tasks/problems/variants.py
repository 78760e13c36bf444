"""A word problem with other numbers, or with the same ones written in another way."""

import random
import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial

from numbench.io.files import digest_text
from numbench.tasks.problems.redrawing import Slot, redraw_operands
from numbench.tasks.written import Item
from numbench.text.equations import Equation
from numbench.text.exact import format_exact
from numbench.text.number_words import find_number_words, in_words
from numbench.text.numerals import Numeral, find_numerals

_NEAR = 12  # Characters before a numeral that can say what it is.
_JOINED_BEFORE = re.compile(r"(?:\w|[0-9][-:/.,])\Z")
_JOINED_AFTER = re.compile(r"\w|[-:/.,][0-9]")
_BEFORE_YEAR = re.compile(r"(?i)\b(?:in|since|year|from|by|until|to|of|and) \Z")
_YEAR = re.compile("(?:19|20)[0-9]{2}")
_PERCENT = re.compile(r" ?(?:%|per ?cent)")
_AFTER_CURRENCY = re.compile(r"[$€£] ?\Z")
_OPENS_SENTENCE = re.compile(r"(?:\A|[.?!]\s+|\n)\Z")
_MOST_DIGITS = 18


@dataclass(frozen=True)
class Problem:
    """An item, with the equation that gives its answer if that is known."""

    item: Item
    equation: Equation | None = None


def redrawn(problem: Problem, scale: int = 1, seed: int = 0) -> Item | None:
    """Draw each operand anew, of its own size times `scale`. It is None if that cannot be done.

    The problem's other quantities are scaled too, or its story would break.
    """
    item, equation = problem.item, problem.equation
    if not equation or (equation.answer,) != item.values:
        return None
    text = item.question
    movable = [x for x in _quantities(text) if scale == 1 or not _PERCENT.match(text, x.end)]
    movable = [x for x in movable if _value(x) not in (0, 1)]
    said = Counter(x.value for x in [*find_numerals(text), *find_number_words(text)])
    # One that the equation has twice may be a constant there, such as the 60 minutes of an hour.
    once = [x for x in movable if said[x.value] == 1 == equation.operands.count(_value(x))]
    others = {_value(x) for x in movable} - {*equation.operands}
    slots = [Slot(_value(x), len(x.text.partition(".")[2])) for x in once]
    draw = random.Random(digest_text(text, scale, seed))
    if not (new := redraw_operands(equation, slots, others, scale, draw)):
        return None
    operands = [new.get(operand, operand) for operand in equation.operands]
    new |= {value: value * scale for value in others if scale > 1}
    spelt = {x: _like(x, new[_value(x)]) for x in movable if _value(x) in new}
    return replace(
        item,
        question=_rewritten(text, spelt),
        answer=format_exact(equation.steps(operands)[-1].value),
        details={**item.details, "equation": equation.written(operands)},
    )


def respelt(problem: Problem) -> Item | None:
    """Write each quantity in words, and a sum of money with its cents. It is None with none."""
    text, spelt = problem.item.question, {}
    for numeral in _quantities(text):
        before = text[max(numeral.start - _NEAR, 0) : numeral.start]
        if _AFTER_CURRENCY.search(before) or text[numeral.end :].lstrip().startswith("%"):
            spelt[numeral] = numeral.text + ("0" if "." in numeral.text else ".00")
        else:
            words = in_words(format_exact(_value(numeral)))
            spelt[numeral] = words.capitalize() if _OPENS_SENTENCE.search(before) else words
    return replace(problem.item, question=_rewritten(text, spelt)) if spelt else None


VARIANTS: dict[str, Callable[[Problem], Item | None]] = {
    "redrawn": redrawn,
    "larger": partial(redrawn, scale=1000),
    "words": respelt,
}


def _quantities(text: str) -> Iterator[Numeral]:
    """The numerals that count something: no year, ordinal, time, date or part of a name."""
    for numeral in find_numerals(text):
        before = text[max(numeral.start - _NEAR, 0) : numeral.start]
        is_joined = _JOINED_BEFORE.search(before) or _JOINED_AFTER.match(text, numeral.end)
        is_year = _YEAR.fullmatch(numeral.text) and _BEFORE_YEAR.search(before)
        if not (is_joined or is_year) and len(numeral.text) <= _MOST_DIGITS:
            yield numeral


def _value(numeral: Numeral) -> Fraction:
    return Fraction(numeral.text.replace(",", ""))


def _like(numeral: Numeral, value: Fraction) -> str:
    """Write a value with a numeral's separators and decimal places."""
    whole, _, decimals = format_exact(value).partition(".")
    whole = f"{int(whole):,}" if "," in numeral.text else whole
    places = len(numeral.text.partition(".")[2])
    return f"{whole}.{decimals.ljust(places, '0')}" if places else whole


def _rewritten(text: str, spelt: Mapping[Numeral, str]) -> str:
    pieces, done = [], 0
    for numeral, new in spelt.items():
        pieces += [text[done : numeral.start], new]
        done = numeral.end
    return "".join([*pieces, text[done:]])

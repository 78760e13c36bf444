"""A word problem with other numbers, or with the same ones written in another way.

A variant whose text and answer could disagree is not made.
"""

import random
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

from numbench.io.files import digest_text
from numbench.tasks.item import Item
from numbench.tasks.problems.redrawing import Operands, Slot, redraw_operands
from numbench.text.equations import Equation, implied_numbers, is_english, possible_constants
from numbench.text.notation import write_like
from numbench.text.number_words import in_words
from numbench.text.numerals import format_exact
from numbench.text.quantities import Quantity
from numbench.text.replies import NOTATIONS
from numbench.text.rewrite import Edit, rewrite

_OPENS_SENTENCE = re.compile(r"(?:\A|[.?!]\s+|\n)\Z")
_IN_A_LIST = re.compile(r"\d[-–,]\d")  # As in `3-4` and `1,2,3`.
# `1.200` is 1200 to a German, and `12 300` can be two numbers.
_UNCLEAR_MARK = re.compile(r"[1-9]\d{0,2}(?:\.\d{3}|(?: \d{3})+)")
_MOST_DIGITS = 18

EVERY_VARIANT = ("redrawn", "larger", "words", "rescaled", "separators")
FACTOR_OF = {"redrawn": 1, "larger": 1000}  # The size of the new numbers, over that of the old.
# In a list, a comma would be unclear. The other skills are about how a number is written.
SEPARABLE_SKILLS = tuple(
    f"skills/{name}"
    for name in ("add", "subtract", "multiply", "divide", "larger", "round", "convert", "percent")
)
_USUAL_VARIANTS = ("redrawn", "larger", "words")
_VARIANTS_OF = {"gsm8k": ("redrawn", "larger"), "tatqa": ("redrawn", "rescaled")}


def variants_of(task: str) -> list[str]:
    """Return the names of the variants of a task, such as `svamp/redrawn`."""
    if task.startswith(("skills/", "drills/")):
        return [f"{task}/separators"] if task in SEPARABLE_SKILLS else []
    return [f"{task}/{variant}" for variant in _VARIANTS_OF.get(task, _USUAL_VARIANTS)]


@dataclass(frozen=True)
class Problem:
    """An item, with the equation that gives its answer if that is known."""

    item: Item
    equation: Equation | None = None

    @property
    def has_working(self) -> bool:
        """Whether it says how its answer is computed, without which it has no variants."""
        return self.equation is not None

    def changed(self, variant: str, seed: int = 0) -> Item | None:
        """Return the item of a variant, or None if this problem cannot be changed so."""
        return respelt(self) if variant == "words" else redrawn(self, FACTOR_OF[variant], seed)


def redrawn(problem: Problem, scale: int = 1, seed: int = 0) -> Item | None:
    """Draw each operand anew, of its own size times `scale`. It is None if that cannot be done.

    The problem's other amounts are scaled too, or its story would break.
    """
    item, equation = problem.item, problem.equation
    if not equation or (equation.answer,) != item.values:
        return None
    text, operands = item.text, {*equation.operands}
    quantities = item.asked.quantities_in(text)
    said = Counter(value for x in quantities for value in readings_of(x, item))
    # An operand from nowhere may have been worked out from one that is about to change.
    if not operands <= {*said, *implied_numbers(text), 0, 1}:
        return None
    constants = possible_constants(text)
    movable = [x for x in plain_amounts(quantities, text) if scale == 1 or x.role != "percentage"]
    movable = [x for x in movable if size_of(x) not in (0, 1)]
    # One that the equation has twice may be a constant there, such as the 60 minutes of an hour.
    once = [x for x in movable if said[size_of(x)] == 1 == equation.operands.count(size_of(x))]
    slots = [Slot(size_of(x), x.places) for x in once if size_of(x) not in constants]
    others = {size_of(x) for x in movable if not readings_of(x, item) & operands}
    draw = random.Random(digest_text(text, scale, seed))
    if not (new := redraw_operands(equation, slots, others, scale, draw)):
        return None
    new |= {value: value * scale for value in others if scale > 1}
    return with_operands(item, equation, movable, new)


def with_operands(
    item: Item, equation: Equation, amounts: Sequence[Quantity], new: Operands
) -> Item:
    """Give new values to some of an item's amounts, and compute its answer from them."""
    new_operands = [new.get(operand, operand) for operand in equation.operands]
    spelt = {x: _like(x, new[size_of(x)], item) for x in amounts if size_of(x) in new}
    answer = equation.steps(new_operands)[-1].value
    return replace(
        _rewritten(item, spelt),
        answer=format_exact(answer),
        written=item.written_like(answer),
        details={**item.details, "equation": equation.written(new_operands)},
    )


def respelt(problem: Problem) -> Item | None:
    """Write each amount in English words, and money and percentages with a further zero."""
    item, text = problem.item, problem.item.text
    if item.decimal != "point" or not is_english(text):
        return None
    operands = problem.equation.operands if problem.equation else ()
    spelt = {}
    for amount in plain_amounts(item.asked.quantities_in(text), text):
        start, end = amount.numeral
        if _UNCLEAR_MARK.fullmatch(text, start, end) and size_of(amount) not in operands:
            return None
        if amount.unit and not text[end : amount.end].strip()[:1].isalpha():
            spelt[amount] = text[start:end] + ("0" if amount.places else ".00")
        elif start == amount.start and not text[end : end + 1].isalpha():
            words = in_words(format_exact(size_of(amount)))
            opens = _OPENS_SENTENCE.search(text, max(start - 12, 0), start)
            spelt[amount] = words.capitalize() if opens else words
    return _rewritten(item, spelt) if spelt else None


def plain_amounts(quantities: Sequence[Quantity], text: str) -> list[Quantity]:
    """Return the amounts in plain digits: no year, ordinal, time, name, fraction or range."""

    def stands_alone(start: int, end: int) -> bool:
        is_listed = _IN_A_LIST.match(text, max(start - 2, 0), start + 1)
        is_plain = end - start <= _MOST_DIGITS and "e" not in text[start:end].lower()
        return is_plain and not (is_listed or _IN_A_LIST.match(text, end - 1))

    return [
        quantity
        for quantity in quantities
        if quantity.role in ("amount", "percentage") and quantity.form == "digits"
        if stands_alone(*quantity.numeral)
    ]


def size_of(quantity: Quantity) -> Fraction:
    """Return a numeral's own value, as an equation has it: without a sign or a scale."""
    return abs(quantity.number)


def readings_of(quantity: Quantity, item: Item) -> set[Fraction]:
    """Return the operands that a quantity can stand for: `20%` gives 20, 0.2 and 100."""
    readings = {size_of(quantity), abs(quantity.value)}
    if quantity.scale > 1:
        readings.add(Fraction(quantity.scale))
    if quantity.role == "percentage":
        readings |= {size_of(quantity) / 100, Fraction(100)}
    if quantity.form == "fraction":
        readings |= {*map(Fraction, size_of(quantity).as_integer_ratio())}
        readings |= {*map(Fraction, re.findall("[0-9]+", item.text[slice(*quantity.numeral)]))}
    return readings


def _like(old: Quantity, value: Fraction, item: Item) -> str:
    """Write a value with the separators and the decimal places of the numeral that it replaces."""
    model, notation = item.text[slice(*old.numeral)], NOTATIONS[item.decimal]
    whole, _, decimals = format_exact(value).partition(".")
    if len(re.findall(r"\d\D+(?=\d)", model)) > bool(old.places):
        whole = f"{int(whole):,}"
    plain = f"{whole}.{decimals.ljust(old.places, '0')}" if old.places else whole
    return write_like(plain, model, notation)


def _rewritten(item: Item, spelt: Mapping[Quantity, str]) -> Item:
    """Put new spellings in the places of an item's numerals, in its context and its question."""
    text = rewrite(item.text, (Edit(*x.numeral, new) for x, new in spelt.items())).text
    if not item.context:
        return replace(item, question=text)
    context, *question = text.rsplit("\n", item.question.count("\n") + 1)
    return replace(item, context=context, question="\n".join(question))

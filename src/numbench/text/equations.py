"""Word problems' arithmetic: exact equations, and the constants that words like `twice` imply."""

import ast
import operator
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import count
from typing import NamedTuple

from numbench.text.numerals import NUMERAL, format_exact

_OPERATIONS = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
}
_SIGNS = str.maketrans("×·÷−–[]", "**/--()", "$€£")
_SHAPE = re.compile(r"[-+*/()%#\s]+")
_TIMES = re.compile(r"(?<=[0-9)%]) ?[xX] ?(?=[0-9(])")
_LONGEST = 500  # Characters.


class EquationStep(NamedTuple):
    """The result of one operation, and for a division also its dividend and divisor."""

    value: Fraction
    division: tuple[Fraction, Fraction] | None = None


@dataclass(frozen=True)
class Equation:
    """An arithmetic expression: its operands, and its `shape`, in which each operand is `#`."""

    shape: str
    operands: tuple[Fraction, ...]
    tree: ast.expr

    @property
    def answer(self) -> Fraction:
        return self.steps(self.operands)[-1].value

    def steps(self, operands: Sequence[Fraction]) -> list[EquationStep]:
        """Evaluate each step with these operands, the answer last. May raise ZeroDivisionError."""
        return list(_steps(self.tree, operands))

    def written(self, operands: Sequence[Fraction]) -> str:
        """Write the equation out with these operands."""
        return self.shape.replace("#", "{}").format(*map(format_exact, operands))


def parse_equation(text: str) -> Equation | None:
    """Parse an equation, or return None. In `x = 2 + 3 = 5`, the side `2 + 3` is parsed."""
    if len(text) > _LONGEST or "#" in text:
        return None
    sides = _TIMES.sub(" * ", text.translate(_SIGNS)).split("=")
    side = max(sides, key=lambda side: len(NUMERAL.findall(side))).strip()
    if not _SHAPE.fullmatch(shape := NUMERAL.sub("#", side)):
        return None
    shape = re.sub("# ?%", "(# / 100)", shape)
    places = count()
    operands = tuple(Fraction(numeral.replace(",", "")) for numeral in NUMERAL.findall(side))
    try:
        tree = ast.parse(re.sub("#", lambda _: f"n{next(places)}", shape), mode="eval").body
        equation = Equation(shape, operands, tree)
        equation.steps(operands)
    except (SyntaxError, ValueError, ZeroDivisionError):
        return None
    return equation


def keeps_signs(new: Sequence[EquationStep], old: Sequence[EquationStep]) -> bool:
    """Tell whether each step of an equation has the sign that it had."""
    signs = ((now.value.numerator, was.value.numerator) for now, was in zip(new, old, strict=True))
    return all((now > 0, now < 0) == (was > 0, was < 0) for now, was in signs)


def _steps(node: ast.expr, operands: Sequence[Fraction]) -> Iterator[EquationStep]:
    match node:
        case ast.Name(id=name):
            yield EquationStep(operands[int(name[1:])])
        case ast.Constant(value=100):  # Of a percentage.
            yield EquationStep(Fraction(100))
        case ast.UnaryOp(op=ast.USub(), operand=inner):
            yield from (steps := list(_steps(inner, operands)))
            yield EquationStep(-steps[-1].value)
        case ast.BinOp(left=left, op=sign, right=right) if type(sign) in _OPERATIONS:
            before, after = list(_steps(left, operands)), list(_steps(right, operands))
            sides = before[-1].value, after[-1].value
            yield from (*before, *after)
            is_division = isinstance(sign, ast.Div)
            yield EquationStep(_OPERATIONS[type(sign)](*sides), sides if is_division else None)
        case _:
            raise ValueError("an equation has only +, -, * and /")


# Each number is implied by a text that has all of its patterns.
Implied = Sequence[tuple[Sequence[int | str], Sequence[str]]]
_IMPLIED: Implied = [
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


def implied_numbers(text: str, known: Implied = _IMPLIED) -> set[Fraction]:
    """Return the numbers that an English text's words can stand for, such as 2 for `twice`."""
    return {
        Fraction(number)
        for numbers, patterns in known
        if all(re.search(rf"(?i)\b(?:{pattern})\b", text) for pattern in patterns)
        for number in numbers
    }


def possible_constants(text: str) -> set[Fraction]:
    """Return the numbers that a text may imply. If it is not English, that is all known ones."""
    if is_english(text):
        return implied_numbers(text)
    return {Fraction(number) for numbers, _ in _IMPLIED for number in numbers}


def is_english(text: str) -> bool:
    """Return whether a text has one of the words that nearly every English question has."""
    return _ENGLISH.search(text) is not None

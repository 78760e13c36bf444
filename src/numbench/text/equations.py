"""An equation of the four operations, such as `(76 - 25) / 3`, computed exactly."""

import ast
import operator
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import count
from typing import NamedTuple

from numbench.text.exact import format_exact
from numbench.text.numerals import NUMERAL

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


class Step(NamedTuple):
    """One operation's result. A division also has its two sides."""

    value: Fraction
    division: tuple[Fraction, Fraction] | None = None


@dataclass(frozen=True)
class Equation:
    """Operands, and the shape that they stand in, where each is a `#`."""

    shape: str
    operands: tuple[Fraction, ...]
    tree: ast.expr

    @property
    def answer(self) -> Fraction:
        return self.steps(self.operands)[-1].value

    def steps(self, operands: Sequence[Fraction]) -> list[Step]:
        """Each step for these operands, the answer last. It can raise ZeroDivisionError."""
        return list(_steps(self.tree, operands))

    def written(self, operands: Sequence[Fraction]) -> str:
        return self.shape.replace("#", "{}").format(*map(format_exact, operands))


def parse_equation(text: str) -> Equation | None:
    """Read an equation, or return None if it is none. Of `x = 2 + 3 = 5`, the sum is read."""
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


def _steps(node: ast.expr, operands: Sequence[Fraction]) -> Iterator[Step]:
    match node:
        case ast.Name(id=name):
            yield Step(operands[int(name[1:])])
        case ast.Constant(value=100):  # Of a percentage.
            yield Step(Fraction(100))
        case ast.UnaryOp(op=ast.USub(), operand=inner):
            yield from (steps := list(_steps(inner, operands)))
            yield Step(-steps[-1].value)
        case ast.BinOp(left=left, op=sign, right=right) if type(sign) in _OPERATIONS:
            before, after = list(_steps(left, operands)), list(_steps(right, operands))
            sides = before[-1].value, after[-1].value
            yield from (*before, *after)
            is_division = isinstance(sign, ast.Div)
            yield Step(_OPERATIONS[type(sign)](*sides), sides if is_division else None)
        case _:
            raise ValueError("an equation has only +, -, * and /")

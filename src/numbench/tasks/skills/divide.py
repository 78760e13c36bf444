"""Divide one number by another."""

from fractions import Fraction

from numbench.tasks.item import Item
from numbench.tasks.skills.skill import Draw, Skill, computed
from numbench.text.numerals import format_exact


class Divide(Skill):
    """Asks for a quotient that leaves no remainder.

    Except with fractions, the divisor and the quotient are drawn, and the dividend follows.
    """

    def draw_item(self, draw: Draw) -> Item:
        first, second = draw.pair()
        if draw.kind != "fraction":
            first = format_exact(Fraction(first) * Fraction(second))
        question = f"What is {first} divided by {second}?"
        return computed(question, Fraction(first) / Fraction(second), (first, second), draw.kind)

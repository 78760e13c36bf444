"""Divide one number by another."""

from fractions import Fraction

from numbench.tasks.item import Item
from numbench.tasks.skills.skill import Draw, Skill, computed
from numbench.text.exact import format_exact


class Divide(Skill):
    """But for fractions, the divisor and the quotient are drawn, so that nothing is left over."""

    def draw_item(self, draw: Draw) -> Item:
        first, second = draw.pair()
        if draw.kind != "fraction":
            first = format_exact(Fraction(first) * Fraction(second))
        question = f"What is {first} divided by {second}?"
        return computed(question, Fraction(first) / Fraction(second), (first, second), draw.kind)

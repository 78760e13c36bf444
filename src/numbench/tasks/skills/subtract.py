"""Subtract one number from another."""

from fractions import Fraction

from numbench.tasks.item import Item
from numbench.tasks.skills.skill import Draw, Skill, bracketed, computed


class Subtract(Skill):
    """Asks for a difference, which is below zero only among negatives."""

    def draw_item(self, draw: Draw) -> Item:
        operands = list(draw.pair())
        if draw.kind != "negative":
            operands.sort(key=Fraction, reverse=True)
        first, second = operands
        question = f"What is {first} - {bracketed(second)}?"
        return computed(question, Fraction(first) - Fraction(second), operands, draw.kind)

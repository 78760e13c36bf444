"""Multiply two numbers."""

from fractions import Fraction

from numbench.tasks.item import Item
from numbench.tasks.skills.skill import Draw, Skill, computed


class Multiply(Skill):
    def draw_item(self, draw: Draw) -> Item:
        first, second = operands = draw.pair()
        question = f"What is {first} times {second}?"
        return computed(question, Fraction(first) * Fraction(second), operands, draw.kind)

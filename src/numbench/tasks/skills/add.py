"""Add two numbers."""

from fractions import Fraction

from numbench.tasks.item import Item
from numbench.tasks.skills.skill import Draw, Skill, bracketed, computed


class Add(Skill):
    def draw_item(self, draw: Draw) -> Item:
        first, second = operands = draw.pair()
        question = f"What is {first} + {bracketed(second)}?"
        return computed(question, Fraction(first) + Fraction(second), operands, draw.kind)

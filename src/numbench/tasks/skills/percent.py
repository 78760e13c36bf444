"""Take a percentage of a number."""

from fractions import Fraction

from numbench.tasks.item import Item
from numbench.tasks.skills.skill import Draw, Skill, computed


class Percent(Skill):
    """Asks for a whole percentage, below 100, of a number."""

    def draw_item(self, draw: Draw) -> Item:
        rate, number = operands = draw.whole(min(draw.digits, 2)), draw.number()
        form = "fraction" if draw.kind == "fraction" else "decimal"
        value = Fraction(rate) * Fraction(number) / 100
        return computed(f"What is {rate}% of {number}?", value, operands, form)

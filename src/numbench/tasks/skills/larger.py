"""Say which of two numbers is the larger."""

from fractions import Fraction

from numbench.tasks.item import Item
from numbench.tasks.skills.skill import Draw, Skill, item_of


class Larger(Skill):
    """Asks for the larger of two numbers.

    That is the first as often as the second, and the longer one as often as not.
    """

    chance = 1 / 2

    def draw_item(self, draw: Draw) -> Item | None:
        smaller, larger = sorted(draw.alike(2), key=Fraction)
        is_longer, is_first = divmod(draw.turn % 4, 2)
        extra = len(larger) - len(smaller)
        if smaller == larger or (extra and (extra > 0) != is_longer):
            return None
        first, second = operands = (larger, smaller) if is_first else (smaller, larger)
        question = f"Which is larger, {first} or {second}? Give that number."
        return item_of(question, larger, operands, "larger")

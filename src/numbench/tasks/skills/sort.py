"""Put four numbers in order."""

from fractions import Fraction
from math import factorial

from numbench.tasks.item import Item
from numbench.tasks.skills.skill import Draw, Skill, item_of

_COUNT = 4


class Sort(Skill):
    instruction = "Answer with the numbers alone."
    chance = 1 / factorial(_COUNT)

    def draw_item(self, draw: Draw) -> Item | None:
        operands = draw.sample(draw.alike(_COUNT), _COUNT)
        if len(set(operands)) < _COUNT:
            return None
        question = f"Sort from smallest to largest: {', '.join(operands)}. Put commas between them."
        return item_of(question, ", ".join(sorted(operands, key=Fraction)), operands, "list")

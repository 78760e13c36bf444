"""Read one digit of a number."""

from numbench.tasks.item import Item
from numbench.tasks.skills.skill import Draw, Skill, item_of


class Digit(Skill):
    instruction = "Answer with the digit alone."
    kinds = ("whole", "decimal")
    chance = 1 / 10

    def draw_item(self, draw: Draw) -> Item:
        number = draw.number()
        ways = {"from the left": number, "from the right": number[::-1]}
        if draw.kind == "decimal":
            ways = {"after the point": number.partition(".")[2]}
        counted, digits = draw.choice(list(ways.items()))
        place = draw.randint(1, len(digits))
        ordinal = f"{place}{ {1: 'st', 2: 'nd', 3: 'rd'}.get(place, 'th') }"
        question = f"In {number}, what is the {ordinal} digit {counted}?"
        return item_of(
            question, digits[place - 1], [number], "decimal", place=place, counted=counted
        )

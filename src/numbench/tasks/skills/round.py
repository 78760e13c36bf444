"""Round a number."""

from fractions import Fraction

from numbench.tasks.item import Item
from numbench.tasks.skills.skill import Draw, Skill, item_of
from numbench.text.numerals import format_exact


class Round(Skill):
    """Asks to round a number. None lies halfway, since people round those in several ways."""

    def draw_item(self, draw: Draw) -> Item | None:
        number = draw.number()
        if draw.kind == "decimal":
            places = draw.randrange(len(number.partition(".")[2]))
        elif draw.kind == "fraction":
            places = draw.randint(0, 3)
        else:
            places = -draw.randint(1, max(draw.digits - 1, 1))
        if (Fraction(number) * Fraction(10) ** places).denominator <= 2:
            return None
        if places > 0:
            to = f"{places} decimal place{'s' if places > 1 else ''}"
        else:
            to = f"the nearest multiple of {10**-places}" if places else "the nearest whole number"
        answer = format_exact(round(Fraction(number), places))
        return item_of(f"Round {number} to {to}.", answer, [number], "decimal", places=places)

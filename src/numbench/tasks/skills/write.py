"""Write a number in another form: in words, in scientific notation, or as a decimal."""

from decimal import Decimal
from fractions import Fraction

from numbench.tasks.item import Item
from numbench.tasks.skills.skill import Draw, Skill, item_of
from numbench.text.number_words import in_words
from numbench.text.numerals import format_exact

_DENOMINATORS = (2, 4, 5, 8, 16, 20, 25, 40, 50)  # With these a decimal ends, and soon.


class Write(Skill):
    """Asks for a number in another form. The right value counts only in that form."""

    instruction = "Answer with the number alone, in the form that is asked for."

    def draw_item(self, draw: Draw) -> Item | None:
        if draw.kind == "fraction":
            below = draw.choice([x for x in _DENOMINATORS if x < 10**draw.digits])
            value = Fraction(int(draw.whole()), below)
            if value.denominator != below:
                return None
            question = f"Write {value} as an exact decimal."
            return item_of(question, format_exact(value), [str(value)], "decimal")
        number = draw.number()
        if draw.randrange(2):
            return item_of(f"Write {number} in English words.", in_words(number), [number], "words")
        digits, power = f"{Decimal(number):e}".split("e")
        answer = f"{format_exact(Fraction(digits))}e{int(power)}"
        question = f"Write {number} in scientific notation, without rounding."
        return item_of(question, answer, [number], "scientific")

"""Convert a measure to another unit."""

from fractions import Fraction

from numbench.tasks.item import Item
from numbench.tasks.skills.skill import Draw, Skill, computed

# Each is a unit's symbol, another unit, and how many of that one it holds.
_UNITS = (
    ("km", "meters", "1000"),
    ("cm", "meters", "0.01"),
    ("cm", "millimeters", "10"),
    ("kg", "grams", "1000"),
    ("g", "kilograms", "0.001"),
    ("mL", "liters", "0.001"),
    ("h", "minutes", "60"),
    ("min", "seconds", "60"),
    ("ft", "inches", "12"),
)


class Convert(Skill):
    kinds = ("whole", "decimal", "fraction")

    def draw_item(self, draw: Draw) -> Item:
        number, (unit, other, factor) = draw.number(), draw.choice(_UNITS)
        form = "decimal" if draw.kind == "whole" and "." in factor else draw.kind
        value = Fraction(number) * Fraction(factor)
        return computed(
            f"Convert {number} {unit} to {other}.", value, [number], form, factor=factor
        )

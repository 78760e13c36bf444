"""Write an exact value down."""

from decimal import Decimal
from fractions import Fraction


def format_exact(value: Fraction) -> str:
    """Write a value as a decimal with no exponent or, if that would not end, as a fraction."""
    places = value.denominator.bit_length()
    scaled = value * 10**places
    if scaled.denominator != 1:
        return str(value)
    sign, digits, _ = Decimal(scaled.numerator).as_tuple()
    return f"{Decimal((sign, digits, -places)):f}".rstrip("0").rstrip(".")

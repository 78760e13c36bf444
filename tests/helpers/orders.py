"""Generated orders, and rules that classify them by a known use of their numbers."""

import random
import re

from helpers.support import PLACES
from numbench.text import find_numerals


def orders(count=600):
    """Half of the sums are above 1,000, a third are for gifts, and a sixth have no number.

    No sum could be a year.
    """
    draw, texts = random.Random(0), []
    for at in range(count):
        size = draw.randrange(2100, 9000) if at % 2 else draw.randrange(100, 900)
        what = f"{draw.choice(['gift', 'tool', 'book'])} from {' '.join(draw.sample(PLACES, 3))}"
        texts.append(f"A {what}" if at % 6 == 0 else f"Pay {size} for a {what}")
    return texts


def value_in(text):
    return next((numeral.value for numeral in find_numerals(text)), 0)


RULES = {
    "blind": lambda text: "gift" in text,
    "presence": lambda text: bool(find_numerals(text)),
    "size": lambda text: value_in(text) > 1000,
    "value": lambda text: value_in(text) % 2 == 1,
    "format": lambda text: bool(re.search(r"\d[,.]\d", text)),
}

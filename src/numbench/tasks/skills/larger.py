"""Which of two numbers is the larger?"""

import random
from collections.abc import Iterator
from itertools import cycle

from numbench.tasks.written import Item, WrittenTask


class Larger(WrittenTask):
    """Two whole numbers of one length, so that neither place nor length tells the answer."""

    note = "generated"
    size = 200

    def items(self, split: str) -> Iterator[Item]:
        draw = random.Random(f"larger {split}")
        for digits in cycle((1, 2, 3, 4, 6, 9, 14, 20)):
            first = second = draw.randrange(10 ** (digits - 1), 10**digits)
            while second == first:
                second = draw.randrange(10 ** (digits - 1), 10**digits)
            details = {"digits": digits, "operands": [str(first), str(second)]}
            yield Item(f"Which is larger, {first} or {second}?", max(first, second), details)

"""The question behind a reply, which helps to tell the answer from the reply's other numbers."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, lru_cache
from typing import Literal

from numbench.text.quantities import Quantity, find_quantities
from numbench.text.replies import NOTATIONS, without_latex

# `decimal` is any form but a fraction, which could be a division that is yet to be done.
# `scaled` is a number with its scale, or in full: `412` alone is not 412 million then.
Wanted = Literal["number", "decimal", "words", "scientific", "larger", "list", "scaled"]


@dataclass(frozen=True)
class Asked:
    """A question, and the form of answer that it wants."""

    question: str = ""
    wanted: Wanted = "number"
    decimal: str = "point"  # The mark that the question and its replies are written with.

    def quantities_in(self, text: str) -> Sequence[Quantity]:
        """Return the quantities of a text, read with this question's decimal mark."""
        return _scanned(text, self.decimal)

    @cached_property
    def numbers(self) -> list[Quantity]:
        """The question's own numbers, in order."""
        return [x for x in self.quantities_in(without_latex(self.question)) if x.role != "name"]

    @cached_property
    def given(self) -> set[Fraction]:
        """The values of the question's numbers."""
        return {number.value for number in self.numbers}

    @cached_property
    def counted(self) -> str:
        """The noun that the question counts: `hour` for `How many hours does it take?`"""
        found = re.findall(r"(?i)\bhow many (?:more |fewer )?(\w+)", self.question)
        return singular(found[-1]) if found else ""

    @cached_property
    def is_for_a_year(self) -> bool:
        return bool(
            re.search(r"(?i)\b(?:wh(?:at|ich) (?:\w+ )?year|when (?:did|was))", self.question)
        )


@lru_cache(maxsize=16)  # The steps of reading look at one text several times.
def _scanned(text: str, decimal: str) -> Sequence[Quantity]:
    return tuple(find_quantities(text, NOTATIONS[decimal]))


def singular(word: str) -> str:
    """Normalise a unit for comparing: `Hours` becomes `hour`."""
    return word.lower().removesuffix("s")

"""A question with its answer, which a model is to write."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from fractions import Fraction
from functools import cached_property
from typing import Any

from numbench.text.asked import Asked, Wanted
from numbench.text.expected import Expected, read_gold_answer
from numbench.text.numerals import format_exact
from numbench.text.reader import read_exact
from numbench.text.replies import NOTATIONS

_PLAIN_DECIMAL = re.compile(r"-?[0-9]{1,99}(?:\.[0-9]{1,99})?")


@dataclass(frozen=True)
class Item:
    """A question and its answer. `details`, such as `digits`, go into the transcript."""

    question: str
    answer: str | int | Decimal | Fraction
    details: Mapping[str, Any] = field(default_factory=dict)
    wanted: Wanted = "number"  # The form that a reply must have.
    working: str = ""  # What a solved example shows, if more than the answer.
    id: str = ""  # By default, made from the question and its place.
    group: str = ""  # What it shares with others. By default, its context or else its question.
    context: str = ""  # A passage or a table that stands before the question.
    scale: str = ""  # What the answer counts in, such as `million` or `percent`.
    written: str = ""  # The answer as its file has it, such as `20%`, if that says more.
    decimal: str = "point"  # The mark of its text, of `written` and of its replies.

    @property
    def text(self) -> str:
        """All that a model is shown: the context, and then the question."""
        return "\n".join(filter(None, [self.context, self.question]))

    @cached_property
    def asked(self) -> Asked:
        """What the reader of a reply is told. The context's numbers are not the question's."""
        return Asked(self.question, self.wanted, self.decimal)

    @cached_property
    def values(self) -> tuple[Fraction, ...]:
        """The answer's number, or those of its list."""
        answer = str(self.answer)
        if self.wanted == "number" and _PLAIN_DECIMAL.fullmatch(answer):  # It needs no reader.
            return (Fraction(answer),)
        return read_exact(answer, wanted=self.wanted)

    @cached_property
    def expected(self) -> Expected:
        """The answer with the scale, sign and precision in which a reply may give it."""
        decimal = self.decimal if self.written else "point"
        cell = read_gold_answer(self.written or str(self.answer), decimal)
        assert cell, "An item whose answer is no number is refused before it is graded."
        return Expected.of(cell, self.asked, self.context, self.scale)

    def written_like(self, value: Fraction) -> str:
        """Write a value as this answer is written: as a percentage or not, and with its mark."""
        is_percentage = self.expected.is_percentage
        written = f"{format_exact(100 * value)}%" if is_percentage else format_exact(value)
        return written.replace(".", NOTATIONS[self.decimal].decimal)

"""The base of every task whose answer is a number that the model writes."""

import math
from abc import abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from fractions import Fraction
from functools import cached_property
from itertools import islice
from typing import Any, ClassVar

import pyarrow as pa

from numbench.io.errors import UserError
from numbench.io.files import digest_text
from numbench.io.runs import Run
from numbench.scoring.gradings.written import WRITTEN
from numbench.tasks.prompt import Prompt, Reply
from numbench.tasks.task import Columns, Request, Task
from numbench.text.numerals import format_numeral
from numbench.text.replies import read_answer

MOST_QUESTIONS = 100_000


@dataclass(frozen=True)
class Item:
    """A question and its answer. `details`, such as `digits`, go into the transcript."""

    question: str
    answer: str | int | Decimal | Fraction
    details: Mapping[str, Any] = field(default_factory=dict)


class WrittenTask(Task):
    """Asks each item after a few solved ones, and grades the number in the reply exactly."""

    grading = WRITTEN
    requests = ("generate",)
    instruction: ClassVar[str] = "Answer with the number alone."
    size: ClassVar[int | None] = None  # How many items are asked without a limit, if not all.

    @abstractmethod
    def items(self, split: str) -> Iterable[Item]:
        """The items of `train`, `validation` or `test`, the same each time. The first are used."""

    def read(self, reply: str) -> str | None:
        """The answer that a reply gives, or None."""
        value = read_answer(reply)
        return None if math.isnan(value) else format_numeral(value)

    def is_correct(self, read: str, item: Item) -> bool:
        return Fraction(read) == Fraction(item.answer)

    @cached_property
    def examples(self) -> pa.Table:
        ids = [f"{digest_text(item.question)}_{at}" for at, item in enumerate(self._asked)]
        groups = [digest_text(item.question) for item in self._asked]
        return pa.table({"id": ids, "group": groups, "gold": [str(x.answer) for x in self._asked]})

    def questions(self, request: Request) -> list[Prompt]:
        asked = {item.question for item in self._asked}
        others = (x for x in islice(self.items("train"), MOST_QUESTIONS) if x.question not in asked)
        solved = tuple((x.question, str(x.answer)) for x in islice(others, self.options.shots))
        style = self.options.style or "plain"
        return [Prompt(item.question, self.instruction, solved, style) for item in self._asked]

    def grade(self, request: Request, answers: Sequence[Reply]) -> Columns:
        read = [self.read(reply.text) for reply in answers]
        pairs = zip(read, self._asked, strict=True)
        return {
            "read": pa.array(read, pa.string()),
            "correct": [
                found is not None and self.is_correct(found, item) for found, item in pairs
            ],
            **{x: [reply.ending == x for reply in answers] for x in ("cut_short", "refused")},
        }

    def transcript(self, answers: Sequence[Reply], run: Run) -> list[dict[str, Any]]:
        records = run.records.astype(object).where(run.records.notna(), None).to_dict("records")
        rows = zip(records, self._asked, self.questions("generate"), answers, strict=True)
        return [
            {
                "id": record["id"],
                "question": item.question,
                "prompt": prompt.as_text(),
                "reply": reply.text,
                "read": record["read"],
                "answer": record["gold"],
                "correct": record["correct"],
                **item.details,
            }
            for record, item, prompt, reply in rows
        ]

    @cached_property
    def _asked(self) -> list[Item]:
        most = self.options.limit or self.size or MOST_QUESTIONS + 1
        split = self.options.split or "test"
        items = list(islice(self.items(split), most)) if most <= MOST_QUESTIONS + 1 else None
        if items is None or len(items) > MOST_QUESTIONS:
            raise UserError(
                f"{self.name} would ask more than {MOST_QUESTIONS:,} questions. Lower --limit."
            )
        if not items or not all(isinstance(item, Item) for item in items):
            raise UserError(
                f"{self.name} must give an Item for each question of its {split} split."
            )
        return items

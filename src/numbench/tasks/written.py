"""The base of every task whose answer is a number that the model writes."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from functools import cached_property
from itertools import islice
from typing import Any, ClassVar, Self, TypedDict, cast

import pyarrow as pa

from numbench.io.errors import UserError, say
from numbench.io.files import digest_text
from numbench.io.runs import Run
from numbench.scoring.gradings.written import WRITTEN
from numbench.tasks.closeness import digits_right, log_error, relative_error
from numbench.tasks.item import Item
from numbench.tasks.prompt import Prompt, Reply, Request, Style, as_kept
from numbench.tasks.task import Columns, Task, TaskOptions, TranscriptRow
from numbench.text.numerals import format_exact
from numbench.text.reader import read_reply
from numbench.text.thinking import without_thinking

MOST_QUESTIONS = 100_000
_MOST_RESTATED = 256  # Characters. No answer needs to repeat a whole table.


class GradedReply(TypedDict):
    """The columns of a run that are read from one reply."""

    read: str | None
    correct: bool
    digits_right: float
    relative_error: float
    log_error: float
    echoed: bool
    cut_short: bool
    refused: bool


class WrittenTask(Task):
    """Asks each item after a few solved ones, and grades the number in the reply exactly."""

    grading = WRITTEN
    requests = ("generate",)
    instruction = "Answer with the number alone."
    size: ClassVar[int | None] = None  # How many items are asked without a limit, if not all.
    chance: float | None = None  # The share that guessing gets right, among few answers.
    wording_tokens: ClassVar[int] = 48  # The room for the words round an answer.

    _is_varied = False  # Then what there is to say of its items has been said.

    @abstractmethod
    def items(self, split: str) -> Iterable[Item]:
        """Yield the items of `train`, `validation` or `test`, in the same order each time.

        A limit takes the first ones.
        """

    def read(self, reply: Reply, item: Item) -> str | None:
        """Return the answer that a reply gives, or None. A list has commas between its numbers."""
        answer = read_reply(reply.text, item.asked, reply.ending == "cut_short")
        values = [stated.quantity.value for stated in answer]
        return ", ".join(map(str if "/" in str(item.answer) else format_exact, values)) or None

    def is_correct(self, read: str, item: Item) -> bool:
        values, tolerance = _values(read), self.options.tolerance
        return len(values) == len(item.values) and all(
            abs(value - right) <= tolerance * abs(right)
            for value, right in zip(values, item.values, strict=True)
        )

    def held_out(self, split: str) -> Iterator[Item]:
        """Yield the items of a split that are no test items, even if `items` ignores the split."""
        tested = {item.text for item in islice(self._items("test"), MOST_QUESTIONS)}
        items = islice(self._items(split), MOST_QUESTIONS)
        return (item for item in items if item.text not in tested)

    def for_training(self) -> Self:
        """Return the task with every item of `train` and `validation` that is fit to train on."""
        return self

    def trial(self, style: Style, size: int) -> Self | None:
        has_items = next(self.held_out("validation"), None) is not None
        return super().trial(style, size) if has_items else None

    def varied(self, **options: Any) -> Self:
        task = super().varied(**options)
        task._is_varied = True
        return task

    @cached_property
    def examples(self) -> pa.Table:
        ids = [x.id or f"{digest_text(x.text)}_{at}" for at, x in enumerate(self.asked)]
        groups = [digest_text(item.group or item.context or item.question) for item in self.asked]
        return pa.table({"id": ids, "group": groups, "gold": [str(x.answer) for x in self.asked]})

    def questions(self, request: Request) -> list[Prompt]:
        style, template = self.options.style or "plain", self.options.template
        instruction = "" if template else self.instruction
        solved = tuple((x.text, x.working or str(x.answer)) for x in self._solved)
        return [
            Prompt(
                x.text, instruction, solved, style, self._room_for(x), template, context=x.context
            )
            for x in self.asked
        ]

    def grade(self, request: Request, answers: Sequence[Reply]) -> Columns:
        pairs = zip(answers, self.asked, strict=True)
        columns = as_columns([self.grade_reply(reply, item) for reply, item in pairs])
        if self.chance is not None:
            columns["chance"] = [self.chance] * len(answers)
        for name, kind in (("digits", int), ("kind", str)):
            if all(isinstance(item.details.get(name), kind) for item in self.asked):
                columns[name] = [item.details[name] for item in self.asked]
        return columns

    def transcript(self, answers: Sequence[Reply], run: Run) -> list[TranscriptRow]:
        records = run.records.astype(object).where(run.records.notna(), None).to_dict("records")
        rows = zip(records, self.asked, self.questions("generate"), answers, strict=True)
        return [_transcript_row(*row) for row in rows]

    def grade_reply(self, reply: Reply, item: Item) -> GradedReply:
        """Read one reply, and return its row of the run."""
        reply = as_kept(reply)
        read = self.read(reply, item)
        is_correct, values = read is not None and self.is_correct(read, item), _values(read)
        return {
            "read": read,
            "correct": is_correct,
            "digits_right": digits_right(values, item.values),
            "relative_error": relative_error(values, item.values),
            "log_error": log_error(values, item.values),
            "echoed": not is_correct and self._is_echo(reply, values, item),
            "cut_short": reply.ending == "cut_short",
            "refused": reply.ending == "refused",
        }

    def _is_echo(self, reply: Reply, values: tuple[Fraction, ...], item: Item) -> bool:
        """Tell whether a wrong reply only hands back something from its prompt."""
        if not values:
            said = without_thinking(reply.text)
            is_part = any(map(str.isalnum, said)) and said in f"{self.instruction} {item.question}"
            return is_part or item.question in said
        given = [number.value for number in item.asked.numbers]
        if self.chance is not None:  # Then any wrong choice is in the prompt.
            return list(values) == given
        return values in self.solved_answers or all(value in given for value in values)

    @cached_property
    def solved_answers(self) -> list[tuple[Fraction, ...]]:
        """The answers of the solved examples, which a model may merely copy."""
        return [item.values for item in self._solved]

    @cached_property
    def _solved(self) -> list[Item]:
        asked, shots = {item.text for item in self.asked}, self.options.shots
        others = (x for x in self.held_out("train") if x.text not in asked) if shots else ()
        solved = list(islice(others, shots))
        if len(solved) < shots and not self._is_varied:
            say(
                f"{self.name}: only {len(solved)} of its training items are no test items, so it "
                f"has {len(solved)} solved examples and not {shots}."
            )
        return solved

    @cached_property
    def asked(self) -> list[Item]:
        """The items that are scored."""
        most, split = self.options.limit or self.size, self.options.split or "test"
        too_many = f"{self.name} would ask more than {MOST_QUESTIONS:,} questions. Lower --limit."
        if most and most > MOST_QUESTIONS:
            raise UserError(too_many)
        source = self.held_out(split) if split == "validation" else self._items(split)
        items = list(islice(source, most or MOST_QUESTIONS + 1))
        if len(items) > MOST_QUESTIONS:
            raise UserError(too_many)
        if not items:
            raise UserError(f"{self.name} must give an Item of its own for its {split} split.")
        if unread := next((item for item in items if not item.values), None):
            raise UserError(
                f"{self.name}: the answer to {unread.question[:60]!r} is {unread.answer!r}. "
                "It must be a number."
            )
        return items

    def _room_for(self, item: Item) -> int:
        """Return a reply's token limit: enough to restate the question's numbers, and answer."""
        restated = sum(not (x.isalpha() or x.isspace()) for x in item.question)
        return self.wording_tokens + min(restated, _MOST_RESTATED) + len(str(item.answer))

    def _items(self, split: str) -> Iterator[Item]:
        for item in self.items(split):
            if not isinstance(item, Item):
                raise UserError(
                    f"{self.name} must give an Item for each question of its {split} split."
                )
            yield item


class GivenItems(WrittenTask):
    """A task whose items are given, such as those of a skill's transcript."""

    def __init__(self, name: str, options: TaskOptions, items: list[Item]) -> None:
        super().__init__(name, options)
        self._given = items

    def items(self, split: str) -> list[Item]:
        return self._given


def as_columns(graded: Sequence[GradedReply]) -> Columns:
    """Turn graded replies into the columns of a run."""
    rows = list(map(dict, graded))
    columns: Columns = {name: [row[name] for row in rows] for name in rows[0]}
    return columns | {"read": pa.array(columns["read"], pa.string())}


def _transcript_row(
    record: Mapping[str, Any], item: Item, prompt: Prompt, reply: Reply
) -> TranscriptRow:
    row = {"id": record["id"]}
    if item.context:
        row["context"] = item.context
    row |= {"question": item.question, "prompt": prompt.as_text(), "reply": reply.text}
    row |= {"read": record["read"], "answer": item.written or record["gold"]}
    if item.scale:
        row["scale"] = item.scale
    row |= {"correct": record["correct"], "cut_short": record["cut_short"]}
    if item.wanted != "number":
        row["wanted"] = item.wanted
    if "stretch" in record:
        row["stretch"] = record["stretch"]
    return cast(TranscriptRow, {**row, **item.details})


def _values(read: str | None) -> tuple[Fraction, ...]:
    return tuple(map(Fraction, read.split(", "))) if read else ()

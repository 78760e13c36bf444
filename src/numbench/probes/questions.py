"""Put the probes' own test pairs to a model as questions, so that the two can be paired."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from fractions import Fraction
from typing import Self

from numbench.io.runs import Run
from numbench.probes.examples import Example, Subject, Wording, digits_of, examples_of
from numbench.tasks.item import Item
from numbench.tasks.task import Task, TaskOptions
from numbench.tasks.written import WrittenTask


class PairQuestions(WrittenTask):
    """Asks for the larger of each pair, or for its sum. It is named for that subject."""

    note, is_generated = "generated", True

    def __init__(self, subject: Subject, options: TaskOptions, wording: Wording) -> None:
        super().__init__(subject, options)
        self._subject, self._wording = subject, wording
        self.chance = 1 / 2 if subject == "larger" else None

    def items(self, split: str) -> Iterator[Item]:
        assert self.options.digits
        examples = examples_of(self._subject, self.options.digits)
        return (self._item(example) for example in examples if example.split == split)

    def _item(self, example: Example) -> Item:
        question, (first, second) = self._wording.text(self._subject, example), example.numbers
        if self._subject == "sum":
            return Item(question, first + second, wanted="decimal", id=example.id)
        if self._wording.is_drill:
            return Item(question, int(first > second), wanted="decimal", id=example.id)
        return Item(question, max(first, second), wanted="larger", id=example.id)

    def _with(self, options: TaskOptions) -> Self:
        return type(self)(self._subject, options, self._wording)


def open_questions(wording: Wording, digits: int, options: TaskOptions) -> dict[str, Task]:
    """Return the task of each probe that has a question, by the probe's name."""
    options = replace(options, digits=digits)
    if wording.is_drill:  # It is asked as it was trained.
        options = replace(options, shots=0, style="plain", template="{question}")
    subjects: tuple[Subject, ...] = ("larger", "sum") if wording.is_asked else ()
    return {subject: PairQuestions(subject, options, wording) for subject in subjects}


def with_answers(probed: Run, answered: Mapping[str, Run]) -> Run:
    """Add the column `answered`: whether the model's own reply had what a probe was to read.

    It is missing in the rows that were not put to the model.
    """
    records = probed.records
    is_right: dict[str, bool] = {}
    for name, run in answered.items():
        places = int(records.loc[records["probe"] == name, "place"].max()) + 1
        for key, gold, read, correct in run.records[["id", "gold", "read", "correct"]].to_numpy():
            by_place = _digits_right(read, int(gold), places) if name == "sum" else [correct]
            is_right |= {f"{name}/{key}/{place}": x for place, x in enumerate(by_place)}
    return probed.with_records(records.assign(answered=records["id"].map(is_right)))


def _digits_right(read: str | None, gold: int, places: int) -> list[bool]:
    if not isinstance(read, str):
        return [False] * places
    digits = digits_of(abs(int(Fraction(read))), places), digits_of(gold, places)
    return [said == right for said, right in zip(*digits, strict=True)]

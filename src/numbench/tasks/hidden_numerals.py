"""The task of guessing a numeral that is hidden in a text."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Any, ClassVar, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from numbench.io.predictions import REPLY_FAULTS, pad_rankings, ranking_columns
from numbench.io.runs import Run
from numbench.scoring.gradings.numerals import NUMERALS
from numbench.tasks.baselines.numerals import BASELINES, commonest
from numbench.tasks.gap_prompt import STOCK_EXAMPLES, masked_text, prompt_for, read_reply
from numbench.tasks.prompt import Reply, Request, Style, as_kept
from numbench.tasks.sampling import spread_rows
from numbench.tasks.task import Columns, Task, TaskOptions, TranscriptRow
from numbench.text.numerals import MASK
from numbench.text.question import Question, Windows
from numbench.text.thinking import without_thinking

_SOLVED_WINDOW = 32  # Words. Five whole windows would not fit in a small model.


@dataclass(frozen=True)
class Gaps:
    """The hidden numerals of one split and of the training split, and the passages of both."""

    examples: pa.Table
    train: pa.Table
    passages: pa.Table
    note: str = ""


class HiddenNumerals(Task):
    """Hides one numeral at a time. A model ranks numerals for the gap, or writes its guess."""

    grading = NUMERALS
    choices: ClassVar[Mapping[str, float]] = {}  # The words that answer, if not any numeral.
    baseline_names: ClassVar[tuple[str, ...]] = ("mode", "median", "copy")

    def __init__(self, name: str, options: TaskOptions, gaps: Gaps) -> None:
        super().__init__(name, options)
        self._gaps, self.note, self.requests = gaps, gaps.note, options.requests
        self._rows = spread_rows(gaps.examples, options.limit)
        self._train_values = np.array(gaps.train["gold"].to_pylist(), dtype=float)

    @property
    def examples(self) -> pa.Table:
        return self._gaps.examples.take(self._rows)

    @property
    def n_available(self) -> int:
        return len(self._gaps.examples)

    def texts(self, split: str) -> list[str]:
        """Return the distinct passages of a split."""
        passages = self._gaps.passages
        chosen = passages.filter(pc.equal(passages["split"], split))
        return list(dict.fromkeys(chosen["text"].to_pylist()))

    def questions(self, request: Request) -> Sequence[Any]:
        if request == "rank":
            return self._asked
        return [prompt_for(gap, self._solved, self.options) for gap in self._asked]

    def grade(self, request: Request, answers: Sequence[Any]) -> Columns:
        if request == "generate":
            return grade_guesses(self._asked, answers, self.examples["gold"].to_pylist())
        columns: Columns = ranking_columns(pad_rankings([answer.values for answer in answers]))
        if all(answer.is_every_candidate for answer in answers):
            pairs = zip(self.examples["gold"].to_pylist(), answers, strict=True)
            columns["proposed"] = [value in answer.values for value, answer in pairs]
        return columns

    def baselines(self) -> dict[str, Columns]:
        """Rank by each rule. Only `copy` does without a training split."""
        train, examples = self._train_values, self._gaps.examples
        return {
            name: ranking_columns(pad_rankings(BASELINES[name](train, examples))[self._rows])
            for name in self.baseline_names
            if len(train) or name == "copy"
        }

    def transcript(self, answers: Sequence[Reply], run: Run) -> list[TranscriptRow]:
        records = run.records.to_dict("records")
        rows = zip(records, self._asked, self.questions("generate"), answers, strict=True)
        return [
            {
                "id": record["id"],
                "question": prompt.question,
                "prompt": prompt.as_text(),
                "reply": reply.text,
                "read": spell_guesses(gap, reply),
                "answer": _spelt(record["gold"]),
                "correct": record["pred_1"] == record["gold"],
                "cut_short": record["cut_short"],
            }
            for record, gap, prompt, reply in rows
        ]

    def trial(self, style: Style, size: int) -> Self | None:
        """Return the task on training examples other than the solved ones.

        No model learns from them.
        """
        solved = pc.field("group").isin(self._solved_examples["group"])
        if not len(others := self._spare.filter(~solved)):
            return None
        options = replace(self.options, style=style, limit=size)
        gaps = replace(self._gaps, examples=others, train=self._solved_examples)
        return type(self)(self.name, options, gaps)

    def _with(self, options: TaskOptions) -> Self:
        return type(self)(self.name, options, self._gaps)

    @cached_property
    def _asked(self) -> list[Question]:
        return [gap for gap, _ in self._cut(self.examples, self.options.window)]

    @cached_property
    def _spare(self) -> pa.Table:
        """The training examples that share no group with one that can be asked."""
        return self._gaps.train.filter(~pc.field("group").isin(self._gaps.examples["group"]))

    @cached_property
    def _solved_examples(self) -> pa.Table:
        return self._spare.take(spread_rows(self._spare, self.options.shots))

    @cached_property
    def _solved(self) -> tuple[tuple[str, str], ...]:
        if not len(self._spare):
            return STOCK_EXAMPLES[: self.options.shots]
        cut = self._cut(self._solved_examples, min(self.options.window, _SOLVED_WINDOW))
        return tuple((masked_text(gap), spelling) for gap, spelling in cut)

    def _cut(self, examples: pa.Table, window: int) -> Iterator[tuple[Question, str]]:
        """Cut each example's passage to a window round its numeral. Give its spelling too."""
        keys, texts = (self._gaps.passages[name].to_pylist() for name in ("id", "text"))
        text_of = dict(zip(keys, texts, strict=True))
        windows = cache(lambda passage: Windows(text_of[passage], window))
        common = tuple(commonest(self._train_values))
        for example in examples.to_pylist():
            passage, start, end = (example[key] for key in ("passage", "start", "end"))
            gap = Question(*windows(passage).around(start, end), self.choices, common)
            yield gap, text_of[passage][start:end]


def grade_guesses(
    gaps: Sequence[Question], replies: Sequence[Reply], golds: Sequence[float]
) -> Columns:
    """Read the guesses that a model generated for each gap into the columns of a run."""
    values, faults = zip(*map(read_reply, gaps, map(as_kept, replies)), strict=True)
    flags = {fault: [fault in found for found in faults] for fault in REPLY_FAULTS}
    flags["echoed"] = [
        MASK in without_thinking(reply.text) and guesses[:1] != [gold]
        for reply, guesses, gold in zip(replies, values, golds, strict=True)
    ]
    return ranking_columns(pad_rankings(values)) | flags


def spell_guesses(gap: Question, reply: Reply) -> str | None:
    """Return the guesses of a reply as a transcript shows them, or None if it has none."""
    return ", ".join(map(_spelt, read_reply(gap, as_kept(reply))[0])) or None


def _spelt(value: float) -> str:
    return np.format_float_positional(value, trim="-")

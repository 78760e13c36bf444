"""The task of guessing a numeral that is hidden in a text."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, ClassVar, Self

import numpy as np
import pyarrow as pa

from numbench.io.predictions import REPLY_FAULTS, pad_rankings, ranking_columns
from numbench.scoring.gradings.numerals import NUMERALS
from numbench.tasks.baselines.numerals import BASELINES, commonest
from numbench.tasks.gap_prompt import prompt_for, read_reply
from numbench.tasks.sampling import spread_rows
from numbench.tasks.task import Columns, Request, Task, TaskOptions
from numbench.text.question import Question
from numbench.text.window import Windows


@dataclass(frozen=True)
class Gaps:
    """The hidden numerals of one split and of the training split, and the passages of both."""

    examples: pa.Table
    train: pa.Table
    passages: pa.Table
    note: str = ""


class HiddenNumerals(Task):
    """Hides one numeral at a time. A model ranks numerals for the gap, or else writes guesses."""

    grading = NUMERALS
    requests = ("rank", "generate")
    choices: ClassVar[Mapping[str, float]] = {}  # The words that answer, if not any numeral.
    baseline_names: ClassVar[tuple[str, ...]] = ("mode", "median", "copy")

    def __init__(
        self, name: str, options: TaskOptions, find_gaps: Callable[[TaskOptions], Gaps]
    ) -> None:
        super().__init__(name, options)
        self._find_gaps, self._gaps = find_gaps, find_gaps(options)
        self._rows = spread_rows(self._gaps.examples, options.limit)
        self._train_values = np.array(self._gaps.train["gold"].to_pylist(), dtype=float)
        self.note = self._gaps.note

    @property
    def examples(self) -> pa.Table:
        return self._gaps.examples.take(self._rows)

    @property
    def n_available(self) -> int:
        return len(self._gaps.examples)

    def questions(self, request: Request) -> Sequence[Any]:
        gaps = self.gaps_of(self.examples)
        return gaps if request == "rank" else list(map(prompt_for, gaps))

    def gaps_of(self, examples: pa.Table) -> list[Question]:
        """Cut each example's passage to the window round its numeral."""
        keys, texts = (self._gaps.passages[name].to_pylist() for name in ("id", "text"))
        text_of = dict(zip(keys, texts, strict=True))
        windows = cache(lambda passage: Windows(text_of[passage], self.options.window))
        common = tuple(commonest(self._train_values))
        return [
            Question(*windows(x["passage"]).around(x["start"], x["end"]), self.choices, common)
            for x in examples.to_pylist()
        ]

    def grade(self, request: Request, answers: Sequence[Any]) -> Columns:
        if request == "generate":
            values, faults = zip(
                *map(read_reply, self.gaps_of(self.examples), answers), strict=True
            )
            flags = {fault: [fault in found for found in faults] for fault in REPLY_FAULTS}
            return ranking_columns(pad_rankings(values)) | flags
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

    def varied(self, **options: Any) -> Self:
        return type(self)(self.name, replace(self.options, **options), self._find_gaps)

"""Span question answering over overlapping windows of the passage."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import torch
from torch import Tensor, nn

from numbench.backends.masked.batch import Batch, Contents, TokenSequence
from numbench.backends.masked.encoder import full_precision, take_rows
from numbench.backends.masked.numerals import NumeralTokenizer
from numbench.backends.trained.arms import ArmModel, ArmSequences, ArmTokens
from numbench.backends.validation_metric import ValidationMetric
from numbench.text.rewrite import Span, map_span

LONGEST_ANSWER = 30
_NO_ANSWER = np.array([[0, 0]])


class Window(NamedTuple):
    """One sequence: a question, and a stretch of its passage."""

    question: int
    item: TokenSequence  # Reads the first position, which stands for "not here", then the passage.
    offsets: np.ndarray
    answers: np.ndarray  # The first and last read position of each occurrence of the answer.


class QuestionExamples(ArmSequences):
    """The windows of a number of questions."""

    def __init__(
        self, windows: list[Window], numeral_tokenizer: NumeralTokenizer | None, questions: int
    ) -> None:
        super().__init__([window.item for window in windows], numeral_tokenizer)
        self.windows, self.questions = windows, questions
        self._largest = _largest(windows)

    def contents(self, indices: np.ndarray, fixed: bool = False) -> Contents:
        """Gather these windows, with their read positions and answers padded to rectangles."""
        windows = [self.windows[index] for index in indices]
        longest, occurrences = self._largest if fixed else _largest(windows)
        sizes = np.array([len(window.item.read) for window in windows])
        counts = np.array([len(window.answers) for window in windows])
        answers = np.zeros((len(windows), occurrences, 2), dtype=np.int64)
        is_answer = np.arange(occurrences) < counts[:, None]
        answers[is_answer] = np.concatenate([window.answers for window in windows])
        for_device = {
            "reads": ((np.cumsum(sizes) - sizes)[:, None] + np.arange(longest)) % sizes.sum(),
            "past_the_end": np.arange(longest) >= sizes[:, None],
            "answers": answers,
            "is_no_answer": ~is_answer,
        }
        items = [window.item for window in windows]
        return Contents(items, self.means, for_device, {"sizes": sizes})


def _largest(windows: list[Window]) -> tuple[int, int]:
    """Return the most read positions, and the most occurrences of an answer, in any window."""
    return (
        max((len(window.item.read) for window in windows), default=0),
        max((len(window.answers) for window in windows), default=0),
    )


class SpanReader(ArmModel):
    """Answers a question with the first and last token of a span of its passage."""

    def __init__(self, folder: Path, token: str, window: int, weights: bool = True) -> None:
        super().__init__(folder, token, window, weights)
        self.head = nn.Linear(self.encoder.width, 2)
        nn.init.normal_(self.head.weight, std=0.02)

    def examples(self, table: pa.Table, for_training: bool = False) -> QuestionExamples:
        """Cut each question into windows. Training leaves out those with no span."""
        column = {name: table[name].to_pylist() for name in table.column_names}
        keys = [
            (text, str(spans)) for text, spans in zip(column["text"], column["tokens"], strict=True)
        ]
        distinct = dict(zip(keys, column["tokens"], strict=True))
        numeral_tokenizer, texts = self.new_numeral_tokenizer(), [text for text, _ in distinct]
        tokenised = self.tokenize(numeral_tokenizer, texts, list(distinct.values()), offsets=True)
        passages = dict(zip(distinct, tokenised, strict=True))
        windows = []
        questions = self.tokenize(numeral_tokenizer, column["question"], column["question_tokens"])
        for row, question in enumerate(questions):
            if column["in_passage"][row] or not for_training:
                windows += self._windows(row, question, passages[keys[row]], column["spans"][row])
        return QuestionExamples(windows, numeral_tokenizer, len(table))

    def _windows(
        self, row: int, question: ArmTokens, passage: ArmTokens, spans: list[Span]
    ) -> list[Window]:
        """Cut one question's passage into windows that overlap by a quarter."""
        tokenizer, (ids, offsets, _) = self.tokenizer, passage
        assert offsets is not None
        whole = tokenizer.room(self.window) - len(tokenizer.separator)
        question = question.part(0, whole // 2)
        lead = np.concatenate([tokenizer.opening, question.ids, tokenizer.separator])
        room = whole - len(question.ids)
        characters = np.array(spans, dtype=np.int64).reshape(-1, 2)
        firsts = np.searchsorted(offsets[:, 1], characters[:, 0], side="right")
        lasts = np.searchsorted(offsets[:, 0], characters[:, 1], side="left") - 1
        overlap = room // 4
        windows = []
        for start in range(0, max(len(ids) - overlap, 1), room - overlap):
            end = min(start + room, len(ids))
            inside = (firsts >= start) & (lasts < end) & (firsts <= lasts)
            answers = np.stack([firsts[inside], lasts[inside]], axis=1) - start + 1
            sequence = np.concatenate([lead, ids[start:end], tokenizer.closing])
            types = (np.arange(len(sequence)) >= len(lead)) * tokenizer.second_type
            read = np.r_[0, len(lead) + np.arange(end - start)]
            values = self._values_of_pair(question, passage.part(start, end))
            item = TokenSequence(sequence, read, types, values)
            found = answers if len(answers) else _NO_ANSWER
            windows.append(Window(row, item, offsets[start:end], found))
        return windows

    def _values_of_pair(self, question: ArmTokens, passage: ArmTokens) -> np.ndarray | None:
        if question.values is None or passage.values is None:
            return None
        between = np.full(len(self.tokenizer.separator), np.nan)
        return self.tokenizer.frame_values(np.r_[question.values, between, passage.values])

    def _logits(self, batch: Batch) -> Tensor:
        """Return the scores for an answer's start and end: [windows, read positions, 2]."""
        logits = take_rows(full_precision(self.head(self.encoder(batch))), batch.task["reads"])
        return logits.masked_fill(batch.task["past_the_end"][..., None], -torch.inf)

    def forward(self, batch: Batch) -> Tensor:
        """Return minus the log of the summed probability of all the answer's occurrences."""
        each_occurrence = self._logits(batch).log_softmax(1).gather(1, batch.task["answers"]).sum(2)
        return -each_occurrence.masked_fill(batch.task["is_no_answer"], -torch.inf).logsumexp(1) / 2

    def _best_spans(self, examples: QuestionExamples) -> list[tuple[Window, int, int]]:
        """Return each question's best window, with its answer's first and last read position."""

        def best_of_each_window(batch: Batch) -> list[tuple[float, int, int]]:
            rows = zip(self._logits(batch).cpu().numpy(), batch.host["sizes"], strict=True)
            return [_best_span(logits[:size]) for logits, size in rows]

        found = self.map_sequences(examples, best_of_each_window)
        best: dict[int, tuple[float, Window, int, int]] = {}
        for window, (score, first, last) in zip(examples.windows, found, strict=True):
            if window.question not in best or score > best[window.question][0]:
                best[window.question] = score, window, first, last
        return [best[question][1:] for question in range(examples.questions)]

    @property
    def validation_metric(self) -> ValidationMetric:
        return ValidationMetric("exact spans")

    def validate(self, examples: QuestionExamples) -> float:
        """Return the percentage of questions whose best span is an occurrence of the answer."""
        spans = self._best_spans(examples)
        right = [[first, last] in window.answers.tolist() for window, first, last in spans]
        return 100 * float(np.mean(right))

    def predict(self, table: pa.Table) -> dict[str, Sequence[Any]]:
        """Return the start and end of each answer, mapped back to the original passage."""
        maps = zip(table["new"].to_pylist(), table["old"].to_pylist(), strict=True)
        spans = []
        for (window, first, last), (new, old) in zip(
            self._best_spans(self.examples(table)), maps, strict=True
        ):
            start, end = (
                (window.offsets[first - 1, 0], window.offsets[last - 1, 1]) if first else (0, 0)
            )
            spans.append(map_span((int(start), int(end)), new, old))
        starts, ends = zip(*spans, strict=True)
        return {"start": starts, "end": ends}


def _best_span(scores: np.ndarray) -> tuple[float, int, int]:
    """Return a window's best score and its span.

    The score is relative to that of "not here", which makes windows comparable.
    """
    if len(scores) == 1:
        return -np.inf, 0, 0
    margins = scores[1:] - scores[0]
    ends = np.pad(margins[:, 1], (0, LONGEST_ANSWER - 1), constant_values=-np.inf)
    spans = margins[:, :1] + np.lib.stride_tricks.sliding_window_view(ends, LONGEST_ANSWER)
    first, extent = divmod(int(spans.argmax()), LONGEST_ANSWER)
    return float(spans.max()), first + 1, first + extent + 1

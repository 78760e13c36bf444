"""The audit's one driver: it asks a model about some texts, and then about their rewrites.

The command, the Python API and the pipeline all collect their answers here. Nothing is judged
here, so that a change to the verdict's rule does not make the pipeline ask its models again.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from tqdm import tqdm

from numbench.audit.answers import (
    NO_ANSWER,
    AnswerCoder,
    LabelCoder,
    Original,
    ScoreCoder,
    TextCoder,
    label_keys,
    what_it_gives,
)
from numbench.audit.rewrites import ORDER, Rewriter
from numbench.io.errors import UserError
from numbench.tasks.inputs import Gives, Input, Prediction, length_of

Ask = Callable[[list[Input]], Sequence[Prediction]]  # Returns a model's answer to each row.
AGAIN, THIRD = "again", "third"  # The arms that ask the original rows a second and a third time.
_MOST_CHANGES_KEPT = 10_000  # For one arm.
_ROWS_AT_ONCE = 2_000
_CHARACTERS_AT_ONCE = 2_000_000


@dataclass(frozen=True)
class AuditedModel:
    """What the driver needs of a model: how to ask it, and how to read its answers."""

    ask: Ask
    labels: Sequence[str] | None = None  # All that it can predict, where that is known.
    gives: Gives | None = None  # If this is not known, its first answers show it.
    label_map: Mapping[Any, Any] = field(default_factory=dict)  # From its labels to the file's.
    shares_label_map: bool = False  # Whether some of those pairs may be for another model.
    tolerance: float | None = None  # How far a score may move and still be the same.


class Change(NamedTuple):
    """The first of an arm's rewrites of a row that got another answer."""

    place: int
    new_row: Input
    new_answer: Prediction


class Driver:
    """Asks one model. It gets the answers to the original rows when it is made.

    `first_answers` are those answers, where the caller has them already.
    """

    def __init__(
        self,
        model: AuditedModel,
        rewriter: Rewriter,
        gold: Sequence[Prediction] | None = None,
        first_answers: Mapping[Input, Prediction] | None = None,
    ) -> None:
        self._model, self._rewriter, self._gold = model, rewriter, gold
        self.n_asked = 0
        self.label_map = model.label_map  # In the end, only the pairs that apply to this model.
        if model.labels is not None:  # Refuse labels that do not match before the long work.
            self._label_coder(model.labels).require_match(model.labels)
        self.first_answers = self._ask_originals() if first_answers is None else first_answers
        self.coder = self._choose_coder()

    @contextmanager
    def asking(self, arms: Sequence[str]) -> Iterator["AnswerTable"]:
        """Yield an empty table for the answers in these arms, and show progress as it is filled."""
        gold_of = dict(zip(self._rewriter.every_row, self._gold or [], strict=False))
        originals = [
            Original(self.first_answers[row], gold_of.get(row)) for row in self._rewriter.rows
        ]
        table = AnswerTable(self._rewriter, arms, originals, self.coder, self._ask)
        with table.progress:
            yield table

    def _ask(self, rows: list[Input]) -> Sequence[Prediction]:
        self.n_asked += len(rows)
        return self._model.ask(rows)

    def _ask_originals(self) -> dict[Input, Prediction]:
        # A row that holds no number counts only towards accuracy, and the spread of scores.
        if self._gold is None and self._model.gives in ("label", "text"):
            rows = self._rewriter.rows
        else:
            rows = list(dict.fromkeys(self._rewriter.every_row))
        return dict(zip(rows, self._ask(rows), strict=True))

    def _choose_coder(self) -> AnswerCoder:
        """Choose how answers are compared, by whether the model gives labels, scores or texts."""
        model = self._model
        answered = {row: given for row, given in self.first_answers.items() if given != NO_ANSWER}
        rows, first = list(answered), list(answered.values())
        known_labels = label_keys([*(self._gold or []), *self.label_map])
        gives = model.gives or what_it_gives(rows, first, known_labels)
        if gives == "score":
            return ScoreCoder(first, model.tolerance)
        if model.tolerance is not None:
            raise UserError(
                "--tolerance is for scores. If the model gives them, say --gives score."
            )
        if gives == "text":
            return TextCoder()
        coder = self._label_coder(model.labels or first)
        if model.labels is None:  # The coder learns the model's labels from its answers.
            for answer in first:
                coder.code(answer, Original(answer))
        coder.require_match(model.labels)
        return coder

    def _label_coder(self, answers: Sequence[Prediction]) -> LabelCoder:
        """Return a coder for a model with these answers, and keep the pairs that rename them."""
        if self._model.shares_label_map:
            own = label_keys(answers)
            pairs = self._model.label_map.items()
            self.label_map = {old: new for old, new in pairs if label_keys([old]) <= own}
        return LabelCoder(self._gold or [], self.label_map, answers)


class AnswerTable:
    """A model's answers, as codes, to the distinct rows that hold a number and to their rewrites.

    `extend` fills it from the first row on. `asked` has the number of rows that each arm has
    reached, and `size` the number that there are.
    """

    def __init__(
        self,
        rewriter: Rewriter,
        arms: Sequence[str],
        originals: Sequence[Original],
        coder: AnswerCoder,
        ask: Ask,
    ) -> None:
        self.rewriter, self.arms, self.originals = rewriter, arms, originals
        self.coder, self._ask, self.size = coder, ask, len(originals)
        self._first_answers = {
            row: original.answer for row, original in zip(rewriter.rows, originals, strict=True)
        }
        codes = [coder.code(original.answer, original) for original in originals]
        self.first = np.array(codes, dtype=np.int32).reshape(1, self.size)
        counts = {AGAIN: 1, THIRD: 1} | {arm: rewriter.count(arm) for arm in arms}
        # Each is shaped [rewrites, rows]. Until it is asked, a rewrite has the first answer.
        self.codes = {arm: self.first.repeat(count, axis=0) for arm, count in counts.items()}
        self.is_rewritten = {arm: np.zeros(self.codes[arm].shape, bool) for arm in arms}
        self.asked = dict.fromkeys(counts, 0)
        self.changes: dict[str, list[Change]] = defaultdict(list)
        self.n_changed: Counter[str] = Counter()
        # The total is every arm of every row, which an audit that stops early does not reach.
        self.progress = tqdm(desc="rewrites", total=self.size * len(arms), delay=3, leave=False)

    @property
    def is_noisy(self) -> bool:
        """Whether the model has given two different answers to one original row."""
        return any((self.codes[repeat] != self.first).any() for repeat in (AGAIN, THIRD))

    def extend(self, arms: Sequence[str], end: int) -> None:
        """Ask the model about the rows up to `end`, in these arms.

        The arms are asked together, so that a change in the model meanwhile affects them all.
        """
        end = min(end, self.size)
        start = min(self.asked[arm] for arm in arms)
        for places in _chunks(self.rewriter.rows, start, end):
            self._ask_chunk(arms, places)
        self.asked |= {arm: max(self.asked[arm], end) for arm in arms}

    def answers(self) -> dict[str, np.ndarray]:
        """Return each arm's codes, with those of the first answers under `num`.

        A rewrite that equals its original is not asked. The answer to a repeat of the original
        stands in for it, so that it is as noisy as its control.
        """
        repeats = [AGAIN, THIRD] if self.asked[THIRD] else [AGAIN]
        noise = np.concatenate([self.codes[repeat] for repeat in repeats])
        answers = {"num": self.first, AGAIN: noise}
        for arm in self.arms:
            unchanged = noise[np.arange(len(self.codes[arm])) % len(noise)]
            answers[arm] = np.where(self.is_rewritten[arm], self.codes[arm], unchanged)
        return answers

    def _ask_chunk(self, arms: Sequence[str], places: range) -> None:
        """Ask in one call for all that the arms lack on these rows, each distinct rewrite once."""
        due = {place: [arm for arm in arms if place >= self.asked[arm]] for place in places}
        rewrites = {
            place: self.rewriter.rewrites(place, [arm for arm in its_arms if arm in self.arms])
            for place, its_arms in due.items()
        }
        every = (
            row for of_row in rewrites.values() for of_arm in of_row.values() for row in of_arm
        )
        new = [row for row in dict.fromkeys(every) if row not in self._first_answers]
        repeats = [
            (place, arm)
            for place, its_arms in due.items()
            for arm in its_arms
            if arm in (AGAIN, THIRD)
        ]
        given = self._ask(new + [self.rewriter.rows[place] for place, _ in repeats])
        known = dict(zip(new, given, strict=False))
        for (place, arm), answer in zip(repeats, given[len(new) :], strict=True):
            self.codes[arm][0, place] = self.coder.code(answer, self.originals[place])
        for place, of_row in rewrites.items():
            for arm, rows in of_row.items():
                answers = [known[row] if row in known else self._first_answers[row] for row in rows]
                self._record(arm, place, rows, answers)
            self.progress.update(len(of_row))

    def _record(self, arm: str, place: int, rows: list[Input], answers: list[Prediction]) -> None:
        """Store the answers to one arm's rewrites of a row, and keep the first that changed."""
        scalings = self.rewriter.scalings(place) if arm == ORDER else [None] * len(rows)
        codes = [
            self.coder.code(answer, self.originals[place], scaling)
            for answer, scaling in zip(answers, scalings, strict=True)
        ]
        self.codes[arm][:, place] = codes
        self.is_rewritten[arm][:, place] = [row != self.rewriter.rows[place] for row in rows]
        for row, answer, code in zip(rows, answers, codes, strict=True):
            if code != self.first[0, place]:
                self.n_changed[arm] += 1
                if self.n_changed[arm] <= _MOST_CHANGES_KEPT:
                    self.changes[arm].append(Change(place, row, answer))
                break


def _chunks(rows: Sequence[Input], start: int, end: int) -> Iterator[range]:
    """Cut the rows from `start` to `end` into ranges whose rewrites fit in memory together."""
    characters = 0
    for last in range(start + 1, end + 1):
        characters += length_of(rows[last - 1])
        if last == end or last - start == _ROWS_AT_ONCE or characters > _CHARACTERS_AT_ONCE:
            yield range(start, last)
            start, characters = last, 0

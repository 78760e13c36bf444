"""Putting the rewrites of an audit to a model, a few thousand texts at a time."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from tqdm import tqdm

from numbench.tasks.audit_answers import AuditedAnswers, Original
from numbench.tasks.audit_arms import ORDER, Rewriter
from numbench.tasks.inputs import Input, Prediction, length_of

Ask = Callable[[list[Input]], list[Prediction]]
AGAIN, THIRD = "again", "third"  # The second and the third asking of the rows as they are.
MOST_KEPT = 10_000  # Changed texts of one arm.
_ROWS_AT_ONCE = 2_000
_CHARACTERS_AT_ONCE = 2_000_000


class Change(NamedTuple):
    """The first of an arm's rewrites of a row that got another answer."""

    place: int
    new_row: Input
    new_answer: Prediction


class Trial:
    """A model's answers to the distinct rows that hold a number, and to their rewrites, as codes.

    Each arm has been asked for the first so many rows, which `asked` counts.
    """

    def __init__(
        self,
        rewriter: Rewriter,
        arms: Sequence[str],
        originals: Sequence[Original],
        reading: AuditedAnswers,
        ask: Ask,
    ) -> None:
        self.rewriter, self.arms, self.originals = rewriter, arms, originals
        self._reading, self._ask, self.size = reading, ask, len(originals)
        self._first = {x: y.answer for x, y in zip(rewriter.rows, originals, strict=True)}
        codes = [reading.code(original.answer, original) for original in originals]
        self.first = np.array(codes, dtype=np.int32).reshape(1, self.size)
        counts = {AGAIN: 1, THIRD: 1} | {arm: rewriter.count(arm) for arm in arms}
        # Each is shaped [rewrites, rows]. Until it is asked, a rewrite has the first answer.
        self.codes = {arm: self.first.repeat(count, axis=0) for arm, count in counts.items()}
        self.is_rewritten = {arm: np.zeros(self.codes[arm].shape, bool) for arm in arms}
        self.asked = dict.fromkeys(counts, 0)
        self.changes: dict[str, list[Change]] = defaultdict(list)
        self.n_changed: Counter[str] = Counter()
        # Up to every arm of every row, which an audit that stops early does not reach.
        self.progress = tqdm(desc="rewrites", total=self.size * len(arms), delay=3, leave=False)

    @property
    def is_noisy(self) -> bool:
        """Whether the model has given one row two answers."""
        return any((self.codes[asking] != self.first).any() for asking in (AGAIN, THIRD))

    def extend(self, arms: Sequence[str], end: int) -> None:
        """Ask these arms for the rows up to `end`.

        They are asked together, so that whatever happens to the model meanwhile strikes them all.
        """
        end = min(end, self.size)
        start = min(self.asked[arm] for arm in arms)
        for places in _stretches(self.rewriter.rows, start, end):
            self._ask_stretch(arms, places)
        self.asked |= {arm: max(self.asked[arm], end) for arm in arms}

    def answers(self) -> dict[str, np.ndarray]:
        """The codes by arm. Where a rewrite changes nothing, a later asking stands in."""
        askings = [AGAIN, THIRD] if self.asked[THIRD] else [AGAIN]
        noise = np.concatenate([self.codes[asking] for asking in askings])
        answers = {"num": self.first, AGAIN: noise}
        for arm in self.arms:
            unchanged = noise[np.arange(len(self.codes[arm])) % len(noise)]
            answers[arm] = np.where(self.is_rewritten[arm], self.codes[arm], unchanged)
        return answers

    def _ask_stretch(self, arms: Sequence[str], places: range) -> None:
        due = {place: [arm for arm in arms if place >= self.asked[arm]] for place in places}
        rewrites = {
            place: self.rewriter.rewrites(place, [arm for arm in its if arm in self.arms])
            for place, its in due.items()
        }
        every = (
            row for of_row in rewrites.values() for of_arm in of_row.values() for row in of_arm
        )
        new = [row for row in dict.fromkeys(every) if row not in self._first]
        repeated = [(x, arm) for x, its in due.items() for arm in its if arm not in self.arms]
        given = self._ask(new + [self.rewriter.rows[place] for place, _ in repeated])
        known = dict(zip(new, given, strict=False))
        for (place, asking), answer in zip(repeated, given[len(new) :], strict=True):
            self.codes[asking][0, place] = self._reading.code(answer, self.originals[place])
        for place, of_row in rewrites.items():
            for arm, rows in of_row.items():
                answers = [known[row] if row in known else self._first[row] for row in rows]
                self._note(arm, place, rows, answers)
            self.progress.update(len(of_row))

    def _note(self, arm: str, place: int, rows: list[Input], answers: list[Prediction]) -> None:
        carries = self.rewriter.scalings(place) if arm == ORDER else [None] * len(rows)
        pairs = zip(answers, carries, strict=True)
        codes = [self._reading.code(x, self.originals[place], carry) for x, carry in pairs]
        self.codes[arm][:, place] = codes
        self.is_rewritten[arm][:, place] = [row != self.rewriter.rows[place] for row in rows]
        for row, answer, code in zip(rows, answers, codes, strict=True):
            if code != self.first[0, place]:
                self.n_changed[arm] += 1
                if self.n_changed[arm] <= MOST_KEPT:
                    self.changes[arm].append(Change(place, row, answer))
                break


def _stretches(rows: Sequence[Input], start: int, end: int) -> Iterator[range]:
    """Cut some of the rows into runs whose rewrites fit in memory together."""
    characters = 0
    for last in range(start + 1, end + 1):
        characters += length_of(rows[last - 1])
        if last == end or last - start == _ROWS_AT_ONCE or characters > _CHARACTERS_AT_ONCE:
            yield range(start, last)
            start, characters = last, 0

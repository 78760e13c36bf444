"""Rewrite the numbers of an audit's texts. Each way of rewriting is an arm."""

import random
from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from itertools import accumulate

import numpy as np

from numbench.audit.scaling import Scaling
from numbench.tasks.inputs import Fields, Input, texts_of, with_texts
from numbench.text.changes import NumberedText, TracedText
from numbench.text.notation import PLAIN, Notation
from numbench.text.rewrite import Span
from numbench.text.shuffling import Deck, exchanged

SHUFFLES = 5
_REWRITES: dict[str, list[Callable[[NumberedText], str]]] = {
    "value": [partial(NumberedText.nudged, step=1), partial(NumberedText.nudged, step=-1)],
    "size": [NumberedText.enlarged, NumberedText.shrunk],
    "format": [NumberedText.reformatted],
    "delete": [NumberedText.without_numbers],
    "delete_words": [NumberedText.without_other_words],
    "mask": [NumberedText.with_placeholders],
    "words": [NumberedText.with_other_words_masked],
}
ARMS = ("shuffle", *_REWRITES)
# A placeholder can startle a model that never saw one, so `mask` and `words` only explain.
DECIDING_ARMS = tuple(arm for arm in ARMS if arm not in ("mask", "words"))
# Where the numbers decide the answer, it must stay under `order` and change under `exchange`.
ORDER, EXCHANGE = "order", "exchange"
ARMS_WHERE_NUMBERS_DECIDE = (ORDER, EXCHANGE)
_SCANS_KEPT = 20_000  # Rows. Each is rewritten many times, and finding its numbers costs most.
_FACTORS = (range(2, 6), range(6, 20))  # `order` draws one factor from each range.
_QUESTION_COLUMNS = {"premise", "hypothesis", "question", "claim"}


class Rewriter:
    """Rewrites the distinct rows that hold a number, one at a time.

    `every_row` has the rows as they were given, and `has_number` flags those that hold a number.
    These are shuffled, repeats and all, and `rows` has the distinct ones in the order in which they
    then first appear. A row's place is its index in `rows`, and `places` has that of each flagged
    row.
    """

    def __init__(
        self,
        rows: Sequence[Input],
        notation: Notation = PLAIN,
        shuffles: int = SHUFFLES,
        seed: int = 0,
    ) -> None:
        self.every_row = rows
        self._notation, self._shuffles, self._seed = notation, shuffles, seed
        self._numbered = lru_cache(_SCANS_KEPT)(self._scan)
        with_number = {row for row in {*rows} if any(x.numbers for x in self._numbered(row))}
        self.has_number = np.array([row in with_number for row in rows], dtype=bool)
        kept, draw = [row for row in rows if row in with_number], random.Random(seed)
        self._order = np.argsort([draw.random() for _ in kept])
        self.rows = list(dict.fromkeys(kept[at] for at in self._order))
        place_of = {row: place for place, row in enumerate(self.rows)}
        self.places = np.array([place_of[row] for row in kept], dtype=int)
        self._deck = Deck(text for row in self.rows for text in self._numbered(row))

    def sample(self, asked: int) -> np.ndarray:
        """Flag the entries of `places` that form a random sample, once `asked` rows are answered.

        Those are the shuffled rows before the first whose text is yet to be asked. Later repeats
        stay out: a frequent text comes early, so its whole count would weigh it twice.
        """
        is_sampled = np.empty(len(self.places), dtype=bool)
        is_sampled[self._order] = np.logical_and.accumulate(self.places[self._order] < asked)
        return is_sampled

    def count(self, arm: str) -> int:
        """Return the number of rewrites that an arm makes of each row."""
        of_whole_rows = {"shuffle": self._shuffles, ORDER: len(_FACTORS), EXCHANGE: 2}
        return of_whole_rows.get(arm) or len(_REWRITES[arm])

    def rewrites(self, place: int, arms: Sequence[str]) -> dict[str, list[Input]]:
        """Return each arm's rewrites of the row at a place."""
        row = self.rows[place]
        numbered = self._numbered(row)
        return {
            arm: [with_texts(row, texts) for texts in self._of_arm(arm, place, numbered)]
            for arm in arms
        }

    def edits(self, place: int, arm: str, new_row: Input) -> tuple[list[Span], list[Span]]:
        """Return where one of an arm's rewrites changed a row: in the row as shown, and after."""
        row = self.rows[place]
        traced = [TracedText(text) for text in self._numbered(row)]
        self._of_arm(arm, place, traced)
        old: list[Span] = []
        new: list[Span] = []
        starts = zip(_starts_as_shown(row), _starts_as_shown(new_row), strict=True)
        for text, new_text, (start, new_start) in zip(
            traced, texts_of(new_row), starts, strict=True
        ):
            if rewritten := text.rewrites.get(new_text):
                old += [(start + first, start + last) for first, last in rewritten.old]
                new += [(new_start + first, new_start + last) for first, last in rewritten.new]
        return old, new

    def scalings(self, place: int) -> list[Scaling]:
        """Return the scaling behind each of a row's rewrites in the arm `order`."""
        draw = random.Random(f"{self._seed} {place}")
        numbered = self._numbered(self.rows[place])
        return [Scaling(numbered, draw.choice(factors), self._notation) for factors in _FACTORS]

    def relates_numbers(self) -> bool:
        """Say whether the rows look like questions or claims, whose numbers decide the answer.

        A column's name shows that, or else numbers in several columns of half of the rows.
        """
        if not self.rows or len(texts_of(first := self.rows[0])) < 2:
            return False
        assert isinstance(first, Fields)
        if {first.names[at].casefold() for at in first.text_at} & _QUESTION_COLUMNS:
            return True
        several = sum(sum(bool(x.numbers) for x in self._numbered(row)) > 1 for row in self.rows)
        return 2 * several >= len(self.rows)

    def _of_arm(self, arm: str, place: int, row: Sequence[NumberedText]) -> list[list[str]]:
        """Return the texts of each rewrite that an arm makes of a row."""
        if arm == "shuffle":
            seeds = range(self._seed * self._shuffles, (self._seed + 1) * self._shuffles)
            return [self._deck.deal(row, seed) for seed in seeds]
        if arm == ORDER:
            return [list(map(scaling.of_scanned, row)) for scaling in self.scalings(place)]
        if arm == EXCHANGE:
            return [exchanged(row), self._deck.deal_apart(row, self._seed)]
        return [list(map(rewrite, row)) for rewrite in _REWRITES[arm]]

    def _scan(self, row: Input) -> list[NumberedText]:
        return [NumberedText(text, self._notation) for text in texts_of(row)]


def _starts_as_shown(row: Input) -> list[int]:
    """Return where each of a row's texts begins in `as_shown`, which ends each line with one."""
    if len(texts := texts_of(row)) == 1:
        return [0]
    assert isinstance(row, Fields)
    lines = (len(f"{row.names[at]}: {row[at]}\n") for at in row.text_at)
    return [end - 1 - len(text) for end, text in zip(accumulate(lines), texts, strict=True)]

"""A causal model: the solved examples are read once, and a row that ends makes room for another."""

from collections import deque
from collections.abc import Iterable, Iterator
from itertools import islice, takewhile, zip_longest
from typing import Any

from numbench.backends.pretrained import positions_of
from numbench.backends.writing.base import Writer
from numbench.backends.writing.batch import SharingBatch, sharing_reach, tokens_held
from numbench.backends.writing.draft import Draft
from numbench.backends.writing.guessing import guess_ahead
from numbench.backends.writing.stock import write_unshared
from numbench.io.errors import say

_UNLIMITED = 100_000
_LONGEST_SHARED = 8192  # Tokens of a row that joins. Its mask grows with the square of that.
_READ_AT_ONCE = 256  # Tokens of the prompts that join in one step, past which no more do.
_FULL = 0.75  # No row joins past this share of the budget, so that the others can grow.


class CausalWriter(Writer):
    """Writes with a causal model. Rows of up to `reach` tokens share a cache."""

    def __init__(self, model: Any, tokenizer: Any, batch_size: int, max_tokens: int) -> None:
        super().__init__(model, tokenizer, batch_size, max_tokens)
        self._positions = positions_of(model.config.get_text_config()) or _UNLIMITED
        self.reach = sharing_reach(model, self._positions)
        if not self.reach:
            say("This model's cache cannot be shared: each question is read with its whole prompt.")

    def room_after(self, read: int) -> int:
        return self._positions - read

    def write(self, groups: Iterable[list[Draft]]) -> Iterator[Draft]:
        batch = SharingBatch(self.model)
        waiting: deque[Draft] = deque()
        for group in groups:
            waiting += [draft for draft in group if not self._can_join(draft)]
            waiting += _with_prefix([draft for draft in group if self._can_join(draft)])
            while len(waiting) >= self.batch_size:
                yield from self._advance(batch, waiting)
        while waiting or batch.rows:
            yield from self._advance(batch, waiting)

    def _can_join(self, draft: Draft) -> bool:
        return len(draft) <= min(self.reach, _LONGEST_SHARED)

    def _advance(self, batch: SharingBatch, waiting: deque[Draft]) -> Iterator[Draft]:
        """Take a step. Drafts that cannot join wait for the batch to end and free its cache."""
        if batch.rows or self._can_join(waiting[0]):
            return self._step(batch, waiting)
        unshared = []
        while waiting and not self._can_join(waiting[0]):
            unshared.append(waiting.popleft())
        return write_unshared(self.model, unshared, self.batch_size, self.budget)

    def _step(self, batch: SharingBatch, waiting: deque[Draft]) -> Iterator[Draft]:
        """Fill the batch, write in each row, and yield the drafts that end."""
        joining = self._admit(batch.rows, waiting)
        guesses = guess_ahead(batch.rows, self.reach)
        chosen = iter(batch.step(joining, guesses).argmax(-1).tolist())  # A step's one wait.
        for draft, guessed in zip(batch.rows, guesses + [[] for _ in joining], strict=True):
            _add_while_right(draft, list(islice(chosen, len(guessed) + 1)), guessed)
        ended = [draft for draft in batch.rows if draft.ending]
        batch.drop(ended)
        paused = self._to_pause(batch.rows)
        batch.drop(paused)
        waiting.extendleft(paused)
        return iter(ended)

    def _admit(self, rows: list[Draft], waiting: deque[Draft]) -> list[Draft]:
        """Take the next drafts from the queue, while there is room for them beside these rows."""
        joining: list[Draft] = []
        tokens = 0
        while waiting and self._can_join(waiting[0]) and tokens < _READ_AT_ONCE:
            all_rows = [*rows, *joining, waiting[0]]
            is_full = len(all_rows) > self.batch_size or tokens_held(all_rows) > _FULL * self.budget
            if is_full and len(all_rows) > 1:
                break
            joining.append(waiting.popleft())
            tokens += len(joining[-1]) - len(joining[-1].prefix)
        return joining

    def _to_pause(self, rows: list[Draft]) -> list[Draft]:
        """The rows that must leave the batch, and go on later from what they have written.

        Where the budget is spent, those are the shortest, which cost the least to read again.
        """
        staying = sorted((row for row in rows if len(row) <= self.reach), key=len, reverse=True)
        paused = []
        while len(staying) > 1 and tokens_held(staying) > self.budget:
            paused.append(staying.pop())
        return paused + [row for row in rows if len(row) > self.reach]


def _add_while_right(draft: Draft, chosen: list[int], guessed: list[int]) -> None:
    """Add the model's tokens, as far as those that it read before them were rightly guessed."""
    for token, guess in zip_longest(chosen, guessed):
        draft.add(token)
        if draft.ending or token != guess:
            return


def _with_prefix(drafts: list[Draft]) -> list[Draft]:
    """Give several drafts the tokens that they all begin with, leaving each at least one more."""
    if len(drafts) > 1:
        columns = zip(*(draft.read[:-1] for draft in drafts), strict=False)
        prefix = tuple(same[0] for same in takewhile(lambda each: len(set(each)) == 1, columns))
        for draft in drafts:
            draft.prefix = prefix
    return drafts

"""A causal model: the solved examples are read once, and a row that ends makes room for another."""

from collections import deque
from collections.abc import Iterable, Iterator
from itertools import islice, takewhile, zip_longest
from typing import Any

from numbench.backends.pretrained import positions_of
from numbench.backends.writing.base import Writer
from numbench.backends.writing.batch import SharingBatch, sharing_reach
from numbench.backends.writing.draft import Draft
from numbench.backends.writing.guessing import guess_ahead
from numbench.backends.writing.stock import write_unshared
from numbench.io.errors import say

_UNLIMITED = 100_000
_LONGEST_SHARED = 8192  # Tokens in a prompt. Its mask grows with the square of that.
_READ_AT_ONCE = 256  # Tokens of the prompts that join in one step, past which no more do.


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
        longest = min(self.reach, _LONGEST_SHARED)
        for group in groups:
            too_long = (draft for draft in group if len(draft) > longest)
            yield from write_unshared(self.model, too_long, self.batch_size)
            waiting += _with_prefix([draft for draft in group if not draft.ending])
            while len(waiting) >= self.batch_size:
                yield from self._step(batch, waiting)
        while waiting or batch.rows:
            yield from self._step(batch, waiting)

    def _step(self, batch: SharingBatch, waiting: deque[Draft]) -> Iterator[Draft]:
        """Fill the batch, write in each row, and yield the drafts that end."""
        joining: list[Draft] = []
        tokens = 0
        room = self.batch_size - len(batch.rows)
        while waiting and len(joining) < room and tokens < _READ_AT_ONCE:
            joining.append(waiting.popleft())
            tokens += len(joining[-1]) - len(joining[-1].prefix)
        guesses = guess_ahead(batch.rows, self.reach)
        chosen = iter(batch.step(joining, guesses).argmax(-1).tolist())  # A step's one wait.
        for draft, guessed in zip(batch.rows, guesses + [[] for _ in joining], strict=True):
            _add_while_right(draft, list(islice(chosen, len(guessed) + 1)), guessed)
        ended = [draft for draft in batch.rows if draft.ending]
        outgrown = [draft for draft in batch.rows if not draft.ending and len(draft) > self.reach]
        batch.keep([not draft.ending and len(draft) <= self.reach for draft in batch.rows])
        yield from ended
        yield from write_unshared(self.model, outgrown, self.batch_size)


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

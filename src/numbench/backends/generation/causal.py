"""Generation with a causal model, by continuous batching with shared prefixes."""

import time
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import chain, islice, zip_longest
from typing import Any

from numbench.backends.generation.base import TextGenerator
from numbench.backends.generation.batch import (
    LONGEST_SHARED,
    SharingBatch,
    sharing_reach,
    tokens_held,
)
from numbench.backends.generation.lockstep import Lockstep
from numbench.backends.generation.speculation import speculate
from numbench.backends.generation.stopping import Generation, common_prefix, share_time
from numbench.backends.generation.tokenizer import Fields
from numbench.backends.pretrained import positions_of
from numbench.io.errors import say

_UNLIMITED = 100_000
_PREFILLED_AT_ONCE = 256  # Tokens of the prompts that join in one step, past which no more do.
_FULL = 0.75  # No row joins past this share of the budget, so that the others can grow.
# Every row is scored against all the shared keys, so no further document joins past so many.
_DOCUMENT_TOKENS = 4096


class CausalGenerator(TextGenerator):
    """Generates with a causal model. Rows of up to `reach` tokens share a cache."""

    def __init__(
        self, model: Any, tokenizer: Any, batch_size: int, max_tokens: int, fields: Fields = None
    ) -> None:
        super().__init__(model, tokenizer, batch_size, max_tokens, fields)
        self._positions = positions_of(model.config.get_text_config()) or _UNLIMITED
        self.reach = sharing_reach(model, self._positions)
        if not self.reach and not self.lockstep.passes_trial:
            say("This model's cache cannot be shared: each question is read with its whole prompt.")

    @cached_property
    def lockstep(self) -> Lockstep:
        """What generates the rows that cannot share a cache. Most models never need it."""
        return Lockstep(self.model)

    def room_after(self, prompt_length: int) -> int:
        return self._positions - prompt_length

    def complete(self, groups: Iterable[list[Generation]]) -> Iterator[Generation]:
        batch = SharingBatch(self.model)
        waiting: deque[Generation] = deque()
        for group in groups:
            _share_documents(group)
            waiting += [generation for generation in group if not self._can_join(generation)]
            joinable = [generation for generation in group if self._can_join(generation)]
            if not any(generation.prefix for generation in group):
                _share_prefix(joinable)
            waiting += joinable
            while len(waiting) >= self.batch_size:
                yield from self._advance(batch, waiting)
        while waiting or batch.rows:
            yield from self._advance(batch, waiting)

    def _can_join(self, generation: Generation) -> bool:
        of_document = len(generation.prefix) if generation.prompt.context else 0
        return len(generation) <= min(self.reach, of_document + LONGEST_SHARED)

    def _advance(self, batch: SharingBatch, waiting: deque[Generation]) -> Iterator[Generation]:
        """Take one step, or generate the rows that cannot share a cache once the batch is empty."""
        if batch.rows or self._can_join(waiting[0]):
            return self._step(batch, waiting)
        unshared = []
        while waiting and not self._can_join(waiting[0]):
            unshared.append(waiting.popleft())
        return chain.from_iterable(
            self.lockstep.generate(alike, self.batch_size, self.budget)
            for alike in _by_document(unshared)
        )

    def _step(self, batch: SharingBatch, waiting: deque[Generation]) -> Iterator[Generation]:
        """Fill the batch, decode each row, and return the generations that have ended."""
        started = time.monotonic()
        joining = self._admit(batch.rows, waiting)
        speculated = speculate(batch.rows, self.reach)
        chosen = iter(batch.step(joining, speculated).argmax(-1).tolist())  # A step's one wait.
        for generation, proposed in zip(
            batch.rows, speculated + [[] for _ in joining], strict=True
        ):
            _accept_tokens(generation, list(islice(chosen, len(proposed) + 1)), proposed)
        share_time(batch.rows, started)
        ended = [generation for generation in batch.rows if generation.ending]
        batch.drop(ended)
        paused = self._to_pause(batch.rows)
        batch.drop(paused)
        waiting.extendleft(paused)
        return iter(ended)

    def _admit(self, rows: list[Generation], waiting: deque[Generation]) -> list[Generation]:
        """Take generations from the queue while the batch and the cache have room for them."""
        joining: list[Generation] = []
        tokens = 0
        while waiting and self._can_join(waiting[0]) and tokens < _PREFILLED_AT_ONCE:
            all_rows = [*rows, *joining, waiting[0]]
            is_full = len(all_rows) > self.batch_size or tokens_held(all_rows) > _FULL * self.budget
            if (is_full or _is_one_document_too_many(all_rows)) and len(all_rows) > 1:
                break
            joining.append(waiting.popleft())
            tokens += len(joining[-1]) - len(joining[-1].prefix)
        return joining

    def _to_pause(self, rows: list[Generation]) -> list[Generation]:
        """Return the rows that must leave the batch, to be continued later.

        Where the cache is over its budget, the shortest leave, since they cost least to prefill.
        """
        staying = sorted((row for row in rows if len(row) <= self.reach), key=len, reverse=True)
        paused = []
        while len(staying) > 1 and tokens_held(staying) > self.budget:
            paused.append(staying.pop())
        return paused + [row for row in rows if len(row) > self.reach]


def _accept_tokens(generation: Generation, chosen: list[int], proposed: list[int]) -> None:
    """Add the model's tokens, up to the first that differs from the speculated one."""
    for token, proposal in zip_longest(chosen, proposed):
        generation.add(token)
        if generation.ending or token != proposal:
            return


def _share_prefix(generations: list[Generation]) -> None:
    """Set the prefix that these prompts share, leaving each at least one token of its own."""
    if len(generations) > 1:
        prefix = common_prefix(generation.prompt_ids for generation in generations)
        for generation in generations:
            generation.prefix = prefix


def _share_documents(generations: list[Generation]) -> None:
    """Give the questions on each document a prefix with it, which goes on from that of all."""
    on_document = defaultdict(list)
    for generation in generations:
        on_document[generation.prompt.context].append(generation)
    if shared := [alike for text, alike in on_document.items() if text and len(alike) > 1]:
        _share_prefix(generations)
        stem = generations[0].prefix
        for alike in shared:
            _share_prefix(alike)
            for generation in alike:
                generation.stem = stem if generation.prefix != stem else ()


def _is_one_document_too_many(rows: list[Generation]) -> bool:
    """Return whether the last row brings a document to a batch that holds enough of them."""
    *others, last = rows
    if not last.stem or any(row.prefix is last.prefix for row in others):
        return False
    held = {id(row.prefix): len(row.prefix) - len(row.stem) for row in others if row.stem}
    return sum(held.values()) >= _DOCUMENT_TOKENS


def _by_document(generations: list[Generation]) -> Iterator[list[Generation]]:
    """Set the questions on a document apart, for a batch that shares one prefix alone.

    Such a batch reads the solved examples again, so the document must save more than that.
    """
    with_prefix = defaultdict(list)
    for generation in generations:
        with_prefix[generation.prefix].append(generation)
    apart: set[Generation] = set()
    for prefix, alike in with_prefix.items():
        stem = len(alike[0].stem)
        if stem and (len(alike) - 1) * (len(prefix) - stem) > stem:
            apart.update(alike)
            yield alike
    yield [generation for generation in generations if generation not in apart]

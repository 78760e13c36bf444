"""Continuous batching: rows join and leave at any step, with no padding and shared prefixes."""

from collections.abc import Hashable, Sequence
from itertools import compress
from typing import Any, NamedTuple, Protocol

import torch
from torch import Tensor
from transformers.cache_utils import DynamicCache, DynamicLayer, DynamicSlidingWindowLayer

from numbench.backends.generation import attention
from numbench.backends.generation.attention import InBlock, Masks, Pass
from numbench.backends.generation.cache import (
    Arrangement,
    LayerCache,
    capacity_for,
    tokens_allocated,
)
from numbench.backends.trials import match_rows_alone, passes, rescaled_past

Prefix = tuple[int, ...]
MOST_SPECULATED = 16  # Tokens for one row in one step. Its slot always has room for them.
LONGEST_SHARED = 8192  # Tokens of a row that joins. Its mask grows with the square of that.
_PIECE = 1024  # Tokens that are prefilled at once, of a prefix that is longer than that limit.
_TRIAL_WINDOW = 2
_OF_KEYS_AND_VALUES = (DynamicLayer, DynamicSlidingWindowLayer)


class Row(Hashable, Protocol):
    """A sequence in the batch: its prompt, the prefix that it shares, and its tokens so far."""

    prefix: Prefix
    stem: Prefix  # The start of the prefix, if rows with other prefixes share that. Or else empty.
    prompt_ids: list[int]  # It begins with the prefix, and is longer.
    generated: list[int]


class _Segment(NamedTuple):
    """The tokens of a prefix after its stem. Their keys are held once, as are the stem's."""

    stem: Prefix
    prefix: Prefix

    @property
    def root(self) -> "_Segment":
        """The segment of its stem, or itself if it has none."""
        return _Segment((), self.stem) if self.stem else self


def _segments_of(rows: Sequence[Row]) -> dict[_Segment, None]:
    """Return the segments that some rows see, each after its root."""
    own = dict.fromkeys(_Segment(row.stem, row.prefix) for row in rows)
    return dict.fromkeys(each for segment in own for each in (segment.root, segment))


class _Token(NamedTuple):
    """One token of a forward pass, and where it belongs."""

    id: int
    row: int
    prefix: int  # Which of the batch's segments ends its row's prefix.
    position: int
    column: int  # Its place among its row's own tokens.


def tokens_held(rows: Sequence[Row]) -> int:
    """Return how many tokens the cache allocates for a step with these rows."""
    shared = sum(len(prefix) - len(stem) for stem, prefix in _segments_of(rows))
    return shared + tokens_allocated(map(_capacity, rows))


def _capacity(row: Row) -> int:
    return capacity_for(
        len(row.prompt_ids) - len(row.prefix) + len(row.generated) + MOST_SPECULATED
    )


class SharingBatch:
    """The rows that a causal model is generating, with their cached keys and values."""

    def __init__(self, model: Any) -> None:
        self.model = model
        self.rows: list[Any] = []
        self._segments: list[_Segment] = []  # In the order of their keys.
        self._held: list[range] = []  # The positions of each one's keys.
        self._caches: list[LayerCache] = []
        self._arrangement = Arrangement()
        self._windows: list[int | None] = []  # Each layer's, found at the first step.

    @torch.inference_mode()
    def step(self, joining: Sequence[Row], speculated: Sequence[list[int]] = ()) -> Tensor:
        """Decode each row's last token and its speculated tokens, and prefill the joining rows.

        Return the logits after each decoded token, and after each joining row. Every row has the
        same number of speculated tokens. The keys of a rejected one are overwritten later.
        """
        speculated = speculated or [[] for _ in self.rows]
        ahead = 1 + max(map(len, speculated), default=0)
        decoding = ahead * len(speculated)
        self.rows += joining
        self._windows = self._windows or _windows_of(self.model.config.get_text_config())
        if joining:
            self._hold_prefixes()
        capacities = {row: _capacity(row) for row in self.rows}
        self._arrangement = self._arrangement.followed_by(capacities, self.model.device)
        tokens, last = self._tokens(speculated)
        ids, row_of, prefix_of, positions, _ = self._tensor(tokens).T
        sees_prefill = (row_of[decoding:, None] == row_of[decoding:]).tril()
        prefilled = positions[decoding:]
        masks = self._masks(prefix_of[decoding:], prefilled, sees_prefill, prefilled)
        blocks = [self._in_block(size, tokens, decoding) for size in self._arrangement.slots]
        this_pass = self._pass(decoding, masks, self._arrangement, blocks, ahead)
        return self._run(this_pass, ids.contiguous(), positions.contiguous(), last)

    def drop(self, rows: Sequence[Row]) -> None:
        """Remove these rows. One that joins again is prefilled again, with all its tokens."""
        self.rows = [row for row in self.rows if row not in rows]
        for row in rows:
            del self._arrangement.places[row]
        if not self.rows:
            for cache in self._caches:
                cache.blocks.clear()

    def _tokens(self, speculated: Sequence[list[int]]) -> tuple[list[_Token], list[int]]:
        """Return the tokens of the next pass, and the indices of those that need logits."""
        tokens: list[_Token] = []
        last: list[int] = []
        for number, row in enumerate(self.rows):
            if number < len(speculated):
                new = [row.generated[-1], *speculated[number]]
                start, outputs = len(row.prompt_ids) + len(row.generated) - 1, len(new)
            else:
                start, outputs = len(row.prefix), 1
                new = row.prompt_ids[start:] + row.generated
            prefix = self._segments.index(_Segment(row.stem, row.prefix))
            tokens += [
                _Token(token, number, prefix, position, position - len(row.prefix))
                for position, token in enumerate(new, start)
            ]
            last += range(len(tokens) - outputs, len(tokens))
        return tokens, last

    def _in_block(self, capacity: int, tokens: list[_Token], decoding: int) -> InBlock:
        """Gather the tokens of a pass that are cached in one block, and mask the decoding ones."""
        places = [self._arrangement.places[row] for row in self.rows]
        table = sorted(
            (places[token.row].slot, token.column, token.prefix, token.position, at)
            for at, token in enumerate(tokens)
            if places[token.row].capacity == capacity
        )
        slots, columns, prefixes, positions, in_pass = self._tensor(table).T
        decoded = [column for _, column, *_, at in table if at < decoding]
        own = torch.arange(max(decoded, default=0) + 1, device=columns.device)
        prefixes, positions = prefixes[: len(decoded)], positions[: len(decoded)]
        ahead_of_token = own - columns[: len(decoded), None]
        masks = self._masks(
            prefixes, positions, ahead_of_token <= 0, positions[:, None] + ahead_of_token
        )
        return InBlock(capacity, in_pass, slots, columns, masks)

    def _masks(
        self, prefixes: Tensor, positions: Tensor, sees_own: Tensor, own_positions: Tensor
    ) -> Masks:
        """Return the masks of some tokens, over the shared keys and then their rows' own keys.

        A token sees its row's prefix and the keys in `sees_own`, as far back as a window reaches.
        """
        owners = self._for_each_key(range(len(self._held)))
        roots = self._tensor([self._segments.index(each.root) for each in self._segments])
        sees_shared = (prefixes[:, None] == owners) | (roots[prefixes, None] == owners)
        seen = torch.cat([sees_shared, sees_own], dim=1)
        masks = dict.fromkeys([None, *self._windows], torch.where(seen, 0.0, -torch.inf))
        longest = max(len(row.prompt_ids) + len(row.generated) for row in self.rows)
        for window in masks:
            if window and window < longest + MOST_SPECULATED:
                shared = self._tensor([at for each in self._held for at in each])
                last_unseen = positions[:, None] - window
                is_near = torch.cat([shared > last_unseen, own_positions > last_unseen], dim=1)
                masks[window] = torch.where(seen & is_near, 0.0, -torch.inf)
        return masks

    def _hold_prefixes(self) -> None:
        """Evict the prefixes that no row has any longer, and prefill the new ones."""
        needed = _segments_of(self.rows)
        stays = [segment in needed for segment in self._segments]
        if not all(stays):
            kept = self._for_each_key(stays).nonzero()[:, 0]
            for cache in self._caches:
                cache.shared = cache.shared[:, :, kept.to(cache.shared.device)]
            self._segments = list(compress(self._segments, stays))
            self._held = list(compress(self._held, stays))
        for segment in needed:
            if segment not in self._segments:
                self._prefill_segment(segment)

    def _prefill_segment(self, segment: _Segment) -> None:
        first, end = len(segment.stem), len(segment.prefix)
        self._segments.append(segment)
        self._held.append(range(first, first))
        piece = _PIECE if end > LONGEST_SHARED else LONGEST_SHARED
        for start in range(first, end, piece):
            ids = segment.prefix[start : start + piece]
            positions = torch.arange(start, start + len(ids), device=self.model.device)
            numbers = torch.full_like(positions, len(self._segments) - 1)
            masks = self._masks(numbers, positions, positions[:, None] >= positions, positions)
            self._run(self._pass(0, masks), self._tensor(ids), positions, [len(ids) - 1])
            self._held[-1] = range(first, start + len(ids))

    def _for_each_key(self, values: Sequence[int]) -> Tensor:
        """Repeat each segment's value for each of its keys."""
        pairs = zip(values, self._held, strict=True)
        return self._tensor([value for value, held in pairs for _ in held])

    def _pass(self, *contents: Any) -> Pass:
        return Pass(self._caches, self.model.dtype != torch.float32, self._windows, *contents)

    def _run(self, this_pass: Pass, ids: Tensor, positions: Tensor, last: list[int]) -> Tensor:
        config = self.model.config.get_text_config()
        usual, config._attn_implementation = config._attn_implementation, attention.NAME
        try:
            output = self.model(
                input_ids=ids[None],
                position_ids=positions[None],
                use_cache=False,
                logits_to_keep=last,  # A list can index the last layer on any card.
                numbench_pass=this_pass,
            )
        finally:
            config._attn_implementation = usual
        if this_pass.layer < config.num_hidden_layers:
            raise NotImplementedError("some of this model's layers do not take another attention")
        return output.logits[0]

    def _tensor(self, numbers: Sequence[Any]) -> Tensor:
        return torch.tensor(numbers, dtype=torch.long, device=self.model.device)


class _ProbeRow:
    def __init__(self, prefix: Prefix, rest: list[int]) -> None:
        self.prefix, self.prompt_ids = prefix, [*prefix, *rest]
        self.stem: Prefix = ()
        self.generated: list[int] = []


def sharing_reach(model: Any, positions: int) -> int:
    """Return the longest row that a `SharingBatch` computes as the model would alone, or 0.

    A very long row of a model with sliding windows is left to transformers' cache, which drops the
    keys that no later token can see.
    """
    if not passes(_matches_unbatched, model):
        return 0
    config = model.config.get_text_config()
    if any(type(layer) not in _OF_KEYS_AND_VALUES for layer in DynamicCache(config=config).layers):
        return 0
    reach = min(positions, rescaled_past(config) or positions)
    if windows := [window for window in _windows_of(config) if window]:
        reach = min(reach, max(min(windows), LONGEST_SHARED if _slides(model, config) else 0))
    return reach


def _windows_of(config: Any) -> list[int | None]:
    """Return how many tokens each layer sees, or None for one that sees all."""
    return [getattr(layer, "sliding_window", None) for layer in DynamicCache(config=config).layers]


def _slides(model: Any, config: Any) -> bool:
    """Return whether a batch masks rows past their windows as the model does, by narrowing those.

    It does not where the windows are fixed chunks, as in Llama 4.
    """
    if not (usual := getattr(config, "sliding_window", None)):
        return False
    config.sliding_window = _TRIAL_WINDOW
    try:
        return set(_windows_of(config)) <= {None, _TRIAL_WINDOW} and passes(
            _matches_unbatched, model
        )
    finally:
        config.sliding_window = usual


def _matches_unbatched(model: Any) -> bool:
    """Return whether a few short rows get the same logits in a batch as each does alone."""
    rows = [_ProbeRow((11, 12), [13, 14]), _ProbeRow((), [15, 16]), _ProbeRow((11, 12), [17])]
    batch = SharingBatch(model)
    batch.step(rows[:2])
    for row in rows[:2]:
        row.generated.append(18)
    together = batch.step(rows[2:])
    return match_rows_alone(model, together, [row.prompt_ids + row.generated for row in rows])

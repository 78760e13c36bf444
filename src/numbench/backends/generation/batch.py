"""Continuous batching: rows join and leave at any step, with no padding and shared prefixes."""

from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple, Protocol

import torch
from torch import Tensor
from transformers.cache_utils import DynamicCache, DynamicLayer, DynamicSlidingWindowLayer

from numbench.backends.generation import attention
from numbench.backends.generation.attention import InBlock, Pass
from numbench.backends.generation.cache import (
    Arrangement,
    LayerCache,
    capacity_for,
    tokens_allocated,
)

Prefix = tuple[int, ...]
MOST_SPECULATED = 16  # Tokens for one row in one step. Its slot always has room for them.
_OF_KEYS_AND_VALUES = (DynamicLayer, DynamicSlidingWindowLayer)


class Row(Hashable, Protocol):
    """A sequence in the batch: its prompt, the prefix that it shares, and its tokens so far."""

    prefix: Prefix
    prompt_ids: list[int]  # It begins with the prefix, and is longer.
    generated: list[int]


class _Token(NamedTuple):
    """One token of a forward pass, and where it belongs."""

    id: int
    row: int
    prefix: int  # Which of the batch's prefixes its row has.
    position: int
    column: int  # Its place among its row's own tokens.


def tokens_held(rows: Sequence[Row]) -> int:
    """Return how many tokens the cache allocates for a step with these rows."""
    return sum(map(len, {row.prefix for row in rows})) + tokens_allocated(map(_capacity, rows))


def _capacity(row: Row) -> int:
    return capacity_for(
        len(row.prompt_ids) - len(row.prefix) + len(row.generated) + MOST_SPECULATED
    )


class SharingBatch:
    """The rows that a causal model is generating, with their cached keys and values."""

    def __init__(self, model: Any) -> None:
        self.model = model
        self.rows: list[Any] = []
        self._prefixes: list[Prefix] = []  # In the order of their keys.
        self._caches: list[LayerCache] = []
        self._arrangement = Arrangement()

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
        if joining:
            self._hold_prefixes()
        capacities = {row: _capacity(row) for row in self.rows}
        self._arrangement = self._arrangement.followed_by(capacities, self.model.device)
        tokens, last = self._tokens(speculated)
        ids, row_of, prefix_of, positions, _ = self._tensor(tokens).T
        sees_prefill = (row_of[decoding:, None] == row_of[decoding:]).tril()
        prefill_mask = self._mask(self._sees_shared(prefix_of[decoding:]), sees_prefill)
        blocks = [self._in_block(size, tokens, decoding) for size in self._arrangement.slots]
        this_pass = Pass(self._caches, decoding, prefill_mask, self._arrangement, blocks, ahead)
        return self._run(this_pass, ids.contiguous(), positions.contiguous(), self._tensor(last))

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
            prefix = self._prefixes.index(row.prefix)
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
            (places[token.row].slot, token.column, token.prefix, at)
            for at, token in enumerate(tokens)
            if places[token.row].capacity == capacity
        )
        slots, columns, prefixes, in_pass = self._tensor(table).T
        decoded = [column for _, column, _, at in table if at < decoding]
        own = torch.arange(max(decoded, default=0) + 1, device=columns.device)
        sees_shared = self._sees_shared(prefixes[: len(decoded)])
        mask = self._mask(sees_shared, own <= columns[: len(decoded), None])
        return InBlock(capacity, in_pass, slots, columns, mask)

    def _sees_shared(self, prefixes: Tensor) -> Tensor:
        """Return which of the shared keys each token attends to, given its row's prefix."""
        owners = [number for number, each in enumerate(self._prefixes) for _ in each]
        return prefixes[:, None] == self._tensor(owners)

    def _hold_prefixes(self) -> None:
        """Evict the prefixes that no row has any longer, and prefill the new ones."""
        needed = dict.fromkeys(row.prefix for row in self.rows)
        if any(prefix not in needed for prefix in self._prefixes):
            is_kept = [prefix in needed for prefix in self._prefixes for _ in prefix]
            kept = self._tensor([place for place, keeps in enumerate(is_kept) if keeps])
            for cache in self._caches:
                cache.shared = cache.shared[:, :, kept]
            self._prefixes = [prefix for prefix in self._prefixes if prefix in needed]
        for prefix in needed:
            if prefix not in self._prefixes:
                if prefix:
                    self._prefill_prefix(prefix)
                self._prefixes.append(prefix)

    def _prefill_prefix(self, prefix: Prefix) -> None:
        positions = torch.arange(len(prefix), device=self.model.device)
        sees_own = positions[:, None] >= positions
        mask = self._mask(sees_own.new_zeros(len(prefix), sum(map(len, self._prefixes))), sees_own)
        this_pass = Pass(self._caches, 0, mask)
        self._run(this_pass, self._tensor(prefix), positions, positions[-1:])

    def _run(self, this_pass: Pass, ids: Tensor, positions: Tensor, last: Tensor) -> Tensor:
        config = self.model.config.get_text_config()
        usual, config._attn_implementation = config._attn_implementation, attention.NAME
        try:
            output = self.model(
                input_ids=ids[None],
                position_ids=positions[None],
                use_cache=False,
                logits_to_keep=last,
                numbench_pass=this_pass,
            )
        finally:
            config._attn_implementation = usual
        if this_pass.layer < config.num_hidden_layers:
            raise NotImplementedError("some of this model's layers do not take another attention")
        return output.logits[0]

    def _mask(self, *seen: Tensor) -> Tensor:
        return torch.where(torch.cat(seen, dim=1), 0.0, -torch.inf).to(self.model.dtype)

    def _tensor(self, numbers: Sequence[Any]) -> Tensor:
        return torch.tensor(numbers, dtype=torch.long, device=self.model.device)


class _ProbeRow:
    def __init__(self, prefix: Prefix, rest: list[int]) -> None:
        self.prefix, self.prompt_ids = prefix, [*prefix, *rest]
        self.generated: list[int] = []


def sharing_reach(model: Any, positions: int) -> int:
    """Return the longest row that a `SharingBatch` computes as the model would alone, or 0.

    Within its window, a sliding window is plain attention. Some rotary positions are scaled once
    any row is past their first length.
    """
    if not _matches_unbatched(model):
        return 0
    config = model.config.get_text_config()
    layers = DynamicCache(config=config).layers
    if any(type(layer) not in _OF_KEYS_AND_VALUES for layer in layers):
        return 0
    limits = [layer.sliding_window for layer in layers if layer.is_sliding]
    rotary = getattr(config, "rope_parameters", None) or {}
    if rotary.get("rope_type") == "longrope":
        limits.append(rotary["original_max_position_embeddings"])
    return min([positions, *limits])


@torch.inference_mode()
def _matches_unbatched(model: Any) -> bool:
    """Return whether a few short rows get the same logits in a batch as each does alone."""
    rows = [_ProbeRow((11, 12), [13, 14]), _ProbeRow((), [15, 16]), _ProbeRow((11, 12), [17])]
    batch = SharingBatch(model)
    try:
        batch.step(rows[:2])
        for row in rows[:2]:
            row.generated.append(18)
        together = batch.step(rows[2:]).float()
    except (AttributeError, LookupError, TypeError, ValueError, RuntimeError):
        return False
    texts = [torch.tensor([row.prompt_ids + row.generated], device=model.device) for row in rows]
    alone = torch.cat([model(ids, use_cache=False).logits[:, -1] for ids in texts]).float()
    if together.shape != alone.shape:
        return False
    errors = (together - alone).std(-1) / alone.std(-1)
    return bool(errors.max() < (1e-3 if model.dtype == torch.float32 else 0.1))

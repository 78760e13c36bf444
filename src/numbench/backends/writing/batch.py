"""A batch that rows join and leave at any step, with no padding and each prefix read once."""

from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple, Protocol

import torch
from torch import Tensor
from transformers.cache_utils import DynamicCache, DynamicLayer, DynamicSlidingWindowLayer

from numbench.backends.writing import attention
from numbench.backends.writing.attention import InBlock, Pass
from numbench.backends.writing.cache import Arrangement, LayerCache, capacity_for, tokens_allocated

Prefix = tuple[int, ...]
MOST_GUESSES = 16  # For a row in one step. Its slot always has room for them.
_OF_KEYS_AND_VALUES = (DynamicLayer, DynamicSlidingWindowLayer)


class Row(Hashable, Protocol):
    prefix: Prefix
    read: list[int]  # It begins with the prefix, and is longer.
    written: list[int]


class _Token(NamedTuple):
    """A token of a pass."""

    id: int
    row: int
    prefix: int  # Which of the batch's prefixes its row has.
    position: int
    column: int  # Its place among its row's own tokens.


def tokens_held(rows: Sequence[Row]) -> int:
    """How many tokens the cache has room for in a step with these rows."""
    return sum(map(len, {row.prefix for row in rows})) + tokens_allocated(map(_capacity, rows))


def _capacity(row: Row) -> int:
    return capacity_for(len(row.read) - len(row.prefix) + len(row.written) + MOST_GUESSES)


class SharingBatch:
    """The rows that a causal model is writing, and their keys and values."""

    def __init__(self, model: Any) -> None:
        self.model = model
        self.rows: list[Any] = []
        self._prefixes: list[Prefix] = []  # In the order of their keys.
        self._caches: list[LayerCache] = []
        self._arrangement = Arrangement()

    @torch.inference_mode()
    def step(self, joining: Sequence[Row], guesses: Sequence[list[int]] = ()) -> Tensor:
        """Read each row's last token and any guesses after it, and all of the rows that join.

        Return the logits after each of those tokens, and after each row that joins. Every row has
        as many guesses. The keys of a wrong one are overwritten by a later step.
        """
        guesses = guesses or [[] for _ in self.rows]
        ahead = 1 + max(map(len, guesses), default=0)
        writing = ahead * len(guesses)
        self.rows += joining
        if joining:
            self._hold_prefixes()
        capacities = {row: _capacity(row) for row in self.rows}
        self._arrangement = self._arrangement.followed_by(capacities, self.model.device)
        tokens, last = self._tokens(guesses)
        ids, row_of, prefix_of, positions, _ = self._tensor(tokens).T
        sees_read = (row_of[writing:, None] == row_of[writing:]).tril()
        reading_mask = self._mask(self._sees_shared(prefix_of[writing:]), sees_read)
        blocks = [self._in_block(size, tokens, writing) for size in self._arrangement.slots]
        this_pass = Pass(self._caches, writing, reading_mask, self._arrangement, blocks, ahead)
        return self._run(this_pass, ids.contiguous(), positions.contiguous(), self._tensor(last))

    def drop(self, rows: Sequence[Row]) -> None:
        """Forget these rows. One that joins again is read again, with all that it has written."""
        self.rows = [row for row in self.rows if row not in rows]
        for row in rows:
            del self._arrangement.places[row]
        if not self.rows:
            for cache in self._caches:
                cache.blocks.clear()

    def _tokens(self, guesses: Sequence[list[int]]) -> tuple[list[_Token], list[int]]:
        """The tokens of the next pass, and the places of those whose logits are wanted."""
        tokens: list[_Token] = []
        last: list[int] = []
        for number, row in enumerate(self.rows):
            if number < len(guesses):
                new = [row.written[-1], *guesses[number]]
                start, outputs = len(row.read) + len(row.written) - 1, len(new)
            else:
                start, outputs = len(row.prefix), 1
                new = row.read[start:] + row.written
            prefix = self._prefixes.index(row.prefix)
            tokens += [
                _Token(token, number, prefix, position, position - len(row.prefix))
                for position, token in enumerate(new, start)
            ]
            last += range(len(tokens) - outputs, len(tokens))
        return tokens, last

    def _in_block(self, capacity: int, tokens: list[_Token], writing: int) -> InBlock:
        """Those of a pass's tokens that are kept in one block. The first `writing` need a mask."""
        places = [self._arrangement.places[row] for row in self.rows]
        table = sorted(
            (places[token.row].slot, token.column, token.prefix, at)
            for at, token in enumerate(tokens)
            if places[token.row].capacity == capacity
        )
        slots, columns, prefixes, in_pass = self._tensor(table).T
        written = [column for _, column, _, at in table if at < writing]
        own = torch.arange(max(written, default=0) + 1, device=columns.device)
        sees_shared = self._sees_shared(prefixes[: len(written)])
        mask = self._mask(sees_shared, own <= columns[: len(written), None])
        return InBlock(capacity, in_pass, slots, columns, mask)

    def _sees_shared(self, prefixes: Tensor) -> Tensor:
        """For tokens with these prefixes, which of the shared keys each one attends to."""
        owners = [number for number, each in enumerate(self._prefixes) for _ in each]
        return prefixes[:, None] == self._tensor(owners)

    def _hold_prefixes(self) -> None:
        """Forget the prefixes that no row has any longer, and read the new ones."""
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
                    self._read_prefix(prefix)
                self._prefixes.append(prefix)

    def _read_prefix(self, prefix: Prefix) -> None:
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


class _TrialRow:
    def __init__(self, prefix: Prefix, rest: list[int]) -> None:
        self.prefix, self.read = prefix, [*prefix, *rest]
        self.written: list[int] = []


def sharing_reach(model: Any, positions: int) -> int:
    """The longest row that a `SharingBatch` computes as the model would alone; 0 if none.

    Within its window, a sliding window is plain attention. Some rotary positions are scaled once
    any row is past their first length.
    """
    if not _passes_trial(model):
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
def _passes_trial(model: Any) -> bool:
    """Whether a few short rows get the same logits in a batch as each does alone."""
    rows = [_TrialRow((11, 12), [13, 14]), _TrialRow((), [15, 16]), _TrialRow((11, 12), [17])]
    batch = SharingBatch(model)
    try:
        batch.step(rows[:2])
        for row in rows[:2]:
            row.written.append(18)
        together = batch.step(rows[2:]).float()
    except (AttributeError, LookupError, TypeError, ValueError, RuntimeError):
        return False
    texts = [torch.tensor([row.read + row.written], device=model.device) for row in rows]
    alone = torch.cat([model(ids, use_cache=False).logits[:, -1] for ids in texts]).float()
    if together.shape != alone.shape:
        return False
    errors = (together - alone).std(-1) / alone.std(-1)
    return bool(errors.max() < (1e-3 if model.dtype == torch.float32 else 0.1))

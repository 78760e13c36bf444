"""A batch that rows join and leave at any step, with no padding and each prefix read once."""

from collections.abc import Sequence
from typing import Any, Protocol

import torch
from torch import Tensor
from transformers.cache_utils import DynamicCache, DynamicLayer, DynamicSlidingWindowLayer

from numbench.backends.writing import attention
from numbench.backends.writing.attention import LayerCache, Pass

Prefix = tuple[int, ...]
_OF_KEYS_AND_VALUES = (DynamicLayer, DynamicSlidingWindowLayer)


class Row(Protocol):
    prefix: Prefix
    read: list[int]  # It begins with the prefix, and is longer.
    written: list[int]


class SharingBatch:
    """The rows that a causal model is writing, and their keys and values."""

    def __init__(self, model: Any) -> None:
        self.model = model
        self.rows: list[Any] = []  # In the order of their slots.
        self._prefixes: list[Prefix] = []  # In the order of their keys.
        self._caches: list[LayerCache] = []

    @torch.inference_mode()
    def step(self, joining: Sequence[Row], guesses: Sequence[list[int]] = ()) -> Tensor:
        """Read each row's last token and any guesses after it, and the prompts of those that join.

        Return the logits after each of those tokens, and after each prompt. Every row has as many
        guesses. The keys of a wrong one are overwritten by a later step.
        """
        guesses = guesses or [[] for _ in self.rows]
        ahead = 1 + max(map(len, guesses), default=0)
        writing = ahead * len(guesses)
        self.rows += joining
        if joining:
            self._hold_prefixes()
        ids, slots = [], []
        columns: list[int] = []
        last: list[int] = []
        for slot, row in enumerate(self.rows):
            own = len(row.read) - len(row.prefix) + len(row.written)
            if slot < len(guesses):
                new, own, outputs = [row.written[-1], *guesses[slot]], own + ahead - 1, ahead
            else:
                new, outputs = row.read[len(row.prefix) :], 1
            ids += new
            slots += [slot] * len(new)
            columns += range(own - len(new), own)
            last += range(len(ids) - outputs, len(ids))
        starts = [len(self.rows[slot].prefix) for slot in slots]
        of_row = [self._prefixes.index(row.prefix) for row in self.rows]
        table = [ids, slots, columns, starts, [of_row[slot] for slot in slots]]
        token, slot_of, column, start, prefix = self._tensor(table)
        owners = [number for number, each in enumerate(self._prefixes) for _ in each]
        sees_shared = prefix[:, None] == self._tensor(owners)
        longest = max(columns[:writing], default=0) + 1
        sees_own = torch.arange(longest, device=token.device) <= column[:writing, None]
        sees_read = (slot_of[writing:, None] == slot_of[writing:]).tril()
        this_pass = Pass(
            self._caches,
            writing,
            self._mask(sees_shared[:writing], sees_own),
            self._mask(sees_shared[writing:], sees_read),
            slot_of,
            column,
            (len(self.rows), max(columns) + 1),
            ahead,
        )
        return self._run(this_pass, token, start + column, self._tensor(last))

    @torch.inference_mode()
    def keep(self, stays: Sequence[bool]) -> None:
        """Drop the other rows. The last ones move into their slots, so that little is copied."""
        count = sum(stays)
        freed = [slot for slot in range(count) if not stays[slot]]
        moving = [slot for slot in range(count, len(stays)) if stays[slot]]
        for target, source in zip(freed, moving, strict=True):
            self.rows[target] = self.rows[source]
        del self.rows[count:]
        if moving:
            targets, sources = self._tensor([freed, moving])
            for cache in self._caches:
                cache.own[:, targets] = cache.own[:, sources]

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
        this_pass = Pass(self._caches, 0, mask[:0], mask)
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

"""Attention for rows that lie end to end in one sequence, and share the keys of their prefixes.

transformers lets a model's attention be replaced by name. The model computes everything else.
Keys and values are stacked, as [2, heads, tokens, width], and each row's own in a slot:
[2, slots, heads, tokens, width].
"""

from dataclasses import dataclass, field
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention
from transformers import AttentionInterface

NAME = "numbench_shared_prefixes"
_NOT_COMPUTED = ("softcap", "s_aux", "position_bias", "alibi", "indices")


@dataclass
class LayerCache:
    """One layer's keys and values: the prefixes', held once, and those that are a row's own."""

    shared: Tensor
    own: Tensor

    def make_room(self, slots: int, tokens: int) -> None:
        """Hold the slots that are in use, and no more: a few long rows often outlast the rest."""
        _, had_slots, heads, had_tokens, width = self.own.shape
        if slots > had_slots or tokens > had_tokens:
            # With few sizes, a freed block fits a later need.
            more_slots, more_tokens = (1 << (x - 1).bit_length() for x in (slots, max(tokens, 32)))
            grown = self.own.new_zeros(2, more_slots, heads, more_tokens, width)
            kept = self.own[:, :slots, :, :tokens]
            grown[:, : kept.shape[1], :, : kept.shape[3]] = kept
            self.own = grown


@dataclass
class Pass:
    """One pass through the model: `ahead` tokens for each writing row, then the tokens to read.

    A mask is added to the scores, and has a row for each token.
    """

    caches: list[LayerCache]
    writing: int  # Tokens.
    writing_mask: Tensor  # Over the shared keys, then the row's own.
    reading_mask: Tensor  # Over the shared keys, then those that are being read.
    slots: Tensor | None = None  # Where each token is kept. Without them it joins the shared.
    columns: Tensor | None = None
    size: tuple[int, int] = (0, 0)  # The slots, and the tokens in a slot, that are then in use.
    ahead: int = 1
    layer: int = field(default=0, init=False)

    def attend(self, query: Tensor, new: Tensor, scale: float) -> Tensor:
        """The next layer's output, as [tokens, heads, width], from [heads, tokens, width]."""
        if self.layer == len(self.caches):
            self.caches.append(LayerCache(new[:, :, :0].clone(), new[:, None, :, :0].clone()))
        cache = self.caches[self.layer]
        self.layer += 1
        outputs = []
        if self.slots is not None:
            cache.make_room(*self.size)
            cache.own[:, self.slots, :, self.columns] = new.permute(2, 0, 1, 3)
        if self.writing:
            outputs.append(self._write(query[:, : self.writing] * scale, cache))
        if self.writing < query.shape[1]:
            seen = torch.cat([cache.shared, new[:, :, self.writing :]], dim=2)
            outputs.append(self._read(query[:, self.writing :], seen, scale))
            if self.slots is None:
                cache.shared = seen
        return torch.cat(outputs)

    def _read(self, query: Tensor, seen: Tensor, scale: float) -> Tensor:
        # Heads that have the same keys are a batch, so the keys are not copied for each.
        grouped = query.unflatten(0, (seen.shape[1], -1)).transpose(0, 1)
        keys, values = seen[:, None].expand(-1, len(grouped), -1, -1, -1)
        output = scaled_dot_product_attention(grouped, keys, values, self.reading_mask, scale=scale)
        return output.permute(2, 1, 0, 3).flatten(1, 2)

    def _write(self, query: Tensor, cache: LayerCache) -> Tensor:
        """One softmax over two products: all rows with the shared keys, and each with its own."""
        keys, values = cache.shared
        heads, shared, rows = len(keys), keys.shape[1], self.writing // self.ahead
        own_keys, own_values = cache.own[:, :rows, :, : self.writing_mask.shape[1] - shared]
        # As [rows, heads, the queries of a row that share a head's keys, width].
        by_row = (
            query.unflatten(1, (rows, -1)).transpose(0, 1).reshape(rows, heads, -1, keys.shape[2])
        )
        on_shared = (_by_head(by_row) @ keys.mT).unflatten(1, (rows, -1)).transpose(0, 1)
        scores = torch.cat([on_shared, by_row @ own_keys.mT], dim=-1)
        mask = self.writing_mask.unflatten(0, (rows, 1, 1, -1))
        scores.unflatten(2, (-1, self.ahead)).add_(mask)
        weights = scores.softmax(-1, dtype=torch.float32).to(query.dtype)
        of_shared = (_by_head(weights[..., :shared]) @ values).unflatten(1, (rows, -1))
        output = weights[..., shared:] @ own_values + of_shared.transpose(0, 1)
        return output.reshape(rows, len(query), self.ahead, -1).transpose(1, 2).flatten(0, 1)


def _by_head(by_row: Tensor) -> Tensor:
    return by_row.transpose(0, 1).flatten(1, 2)


def require_plain_attention(mask: Tensor | None, options: dict[str, Any]) -> None:
    """Fail if a model asks its attention for more than ours works out."""
    if mask is not None or any(options.get(name) is not None for name in _NOT_COMPUTED):
        raise NotImplementedError("this model's attention is more than a softmax of products")


def _attention(
    module: Any,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attention_mask: Tensor | None,
    *,
    numbench_pass: Pass,
    scaling: float | None = None,
    **options: Any,
) -> tuple[Tensor, None]:
    require_plain_attention(attention_mask, options)
    scale = query.shape[-1] ** -0.5 if scaling is None else scaling
    return numbench_pass.attend(query[0], torch.cat([key, value]), scale)[None], None


AttentionInterface.register(NAME, _attention)

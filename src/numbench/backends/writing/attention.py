"""Attention for rows that lie end to end in one sequence, and share the keys of their prefixes.

transformers lets a model's attention be replaced by name. The model computes everything else.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention
from transformers import AttentionInterface

from numbench.backends.writing.cache import Arrangement, LayerCache

NAME = "numbench_shared_prefixes"
_NOT_COMPUTED = ("softcap", "s_aux", "position_bias", "alibi", "indices")


class InBlock(NamedTuple):
    """The tokens of a pass whose rows are in one block of the cache."""

    capacity: int
    tokens: Tensor  # Their places in the pass, in the order of their slots.
    slots: Tensor
    columns: Tensor
    mask: Tensor  # For those of writing rows, which are first: over the shared keys, then its own.


@dataclass
class Pass:
    """One pass through the model: `ahead` tokens for each writing row, then the tokens to read.

    A mask is added to the scores, and has a row for each token.
    """

    caches: list[LayerCache]
    writing: int  # Tokens.
    reading_mask: Tensor  # Over the shared keys, then those that are being read.
    arrangement: Arrangement | None = None  # Without it, what is read joins the shared keys.
    blocks: Sequence[InBlock] = ()
    ahead: int = 1
    layer: int = field(default=0, init=False)

    def attend(self, query: Tensor, new: Tensor, scale: float) -> Tensor:
        """The next layer's output, as [tokens, heads, width], from [heads, tokens, width]."""
        if self.layer == len(self.caches):
            self.caches.append(LayerCache(new[:, :, :0].clone()))
        cache = self.caches[self.layer]
        self.layer += 1
        output = query.new_empty(query.shape[1], len(query), query.shape[2])
        if self.arrangement:
            cache.rearrange(self.arrangement)
        for capacity, tokens, slots, columns, mask in self.blocks:
            own = cache.blocks[capacity]
            own[:, slots, :, columns] = new[:, :, tokens].permute(2, 0, 1, 3)
            if len(writing := tokens[: len(mask)]):
                output[writing] = self._write(query[:, writing] * scale, cache.shared, own, mask)
        if self.writing < query.shape[1]:
            seen = torch.cat([cache.shared, new[:, :, self.writing :]], dim=2)
            output[self.writing :] = self._read(query[:, self.writing :], seen, scale)
            if not self.arrangement:
                cache.shared = seen
        return output

    def _read(self, query: Tensor, seen: Tensor, scale: float) -> Tensor:
        # Heads that have the same keys are a batch, so the keys are not copied for each.
        grouped = query.unflatten(0, (seen.shape[1], -1)).transpose(0, 1)
        keys, values = seen[:, None].expand(-1, len(grouped), -1, -1, -1)
        output = scaled_dot_product_attention(grouped, keys, values, self.reading_mask, scale=scale)
        return output.permute(2, 1, 0, 3).flatten(1, 2)

    def _write(self, query: Tensor, of_prefixes: Tensor, own: Tensor, mask: Tensor) -> Tensor:
        """One softmax over two products: all rows with the shared keys, and each with its own."""
        keys, values = of_prefixes
        heads, shared, rows = len(keys), keys.shape[1], len(mask) // self.ahead
        own_keys, own_values = own[:, :rows, :, : mask.shape[1] - shared]
        # As [rows, heads, the queries of a row that share a head's keys, width].
        by_row = (
            query.unflatten(1, (rows, -1)).transpose(0, 1).reshape(rows, heads, -1, keys.shape[2])
        )
        on_shared = (_by_head(by_row) @ keys.mT).unflatten(1, (rows, -1)).transpose(0, 1)
        scores = torch.cat([on_shared, by_row @ own_keys.mT], dim=-1)
        scores.unflatten(2, (-1, self.ahead)).add_(mask.unflatten(0, (rows, 1, 1, -1)))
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

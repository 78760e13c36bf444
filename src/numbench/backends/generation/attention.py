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

from numbench.backends.generation.cache import Arrangement, LayerCache
from numbench.backends.pretrained import require_plain_attention

NAME = "numbench_shared_prefixes"


class InBlock(NamedTuple):
    """The tokens of a forward pass whose rows are in one block of the cache."""

    capacity: int
    tokens: Tensor  # Their places in the pass, in the order of their slots.
    slots: Tensor
    columns: Tensor
    mask: Tensor  # For the decoding tokens, which come first: over shared keys, then their own.


@dataclass
class Pass:
    """One forward pass: `ahead` tokens for each decoding row, then the tokens to prefill.

    A mask is added to the attention scores, and has a row for each token.
    """

    caches: list[LayerCache]
    decoding: int  # The number of tokens that are decoded.
    prefill_mask: Tensor  # Over the shared keys, then the tokens being prefilled.
    arrangement: Arrangement | None = None  # None: the new keys are a prefix's, and are shared.
    blocks: Sequence[InBlock] = ()
    ahead: int = 1
    layer: int = field(default=0, init=False)

    def attend(self, query: Tensor, new: Tensor, scale: float) -> Tensor:
        """Return the next layer's attention as [tokens, heads, width].

        `query` is [heads, tokens, width]. `new` stacks the pass's keys and values, which are
        cached.
        """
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
            if len(places := tokens[: len(mask)]):
                output[places] = self._decode(query[:, places] * scale, cache.shared, own, mask)
        if self.decoding < query.shape[1]:
            seen = torch.cat([cache.shared, new[:, :, self.decoding :]], dim=2)
            output[self.decoding :] = self._prefill(query[:, self.decoding :], seen, scale)
            if not self.arrangement:
                cache.shared = seen
        return output

    def _prefill(self, query: Tensor, seen: Tensor, scale: float) -> Tensor:
        """Attend from the tokens being prefilled to the prefixes and to each other."""
        # Heads that have the same keys are a batch, so the keys are not copied for each.
        grouped = query.unflatten(0, (seen.shape[1], -1)).transpose(0, 1)
        keys, values = seen[:, None].expand(-1, len(grouped), -1, -1, -1)
        output = scaled_dot_product_attention(grouped, keys, values, self.prefill_mask, scale=scale)
        return output.permute(2, 1, 0, 3).flatten(1, 2)

    def _decode(self, query: Tensor, of_prefixes: Tensor, own: Tensor, mask: Tensor) -> Tensor:
        """Attend from the decoding tokens to the shared keys and their own, in one softmax."""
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

"""Attention for rows that lie end to end in one sequence, and share the keys of their prefixes.

transformers lets a model's attention be replaced by name. The model computes everything else.
Attention is computed in float32, whatever the precision of the weights and of the cache.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import torch
from accelerate.utils import send_to_device
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention
from transformers import AttentionInterface

from numbench.backends.generation.cache import Arrangement, LayerCache
from numbench.backends.half_precision import for_half_cache
from numbench.backends.pretrained import require_plain_attention

NAME = "numbench_shared_prefixes"
_SCORED_AT_ONCE = 256  # Tokens being prefilled whose scores are held at once.

# What is added to the attention scores, with a row for each token. It depends on a layer's sliding
# window, which is None for a layer that sees every earlier token.
Masks = dict[int | None, Tensor]


class InBlock(NamedTuple):
    """The tokens of a forward pass whose rows are in one block of the cache."""

    capacity: int
    tokens: Tensor  # Their places in the pass, in the order of their slots.
    slots: Tensor
    columns: Tensor
    masks: Masks  # For the decoding tokens, which come first: over shared keys, then their own.


class Scoring(NamedTuple):
    """How a layer turns the products of its queries and keys into attention weights."""

    scale: float
    cap: float | None  # Scores are squashed to within this, as in Gemma 2.
    sinks: Tensor | None  # For each head, the score of a key without a value, as in GPT-OSS.

    def weights(self, scores: Tensor, mask: Tensor) -> Tensor:
        """Return the softmax of scores, [rows, heads with keys, heads in each, tokens, keys]."""
        if self.cap is not None:
            scores = scores.div_(self.cap).tanh_().mul_(self.cap)
        scores += mask
        if self.sinks is None:
            return scores.softmax(-1)
        sinks = self.sinks.view(*scores.shape[1:3], 1, 1).expand(*scores.shape[:-1], 1)
        return torch.cat([scores, sinks], dim=-1).softmax(-1)[..., :-1]


@dataclass
class Pass:
    """One forward pass: `ahead` tokens for each decoding row, then the tokens to prefill."""

    caches: list[LayerCache]
    has_half_cache: bool
    windows: Sequence[int | None]  # Each layer's.
    decoding: int  # The number of tokens that are decoded.
    prefill_masks: Masks  # Over the shared keys, then the tokens being prefilled.
    arrangement: Arrangement | None = None  # None: the new keys are a prefix's, and are shared.
    blocks: Sequence[InBlock] = ()
    ahead: int = 1
    layer: int = field(default=0, init=False)

    def attend(self, query: Tensor, new: Tensor, scoring: Scoring) -> Tensor:
        """Return the next layer's attention as [tokens, heads, width].

        `query` is [heads, tokens, width]. `new` stacks the pass's keys and values, which are
        cached.
        """
        if query.device != self.prefill_masks[None].device:  # The model is on several cards.
            self.prefill_masks = send_to_device(self.prefill_masks, query.device)
            self.blocks = send_to_device(self.blocks, query.device)
        if self.has_half_cache:
            new = for_half_cache(new)
        if self.layer == len(self.caches):
            self.caches.append(LayerCache(new[:, :, :0].clone()))
        cache, window = self.caches[self.layer], self.windows[self.layer]
        self.layer += 1
        output = query.new_empty(query.shape[1], len(query), query.shape[2])
        if self.arrangement:
            cache.rearrange(self.arrangement)
        for capacity, tokens, slots, columns, masks in self.blocks:
            own, mask = cache.blocks[capacity], masks[window]
            own[:, slots, :, columns] = new[:, :, tokens].permute(2, 0, 1, 3)
            if len(places := tokens[: len(mask)]):
                output[places] = self._decode(query[:, places], cache.shared, own, mask, scoring)
        if self.decoding < query.shape[1]:
            seen = torch.cat([cache.shared, new[:, :, self.decoding :]], dim=2)
            mask = self.prefill_masks[window]
            output[self.decoding :] = _prefill(query[:, self.decoding :], seen, mask, scoring)
            if not self.arrangement:
                cache.shared = seen
        return output

    def _decode(
        self, query: Tensor, of_prefixes: Tensor, own: Tensor, mask: Tensor, scoring: Scoring
    ) -> Tensor:
        """Attend from the decoding tokens to the shared keys and their own, in one softmax."""
        keys, values = of_prefixes.float()
        heads, shared, rows = len(keys), keys.shape[1], len(mask) // self.ahead
        own_keys, own_values = own[:, :rows, :, : mask.shape[1] - shared]
        # As [rows, heads, the queries of a row that share a head's keys, width].
        by_row = (query * scoring.scale).unflatten(1, (rows, -1)).transpose(0, 1)
        by_row = by_row.reshape(rows, heads, -1, keys.shape[2])
        on_shared = (_by_head(by_row) @ keys.mT).unflatten(1, (rows, -1)).transpose(0, 1)
        scores = torch.cat([on_shared, by_row @ own_keys.float().mT], dim=-1)
        weights = scoring.weights(
            scores.unflatten(2, (-1, self.ahead)), mask.unflatten(0, (rows, 1, 1, -1))
        ).flatten(2, 3)
        of_shared = (_by_head(weights[..., :shared]) @ values).unflatten(1, (rows, -1))
        output = weights[..., shared:] @ own_values.float() + of_shared.transpose(0, 1)
        return output.reshape(rows, len(query), self.ahead, -1).transpose(1, 2).flatten(0, 1)


def _prefill(query: Tensor, seen: Tensor, mask: Tensor, scoring: Scoring) -> Tensor:
    """Attend from the tokens being prefilled to the prefixes and to each other."""
    grouped = query.unflatten(0, (seen.shape[1], -1))
    if scoring.cap is None and scoring.sinks is None:
        # Heads that have the same keys are a batch, so the keys are not copied for each.
        grouped = grouped.transpose(0, 1)
        keys, values = seen.float()[:, None].expand(-1, len(grouped), -1, -1, -1)
        output = scaled_dot_product_attention(grouped, keys, values, mask, scale=scoring.scale)
        return output.permute(2, 1, 0, 3).flatten(1, 2)
    keys, values = seen.float()[:, :, None]  # torch's fused attention has no cap and no sink.
    parts = zip(grouped.split(_SCORED_AT_ONCE, dim=2), mask.split(_SCORED_AT_ONCE), strict=True)
    outputs = [
        scoring.weights((part * scoring.scale @ keys.mT)[None], its_mask)[0] @ values
        for part, its_mask in parts
    ]
    return torch.cat(outputs, dim=2).flatten(0, 1).transpose(0, 1)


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
    softcap: float | None = None,
    s_aux: Tensor | None = None,
    **options: Any,
) -> tuple[Tensor, None]:
    require_plain_attention(attention_mask, options)
    scoring = Scoring(query.shape[-1] ** -0.5 if scaling is None else scaling, softcap, s_aux)
    output = numbench_pass.attend(query[0].float(), torch.cat([key, value]), scoring)
    return output[None].to(query.dtype), None


AttentionInterface.register(NAME, _attention)

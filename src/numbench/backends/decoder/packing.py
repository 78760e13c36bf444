"""Pack rows of tokens into one sequence, with no padding and each shared prefix only once.

Only attention has to know of the rows. It is registered with transformers under `NAME`.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention
from transformers import AttentionInterface

from numbench.backends.pretrained import require_plain_attention

NAME = "numbench_packed"
_LONGEST_BY_HAND = 256
_MULTIPLE = 8  # Packed lengths are rounded up: a CPU compiles 16-bit products for each shape.


class Packing(NamedTuple):
    """The mapping between the tokens of padded rows and the packed sequence, in both directions."""

    rows: Any  # For each row and column, a packed token.
    sources: Any  # For each packed token, its place in the flattened rows.


def pack(tables: Sequence[np.ndarray], lengths: np.ndarray) -> Packing:
    """Pack padded rows. Two rows share a prefix as far as they agree in every table.

    The tables have one shape. The first holds the tokens, and the others all else that is read.
    """
    width = tables[0].shape[1]
    is_real = np.arange(width) < lengths[:, None]
    order = np.lexsort(tables[0].T[::-1])
    is_alike = is_real[order][:-1]
    for table in tables:
        is_alike = is_alike & (table[order][1:] == table[order][:-1])
    is_new = is_real[order]
    is_new[1:] &= ~np.logical_and.accumulate(is_alike, axis=1)
    numbers = is_new.cumsum().reshape(is_new.shape) - 1
    rows = np.empty_like(numbers)
    rows[order] = np.maximum.accumulate(numbers * is_new, axis=0)
    sources = (order[:, None] * width + np.arange(width))[is_new]
    return Packing(rows, np.pad(sources, (0, -len(sources) % _MULTIPLE)))


def _attention(
    module: Any,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attention_mask: Tensor | None,
    *,
    numbench_packing: Packing,
    scaling: float | None = None,
    dropout: float = 0.0,
    **options: Any,
) -> tuple[Tensor, None]:
    """Unpack the rows, apply causal attention to each, and pack the output again."""
    require_plain_attention(attention_mask, options)
    rows, sources = numbench_packing

    def in_rows(packed: Tensor) -> Tensor:
        by_token = packed.squeeze(0).transpose(0, 1).to(value.dtype).flatten(1)
        chosen = by_token.index_select(0, rows.flatten())
        return chosen.view(*rows.shape, packed.shape[1], -1).transpose(1, 2)

    scale = query.shape[-1] ** -0.5 if scaling is None else scaling
    output = _attend(in_rows(query), in_rows(key), in_rows(value), scale, dropout)
    by_token = output.transpose(1, 2).reshape(rows.numel(), -1)
    return by_token.index_select(0, sources).view(1, len(sources), query.shape[1], -1), None


def _attend(query: Tensor, key: Tensor, value: Tensor, scale: float, dropout: float) -> Tensor:
    """Apply causal attention. Padding comes last in a row, so no real token attends to it."""
    (_, heads, length, _), shared = query.shape, query.shape[1] // key.shape[1]
    if query.device.type != "cpu" or query.dtype != torch.bfloat16 or length > _LONGEST_BY_HAND:
        return scaled_dot_product_attention(
            query, key, value, None, dropout, True, scale=scale, enable_gqa=shared > 1
        )
    # On such short rows in 16 bits, the CPU's fused kernel takes up to six times as long.
    later = query.new_full((length, length), -torch.inf).triu(1).repeat(shared, 1)
    scores = query.reshape(len(query), key.shape[1], shared * length, -1) @ key.mT
    weights = torch.dropout(later.add(scores, alpha=scale).softmax(-1), dropout, train=True)
    return (weights @ value).view(len(query), heads, length, -1)


AttentionInterface.register(NAME, _attention)

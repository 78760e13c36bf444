"""The forward pass of BERT and RoBERTa on a CPU, over sequences that lie end to end.

It uses the pretrained modules and computes what they compute. Attention is block-diagonal, and only
the blocks are worked out. The last layer runs only at the positions that are read.
"""

from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from numbench.backends.masked.batch import Batch
from numbench.backends.masked.end_to_end import Buckets
from numbench.backends.masked.rows import first_position

FAMILIES = ("bert", "roberta", "xlm-roberta")
_LEVELS = 2**16


def packed_forward(body: Any, words: Tensor, batch: Batch) -> Tensor:
    """Run the body on a batch's word vectors, and return its output where it is read."""
    dropout = FastDropout(body.training)
    embeddings = body.embeddings
    hidden = words + embeddings.token_type_embeddings(batch.types)
    hidden = hidden + embeddings.position_embeddings(batch.positions + first_position(body))
    hidden = dropout.drop(embeddings.LayerNorm(hidden), embeddings.dropout.p)
    *layers, last = body.encoder.layer
    tokens, reads = batch.arrangement.tokens, batch.arrangement.reads
    for layer in layers:
        hidden = _layer(layer, hidden, tokens, hidden, tokens, dropout)
    read = hidden.index_select(0, batch.read)
    return _layer(last, read, reads, hidden, tokens, dropout)


class FastDropout:
    """Dropout from 16 random bits an element. On a CPU, torch's own is several times slower."""

    def __init__(self, active: bool) -> None:
        self.active = active
        self._bits = np.random.SFC64(int(torch.randint(2**62, ())) if active else 0)

    def drop(self, values: Tensor, rate: float) -> Tensor:
        """Zero a share `rate` of the values, and scale the others up."""
        if not self.active or not rate:
            return values
        if values.device.type != "cpu":
            return F.dropout(values, rate)
        count, dropped = values.numel(), round(rate * _LEVELS)
        levels = self._bits.random_raw(-(-count // 4)).view(np.uint16)[:count]
        kept = torch.from_numpy((levels >= dropped).view(np.uint8)).view(values.shape)
        return values * kept.to(values.dtype).mul_(_LEVELS / (_LEVELS - dropped))


def _layer(
    layer: Any,
    rows: Tensor,
    row_buckets: Buckets,
    context: Tensor,
    buckets: Buckets,
    dropout: FastDropout,
) -> Tensor:
    """Apply one transformer layer, in which `rows` attend to `context`."""
    attention = layer.attention.self
    attended = [
        _attend(attention, *parts, dropout)
        for parts in zip(
            row_buckets.spread(attention.query(rows)),
            buckets.spread(attention.key(context)),
            buckets.spread(attention.value(context)),
            buckets.present,
            strict=True,
        )
    ]
    rows = _add_and_norm(layer.attention.output, row_buckets.collect(attended), rows, dropout)
    return _add_and_norm(layer.output, layer.intermediate(rows), rows, dropout)


def _add_and_norm(block: Any, update: Tensor, residual: Tensor, dropout: FastDropout) -> Tensor:
    return block.LayerNorm(dropout.drop(block.dense(update), block.dropout.p) + residual)


def _attend(
    attention: Any,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    present: Tensor | None,
    dropout: FastDropout,
) -> Tensor:
    """Apply attention within one bucket. `present` marks the keys that are not padding."""
    query, key, value = (
        projection.unflatten(-1, (attention.num_attention_heads, -1)).transpose(1, 2)
        for projection in (query, key, value)
    )
    mask = None if present is None else present[:, None, None, :]
    rate = attention.dropout.p if dropout.active else 0.0
    if rate and query.device.type == "cpu":  # The fused CPU kernel has no dropout.
        scores = (query * query.shape[-1] ** -0.5) @ key.transpose(-1, -2)
        if mask is not None:
            scores += torch.where(mask, 0.0, -torch.inf)
        mixed = dropout.drop(scores.softmax(-1), rate) @ value
    else:
        mixed = F.scaled_dot_product_attention(query, key, value, mask, rate)
    return mixed.transpose(1, 2).flatten(2)

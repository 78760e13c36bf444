"""A model's own forward pass, over rows that several sequences share.

Each sequence has its own positions, and the attention mask keeps it to itself.
"""

from typing import Any

import torch
from torch import Tensor

from numbench.backends.masked.batch import Batch


def rows_forward(body: Any, words: Tensor, batch: Batch, takes_types: bool) -> Tensor:
    """Run the body on a batch's word vectors, and return its output at every place, flat."""
    sequence_at = batch.arrangement.sequence_at
    positions = batch.positions.view_as(sequence_at)
    if first := first_position(body):
        positions = positions + first
    output = body(
        inputs_embeds=words.unflatten(0, sequence_at.shape),
        attention_mask=_attention_mask(body.config, sequence_at, words.dtype),
        position_ids=positions,
        **({"token_type_ids": batch.types.view_as(sequence_at)} if takes_types else {}),
    )
    return output.last_hidden_state.flatten(0, 1)


def first_position(body: Any) -> int:
    """The id of a text's first position. RoBERTa counts from just after its padding id."""
    table = getattr(getattr(body, "embeddings", None), "position_embeddings", None)
    padding = getattr(table, "padding_idx", None)
    return 0 if padding is None else padding + 1


def _attention_mask(config: Any, sequence_at: Tensor, dtype: torch.dtype) -> Any:
    """The mask, or one for each kind of layer where some attend only within a window."""
    device = sequence_at.device
    if torch.is_autocast_enabled(device.type):
        dtype = torch.get_autocast_dtype(device.type)

    def additive(hidden: Tensor) -> Tensor:
        # In attention's own form and precision, or every layer would convert it again.
        return torch.zeros_like(hidden, dtype=dtype).masked_fill_(hidden, -torch.inf)

    apart = sequence_at[:, None, :, None] != sequence_at[:, None, None, :]
    if "sliding_attention" not in getattr(config, "layer_types", ()):
        return additive(apart)
    columns = torch.arange(sequence_at.shape[1], device=device)
    far = (columns[:, None] - columns).abs() > config.sliding_window
    return {"full_attention": additive(apart), "sliding_attention": additive(apart | far)}

"""Writing with transformers' own `generate`, for a model or a row that cannot share a cache."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

import torch
from torch import Tensor
from transformers import GenerationConfig

from numbench.backends.writing.budget import write_in_rounds
from numbench.backends.writing.draft import Draft


def write_unshared(
    model: Any, drafts: Iterable[Draft], batch_size: int, budget: int
) -> Iterator[Draft]:
    """Write drafts to their ends. A batch is of one length, since some models read padding."""
    by_length = defaultdict(list)
    for draft in drafts:
        by_length[len(draft)].append(draft)
    for alike in by_length.values():
        yield from write_in_rounds(alike, partial(_write_batch, model), batch_size, budget)


def _write_batch(model: Any, batch: list[Draft], most: int) -> Iterator[Draft]:
    def have_ended(ids: Tensor, *_: Any, **__: Any) -> Tensor:
        for draft, token in zip(batch, ids[:, -1].tolist(), strict=True):
            if not draft.ending:
                draft.add(token)
        return torch.tensor([bool(draft.ending) for draft in batch], device=ids.device)

    ids = torch.tensor([draft.read + draft.written for draft in batch], device=model.device)
    # What a call leaves unset is taken from the model's config: beams, penalties and the like.
    own, model.generation_config = model.generation_config, GenerationConfig()
    try:
        model.generate(
            ids,
            attention_mask=torch.ones_like(ids),
            max_new_tokens=most,
            stopping_criteria=[have_ended],
        )
    finally:
        model.generation_config = own
    return (draft for draft in batch if draft.ending)

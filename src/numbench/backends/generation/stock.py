"""Generation with transformers' own `generate`, for a model or row that cannot share a cache."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

import torch
from torch import Tensor
from transformers import GenerationConfig

from numbench.backends.generation.budget import generate_in_rounds
from numbench.backends.generation.stopping import Generation


def generate_unshared(
    model: Any, generations: Iterable[Generation], batch_size: int, budget: int
) -> Iterator[Generation]:
    """Run generations to their ends, in batches of one length: some models attend to padding."""
    by_length = defaultdict(list)
    for generation in generations:
        by_length[len(generation)].append(generation)
    for alike in by_length.values():
        yield from generate_in_rounds(alike, partial(_generate_batch, model), batch_size, budget)


def _generate_batch(model: Any, batch: list[Generation], most: int) -> Iterator[Generation]:
    def have_ended(ids: Tensor, *_: Any, **__: Any) -> Tensor:
        for generation, token in zip(batch, ids[:, -1].tolist(), strict=True):
            if not generation.ending:
                generation.add(token)
        return torch.tensor([bool(generation.ending) for generation in batch], device=ids.device)

    ids = torch.tensor(
        [generation.prompt_ids + generation.generated for generation in batch], device=model.device
    )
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
    return (generation for generation in batch if generation.ending)

"""Limit the tokens in a model's cache, and generate static batches within that limit."""

from collections.abc import Callable, Iterator
from typing import Any

import torch

from numbench.backends.generation.stopping import Generation
from numbench.backends.memory import cache_bytes

_USUAL_TOKENS = 512  # A batch of longer rows has fewer of them.


@torch.inference_mode()
def token_budget(model: Any) -> int:
    """Return how many tokens' keys and values fit in the memory that the cache may take."""
    token = torch.zeros(1, 1, dtype=torch.long, device=model.device)
    if model.config.is_encoder_decoder:
        cache = model(token, decoder_input_ids=token, use_cache=True).cache.self_attention_cache
    else:
        cache = model(token, use_cache=True).get("cache")
    # A recurrent layer has no keys: its state does not grow.
    held = [
        getattr(layer, name, None)
        for layer in getattr(cache, "layers", ())
        for name in ("keys", "values")
    ]
    return cache_bytes(model) // max(sum(x.nbytes for x in held if x is not None), 1)


def generate_in_rounds(
    generations: list[Generation],
    generate_batch: Callable[[list[Generation], int], Iterator[Generation]],
    batch_size: int,
    budget: int,
) -> Iterator[Generation]:
    """Run generations to their ends, in batches whose caches hold at most `budget` tokens.

    The generations come longest first. `generate_batch` adds at most the given number of tokens to
    each, and yields those that end. The others are prefilled again, in smaller batches. Each round
    doubles their replies, so little is computed twice. A lone row is never interrupted.
    """
    while generations:
        longest = len(generations[0])
        most_left = max(
            generation.most_tokens - len(generation.generated) for generation in generations
        )
        added = min(max(len(generations[0].generated), _USUAL_TOKENS), most_left)
        readable = batch_size * _USUAL_TOKENS // max(longest, _USUAL_TOKENS)
        rows = max(min(readable, budget // (longest + added)), 1)
        batch, generations = generations[:rows], generations[rows:]
        yield from generate_batch(batch, added if len(batch) > 1 else most_left)
        unfinished = [generation for generation in batch if not generation.ending]
        yield from generate_in_rounds(unfinished, generate_batch, batch_size, budget)

"""Limit the tokens in a model's cache, and generate static batches within that limit."""

import time
from collections.abc import Callable, Iterator
from typing import Any

import torch

from numbench.backends.generation.stopping import Generation, share_time
from numbench.backends.memory import cache_bytes

_USUAL_TOKENS = 512  # A batch of longer rows has fewer of them.


def token_budget(model: Any) -> int:
    """Return how many tokens' keys and values fit in the memory that the cache may take."""
    of_a_token, _ = _cached_bytes(model)
    return cache_bytes(model) // of_a_token


def state_in_tokens(model: Any) -> int:
    """Return how many tokens of the budget a row's recurrent and convolutional states take."""
    of_a_token, of_a_row = _cached_bytes(model)
    return of_a_row // of_a_token


@torch.inference_mode()
def _cached_bytes(model: Any) -> tuple[int, int]:
    """Return the bytes that the cache holds for each token, at least 1, and for each row."""
    token = torch.zeros(1, 1, dtype=torch.long, device=model.device)
    if model.config.is_encoder_decoder:
        cache = model(token, decoder_input_ids=token, use_cache=True).cache.self_attention_cache
    else:
        cache = model(token, use_cache=True).get("cache")
    growing: list[torch.Tensor | None] = []
    fixed: list[torch.Tensor | None] = []
    for layer in getattr(cache, "layers", ()):
        growing += [getattr(layer, name, None) for name in ("keys", "values")]
        for name in ("conv_states", "recurrent_states"):
            fixed += getattr(layer, name, {}).values()
    of_a_token, of_a_row = (sum(x.nbytes for x in xs if x is not None) for xs in (growing, fixed))
    return max(of_a_token, 1), of_a_row


def generate_in_rounds(
    generations: list[Generation],
    generate_batch: Callable[[list[Generation], int], Iterator[Generation]],
    batch_size: int,
    budget: int,
    state: int = 0,
) -> Iterator[Generation]:
    """Run generations to their ends, in batches whose caches hold at most `budget` tokens.

    The generations come longest first, and each takes `state` tokens besides its own.
    `generate_batch` makes the longest at most the given number of tokens longer, and yields those
    that end. The others are prefilled again, in smaller batches. Each round doubles their replies,
    so little is computed twice. A lone row is never interrupted.
    """
    while generations:
        longest = len(generations[0])
        most_left = max(
            generation.most_tokens - len(generation.generated) for generation in generations
        )
        added = min(max(len(generations[0].generated), _USUAL_TOKENS), most_left)
        readable = batch_size * _USUAL_TOKENS // max(longest, _USUAL_TOKENS)
        rows = max(min(readable, budget // (state + longest + added)), 1)
        batch, generations = generations[:rows], generations[rows:]
        unfinished, started = list(batch), time.monotonic()
        for ended in generate_batch(batch, added if len(batch) > 1 else most_left):
            share_time(unfinished, started)
            unfinished.remove(ended)
            yield ended
            started = time.monotonic()
        share_time(unfinished, started)
        yield from generate_in_rounds(unfinished, generate_batch, batch_size, budget, state)

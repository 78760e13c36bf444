"""How many tokens a model's cache may hold, and writing whole batches within that."""

from collections.abc import Callable, Iterator
from typing import Any

import torch

from numbench.backends.memory import cache_bytes
from numbench.backends.writing.draft import Draft

_USUAL_TOKENS = 512  # A batch of longer rows has fewer of them.


@torch.inference_mode()
def token_budget(model: Any) -> int:
    """How many tokens' keys and values fit in the bytes that the model's cache may take."""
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


def write_in_rounds(
    drafts: list[Draft],
    write_batch: Callable[[list[Draft], int], Iterator[Draft]],
    batch_size: int,
    budget: int,
) -> Iterator[Draft]:
    """Write drafts to their ends, in batches whose caches hold at most `budget` tokens.

    The drafts come longest first. `write_batch` adds at most so many tokens to each of a batch,
    and yields those that end. The others are read again, in smaller batches. Each round doubles
    their replies, so little is read twice. A row that is alone is never stopped.
    """
    while drafts:
        longest = len(drafts[0])
        most_left = max(draft.most_tokens - len(draft.written) for draft in drafts)
        added = min(max(len(drafts[0].written), _USUAL_TOKENS), most_left)
        readable = batch_size * _USUAL_TOKENS // max(longest, _USUAL_TOKENS)
        rows = max(min(readable, budget // (longest + added)), 1)
        batch, drafts = drafts[:rows], drafts[rows:]
        yield from write_batch(batch, added if len(batch) > 1 else most_left)
        unfinished = [draft for draft in batch if not draft.ending]
        yield from write_in_rounds(unfinished, write_batch, batch_size, budget)

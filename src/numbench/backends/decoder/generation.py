"""Greedy generation with a decoder whose number encoding a plain tokenizer cannot express."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch

from numbench.backends.decoder.network import Decoder, Outputs, moved
from numbench.io.errors import UserError
from numbench.tasks.prompt import Prompt, Reply

_READ_AT_ONCE = 128  # Tokens. A bias for a whole long prompt would grow with its square.


def generate_replies(
    decoder: Decoder, prompts: Sequence[Prompt], batch_size: int
) -> Iterator[tuple[int, Reply]]:
    """Yield each prompt's index and its reply. A batch has one length, so nothing is padded."""
    sequences = decoder.tokenizer.encode([(prompt.as_lines(), None) for prompt in prompts])
    room = decoder.room
    if sequences.lengths.max() >= room:
        raise UserError(
            f"{decoder.body.name_or_path} holds {room:,} tokens, and a prompt has "
            f"{sequences.lengths.max():,}. It was trained with no solved examples: give --shots 0."
        )
    for length in np.unique(sequences.lengths):
        alike = np.flatnonzero(sequences.lengths == length)
        for first in range(0, len(alike), batch_size):
            places = alike[first : first + batch_size]
            most = [min(prompts[place].answer_tokens, room - length) for place in places]
            replies = _generate_batch(decoder, *sequences.rows(places), np.array(most))
            yield from zip(places.tolist(), replies, strict=True)


@torch.inference_mode()
def _generate_batch(
    decoder: Decoder, tokens: np.ndarray, values: np.ndarray, most: np.ndarray
) -> list[Reply]:
    """Generate a reply for each row of a batch, of at most `most` tokens."""
    (count, given), tokenizer = tokens.shape, decoder.tokenizer
    cache, cached, has_ended = None, 0, np.zeros(count, bool)
    while decoder.encoding.has_own_attention and (end := cached + _READ_AT_ONCE) < given:
        cache, cached = _read(decoder, tokens[:, :end], values[:, :end], cache, cached).cache, end
    while not (has_ended | (tokens.shape[1] - given >= most)).all():
        logits, hidden, cache = _read(decoder, tokens, values, cache, cached)
        cached = 0 if cache is None else tokens.shape[1]
        chosen = logits.argmax(dim=-1).cpu().numpy()
        numbers = decoder.values(hidden) if tokenizer.has_values else np.zeros(count)
        tokens, values = np.column_stack([tokens, chosen]), np.column_stack([values, numbers])
        has_ended |= chosen == tokenizer.end
    replies = []
    for row, numbers, limit in zip(tokens[:, given:], values[:, given:], most, strict=True):
        generated = row[:limit].tolist()
        is_finished = tokenizer.end in generated
        kept = generated[: generated.index(tokenizer.end)] if is_finished else generated
        text = tokenizer.decode(kept, numbers.tolist()).strip()
        replies.append(Reply(text, "finished" if is_finished else "cut_short"))
    return replies


def _read(
    decoder: Decoder, tokens: np.ndarray, values: np.ndarray, cache: Any, cached: int
) -> Outputs:
    """Pass the tokens that the cache lacks through the model, and predict the next of each row."""
    count, width = tokens.shape
    is_last = np.broadcast_to(np.arange(width) == width - 1, tokens.shape)
    inputs = decoder.lay_out(
        tokens, values, np.full(count, width), is_last, np.zeros(count), cached
    )
    return decoder(moved(inputs, decoder.body.device), cache, keeps_cache=True)

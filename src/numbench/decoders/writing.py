"""Write answers with a decoder whose encoding takes part: the likeliest token at each step."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch

from numbench.decoders.building import longest_row
from numbench.decoders.network import Decoder, moved
from numbench.io.errors import UserError
from numbench.tasks.prompt import Prompt, Reply


def write_replies(
    decoder: Decoder, prompts: Sequence[Prompt], batch_size: int
) -> Iterator[tuple[int, Reply]]:
    """Each prompt's place and its reply. A batch is of one length, so nothing is padded."""
    spelt = decoder.speller.encode([(prompt.as_lines(), None) for prompt in prompts])
    room = longest_row(decoder.body.config)
    if spelt.lengths.max() >= room:
        raise UserError(
            f"{decoder.body.name_or_path} holds {room:,} tokens, and a prompt has "
            f"{spelt.lengths.max():,}. It was trained with no solved examples: give --shots 0."
        )
    for length in np.unique(spelt.lengths):
        alike = np.flatnonzero(spelt.lengths == length)
        for first in range(0, len(alike), batch_size):
            places = alike[first : first + batch_size]
            most = [min(prompts[place].answer_tokens, room - length) for place in places]
            replies = _write_batch(decoder, *spelt.rows(places), np.array(most))
            yield from zip(places.tolist(), replies, strict=True)


@torch.inference_mode()
def _write_batch(
    decoder: Decoder, tokens: np.ndarray, values: np.ndarray, most: np.ndarray
) -> list[Reply]:
    (count, given), speller = tokens.shape, decoder.speller
    cache, cached, has_ended = None, 0, np.zeros(count, bool)
    while not (has_ended | (tokens.shape[1] - given >= most)).all():
        width = tokens.shape[1]
        is_last = np.broadcast_to(np.arange(width) == width - 1, tokens.shape)
        rows = tokens, values, np.full(count, width), is_last, np.zeros(count)
        reading = moved(decoder.reading(*rows, cached), decoder.body.device)
        logits, hidden, cache = decoder(reading, cache, keeps_cache=True)
        cached = 0 if cache is None else width
        chosen = logits.argmax(dim=-1).cpu().numpy()
        numbers = decoder.values(hidden) if speller.has_values else np.zeros(count)
        tokens, values = np.column_stack([tokens, chosen]), np.column_stack([values, numbers])
        has_ended |= chosen == speller.end
    replies = []
    for row, numbers, limit in zip(tokens[:, given:], values[:, given:], most, strict=True):
        written = row[:limit].tolist()
        is_finished = speller.end in written
        kept = written[: written.index(speller.end)] if is_finished else written
        text = speller.decode(kept, numbers.tolist()).strip()
        replies.append(Reply(text, "finished" if is_finished else "cut_short"))
    return replies

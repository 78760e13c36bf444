"""Generation with a sequence-to-sequence model such as T5.

Its encoder is bidirectional, so prompts cannot share a prefix.
"""

from collections.abc import Iterable, Iterator
from typing import Any

import torch
from torch.nn.utils.rnn import pad_sequence

from numbench.backends.generation.base import TextGenerator
from numbench.backends.generation.budget import generate_in_rounds
from numbench.backends.generation.stopping import Generation
from numbench.backends.generation.tokenizer import Fields
from numbench.backends.pretrained import positions_of

# For a model with relative positions, which names no limit. Memory grows with the square of this.
_MOST_TOKENS = 4096


class Seq2SeqGenerator(TextGenerator):
    """Generates in batches of similar length, and drops each row when its reply ends."""

    def __init__(
        self, model: Any, tokenizer: Any, batch_size: int, max_tokens: int, fields: Fields = None
    ) -> None:
        super().__init__(model, tokenizer, batch_size, max_tokens, fields)
        self._positions = positions_of(model.config) or _MOST_TOKENS
        settings = model.generation_config
        first = settings.decoder_start_token_id
        # BART's texts begin with a second start token, and mBART's with their language.
        start = [settings.bos_token_id if first is None else first, settings.forced_bos_token_id]
        self._start = [token for token in start if token is not None]
        self._padding = tokenizer.pad_token_id or 0

    def room_after(self, prompt_length: int) -> int:
        return self._positions - len(self._start) if prompt_length <= self._positions else 0

    def complete(self, groups: Iterable[list[Generation]]) -> Iterator[Generation]:
        for group in groups:
            generations = sorted(group, key=len, reverse=True)
            yield from generate_in_rounds(
                generations, self._generate_batch, self.batch_size, self.budget
            )

    @torch.inference_mode()
    def _generate_batch(self, batch: list[Generation], most: int) -> Iterator[Generation]:
        device = self.model.device
        texts = [torch.tensor(generation.prompt_ids) for generation in batch]
        ids = pad_sequence(texts, batch_first=True, padding_value=self._padding).to(device)
        mask = pad_sequence(list(map(torch.ones_like, texts)), batch_first=True).to(device)
        encoded = self.model.get_encoder()(input_ids=ids, attention_mask=mask).last_hidden_state
        new, cache = torch.tensor([self._start + x.generated for x in batch], device=device), None
        for _ in range(most):
            output = self.model(
                encoder_outputs=(encoded,),
                attention_mask=mask,
                decoder_input_ids=new,
                cache=cache,
                use_cache=True,
            )
            new, cache = output.logits[:, -1:].argmax(-1), output.cache
            for generation, (token,) in zip(batch, new.tolist(), strict=True):
                generation.add(token)
            yield from (generation for generation in batch if generation.ending)
            staying = [row for row, generation in enumerate(batch) if not generation.ending]
            if not staying:
                return
            if len(staying) < len(batch):
                rows = torch.tensor(staying, device=device)
                new, encoded, mask = new[rows], encoded[rows], mask[rows]
                cache.reorder_cache(rows)
            batch = [batch[row] for row in staying]

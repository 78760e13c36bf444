"""Generation in transformers' own cache, for a model or a row that cannot join a `SharingBatch`.

Rows of different lengths go in lockstep, all at the same position. While the short ones write their
replies, the long ones are still fed their prompts. So nothing is padded: padding would leak into a
recurrent state or a convolution.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import torch
from torch import Tensor
from transformers import GenerationConfig

from numbench.backends.generation.budget import generate_in_rounds, state_in_tokens
from numbench.backends.generation.stopping import Generation, common_prefix
from numbench.backends.trials import match_rows_alone, passes, rescaled_past

_READ_AT_ONCE = 1024  # Tokens in one pass, over all rows.
_TRIAL_ROWS = [[11, 12, 13, 14, 15, 16], [11, 12, 17, 18, 19, 20], [11, 12, 21, 22, 23, 24]]


class _Rows:
    """Rows that a model has read up to the same position, with their cache."""

    def __init__(self, model: Any) -> None:
        self.model = model
        self.cache: Any = None

    @torch.inference_mode()
    def read(self, tokens: Sequence[Sequence[int]]) -> Tensor:
        """Add equally many tokens to each row, and return the logits after the last."""
        ids = torch.tensor(tokens, device=self.model.device)
        output = self.model(input_ids=ids, cache=self.cache, use_cache=True, logits_to_keep=1)
        self.cache = output.cache
        return output.logits[:, -1]

    @torch.inference_mode()
    def keep(self, rows: Sequence[int]) -> None:
        """Keep only these rows. One that is named several times is copied."""
        self.cache.reorder_cache(torch.tensor(rows, device=self.model.device))


class Lockstep:
    """Generates in batches of like length, which read their common prefix once.

    A model whose cache fails a trial of that is run by `generate`, in batches of one length.
    """

    def __init__(self, model: Any) -> None:
        self.model = model
        self._state = state_in_tokens(model)
        self.takes_runs = passes(_matches_unbatched, model, 3) and not passes(_forgets, model)
        self.passes_trial = self.takes_runs or passes(_matches_unbatched, model, 1)

    def generate(
        self, generations: Iterable[Generation], batch_size: int, budget: int
    ) -> Iterator[Generation]:
        """Run generations to their ends, in caches of at most `budget` tokens."""
        generate_batch = self._generate_batch if self.passes_trial else self._call_generate
        for alike in self._of_like_length(generations):
            yield from generate_in_rounds(alike, generate_batch, batch_size, budget, self._state)

    def _of_like_length(self, generations: Iterable[Generation]) -> list[list[Generation]]:
        """Sort generations, longest first, and split them where their lengths are far apart.

        Each token of a gap costs a step, so it must be shorter than a reply is likely to be.
        """
        groups: list[list[Generation]] = []
        for generation in sorted(generations, key=len, reverse=True):
            widest_gap = generation.prompt.answer_tokens // 2 if self.passes_trial else 0
            if not groups or len(groups[-1][-1]) - len(generation) > widest_gap:
                groups.append([])
            groups[-1].append(generation)
        return groups

    def _generate_batch(self, batch: list[Generation], most: int) -> Iterator[Generation]:
        """Generate until the longest row has `most` more tokens. A row leaves when it ends."""
        shortest, end = min(map(len, batch)), max(map(len, batch)) + most
        rows, logits = self._prefill(
            [(generation.prompt_ids + generation.generated)[:shortest] for generation in batch]
        )
        for position in range(shortest, end):
            for generation, token in zip(batch, logits.argmax(-1).tolist(), strict=True):
                if len(generation) == position:
                    generation.add(token)
            yield from (generation for generation in batch if generation.ending)
            staying = [row for row, generation in enumerate(batch) if not generation.ending]
            if not staying or position + 1 == end:
                return
            if len(staying) < len(batch):
                rows.keep(staying)
                batch = [batch[row] for row in staying]
            logits = rows.read([[generation.token_at(position)] for generation in batch])

    def _prefill(self, texts: list[list[int]]) -> tuple[_Rows, Tensor]:
        """Read texts of one length, and their common prefix only once. Return the last logits."""
        rows = _Rows(self.model)
        prefix = common_prefix(texts) if len(texts) > 1 else ()
        if not prefix and (len(texts) == 1 or not self.takes_runs):
            return rows, rows.read(texts)
        if prefix:
            rows.read([prefix])
            rows.keep([0] * len(texts))
        run = max(_READ_AT_ONCE // len(texts), 1) if self.takes_runs else 1
        for start in range(len(prefix), len(texts[0]), run):
            logits = rows.read([text[start : start + run] for text in texts])
        return rows, logits

    def _call_generate(self, batch: list[Generation], most: int) -> Iterator[Generation]:
        def have_ended(ids: Tensor, *_: Any, **__: Any) -> Tensor:
            for generation, token in zip(batch, ids[:, -1].tolist(), strict=True):
                if not generation.ending:
                    generation.add(token)
            return torch.tensor([bool(each.ending) for each in batch], device=ids.device)

        model = self.model
        ids = torch.tensor(
            [each.prompt_ids + each.generated for each in batch], device=model.device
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


def _matches_unbatched(model: Any, run: int) -> bool:
    """Return whether rows get their own logits if copied, read `run` tokens a pass, and dropped."""
    if rescaled_past(model.config.get_text_config()):
        return False
    rows, staying = _Rows(model), _TRIAL_ROWS[1:]
    rows.read([_TRIAL_ROWS[0][:2]])
    rows.keep([0, 0, 0])
    for start in range(2, 5, run):
        rows.read([row[start : start + run] for row in _TRIAL_ROWS])
    rows.keep([1, 2])
    return match_rows_alone(model, rows.read([row[5:] for row in staying]), staying)


@torch.inference_mode()
def _forgets(model: Any) -> bool:
    """Return whether a model ignores its recurrent state when given several tokens, like Mamba.

    In 16 bits, that could pass for rounding.
    """
    rows = _Rows(model)
    rows.read(_TRIAL_ROWS)
    held = [getattr(layer, "recurrent_states", {}).values() for layer in rows.cache.layers]
    states = [state.fill_(torch.nan) for each in held for state in each if state is not None]
    return bool(states) and bool(rows.read(_TRIAL_ROWS).isfinite().all())

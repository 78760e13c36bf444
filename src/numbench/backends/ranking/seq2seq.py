"""Rank with a sequence-to-sequence model such as T5, whose first sentinel hides the numeral."""

import copy
from typing import Any

import numpy as np
import torch
from torch import Tensor
from transformers import EncoderDecoderCache

from numbench.backends.ranking.base import LikelihoodBackend
from numbench.backends.ranking.continuations import Continuations, NextTokenModel
from numbench.text.question import Question

_SENTINELS = ("<extra_id_0>", "<extra_id_1>")
_MOST_ON_A_SIDE = 2048  # Tokens. Only a text that the window cannot cut into words has more.
# SentencePiece begins every text with a space. So text that is joined to what comes before it is
# tokenised after this mark, which is dropped again. It is N'Ko, and merges with nothing.
_JOINT = "\u07f7"
_EASY_GAPS = (
    ("The bridge is", "metres long."),
    ("She was born in", "and grew up in Leeds."),
    ("The team won", "of its last ten games."),
)
_LONGEST_SPAN = 10  # Tokens.


@torch.inference_mode()
def why_it_fills_no_gap(model: Any, tokenizer: Any) -> str:
    """Say why a model's spans cannot be ranked, or return "" if it fills most of a few easy gaps.

    Tuning on instructions, as Flan-T5 had, can keep the sentinels and lose their meaning.
    """
    mend = "Ask for a written answer, with --guess written."
    vocabulary = tokenizer.get_vocab()
    if not all(sentinel in vocabulary for sentinel in _SENTINELS):
        return f"it has no sentinel, {_SENTINELS[0]}, to stand for the numeral. {mend}"
    opens, closes = (vocabulary[sentinel] for sentinel in _SENTINELS)
    filled = 0
    for before, after in _EASY_GAPS:
        text = tokenizer(f"{before} {_SENTINELS[0]} {after}", return_tensors="pt")
        ids, span = text["input_ids"].to(model.device), [model.config.decoder_start_token_id, opens]
        while span[-1] != closes and len(span) < 2 + _LONGEST_SPAN:
            so_far = torch.tensor([span], device=model.device)
            span.append(int(model(ids, decoder_input_ids=so_far).logits[0, -1].argmax()))
        filled += span[-1] == closes
    if 2 * filled > len(_EASY_GAPS):
        return ""
    return f"it does not fill the gap at a sentinel, so its ranking would mean nothing. {mend}"


class Seq2SeqBackend(LikelihoodBackend):
    """Ranks candidates by their likelihood together with the sentinel that closes them."""

    def __init__(self, model: Any, tokenizer: Any, batch_size: int) -> None:
        super().__init__(model, tokenizer, batch_size)
        vocabulary = tokenizer.get_vocab()
        self._opens, self._closes = (vocabulary[sentinel] for sentinel in _SENTINELS)
        self._end, self._unknown = tokenizer.eos_token_id, tokenizer.unk_token_id
        self._special = {*tokenizer.all_special_ids, self._opens, self._closes}

    def begin(self, question: Question) -> Continuations:
        before = self._ids(question.before.rstrip(), is_joined=False)[-_MOST_ON_A_SIDE:]
        after = self._ids(question.after, is_joined=not question.after[:1].isspace())
        source = [*before, self._opens, *after[:_MOST_ON_A_SIDE], self._end]
        encoded = self.model.get_encoder()(torch.tensor([source], device=self.model.device))
        predictor = _SpanModel(self.model, self.caches, encoded.last_hidden_state)
        return Continuations.of(predictor, [self.model.config.decoder_start_token_id, self._opens])

    def score(self, question: Question, start: Continuations, spellings: list[str]) -> np.ndarray:
        is_joined = bool(question.before[-1:].strip())
        spans = [[*self._ids(spelling, is_joined), self._closes] for spelling in spellings]
        return start.log_probabilities(spans, self.batch_size)

    def _ids(self, text: str, is_joined: bool) -> list[int]:
        """Tokenise a text as it is after a space or, if `is_joined`, straight after a character."""
        joint = _JOINT if is_joined else ""
        encoding = self.encode(joint + text)
        return [
            self._unknown if token in self._special else token  # SentencePiece can match `</s>`.
            for token, (_, end) in zip(encoding.ids, encoding.offsets, strict=True)
            if not joint or end > len(joint)
        ]


class _SpanModel(NextTokenModel):
    """The decoder, attending to one encoded text from every row."""

    def __init__(self, model: Any, caches: bool, encoded: Tensor) -> None:
        super().__init__(model, caches)
        self._encoded = encoded

    def read(self, ids: Tensor, cache: Any, last: int) -> tuple[Tensor, Any]:
        output = self.model(
            encoder_outputs=(self._encoded.expand(len(ids), -1, -1),),
            decoder_input_ids=ids,
            cache=cache,
            use_cache=self.caches,
        )
        return output.logits[:, -last:], output.cache if self.caches else None

    def branch(self, cache: Any, rows: Tensor) -> Any:
        """Copy the self-attention cache. All rows share the cross-attention cache of the text."""
        of_text = copy.copy(cache.cross_attention_cache)
        of_text.layers = list(map(copy.copy, of_text.layers))
        for layer in of_text.layers:
            layer.keys = layer.keys[:1].expand(len(rows), -1, -1, -1)
            layer.values = layer.values[:1].expand(len(rows), -1, -1, -1)
        return EncoderDecoderCache(super().branch(cache.self_attention_cache, rows), of_text)

"""The base of causal and sequence-to-sequence rankers: propose candidates, score and rank them."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch
from tokenizers import Encoding, Tokenizer

from numbench.backends.memory import explaining_full_memory, is_out_of_memory
from numbench.backends.ranking.candidates import NumeralTokens, propose, ranking_of
from numbench.backends.ranking.continuations import Continuations
from numbench.io.errors import say
from numbench.text.question import Question, Ranking

_PROBE = Question("The bridge, built in 1932, is ", " metres long."), ["503", "1,250.5", "8"]
_TOO_LARGE = (
    "a batch of candidates does not fit in memory beside the model. In an evaluation, lower "
    "--batch-size or --window, or set --precision bfloat16."
)


class LikelihoodBackend:
    """Ranks candidates by their probability under a pretrained model."""

    def __init__(self, model: Any, tokenizer: Any, batch_size: int) -> None:
        self.model, self.batch_size = model, batch_size
        self.caches = True
        self._tokenizer: Tokenizer = tokenizer.backend_tokenizer
        self._tokenizer.no_truncation()
        self._tokenizer.no_padding()
        self._tokenizer.encode_special_tokens = True  # A literal "</s>" in a corpus is text.
        self.numeral_tokens = NumeralTokens(tokenizer.get_vocab(), model.device)

    def begin(self, question: Question) -> Continuations:
        """Run the model on everything that comes before the numeral."""
        raise NotImplementedError

    def score(self, question: Question, start: Continuations, spellings: list[str]) -> np.ndarray:
        """Return the log probability of each spelling, up to a constant."""
        raise NotImplementedError

    def encode(self, text: str) -> Encoding:
        return self._tokenizer.encode(text, add_special_tokens=False)

    def rank(self, questions: Sequence[Question]) -> Iterator[Ranking]:
        return map(self._rank_one, questions)

    @torch.inference_mode()
    @explaining_full_memory(_TOO_LARGE)
    def _rank_one(self, question: Question) -> Ranking:
        start = self.begin(question)
        candidates = question.choices or propose(
            question, self.numeral_tokens.decode(start, question.before)
        )
        scores = self.score(question, start, list(candidates))
        return ranking_of(candidates, scores, is_open=not question.choices)

    @torch.inference_mode()
    @explaining_full_memory(_TOO_LARGE)
    def try_cache(self) -> None:
        """Keep using the cache only if this architecture gives the same probabilities with it."""
        question, spellings = _PROBE
        self.caches = False
        afresh = self.score(question, self.begin(question), spellings)
        self.caches = True
        tolerance = 1e-3 if self.model.dtype == torch.float32 else 0.5
        try:
            cached = self.score(question, self.begin(question), spellings)
            self.caches = bool(np.allclose(cached, afresh, atol=tolerance, rtol=0))
        except (AttributeError, IndexError, TypeError, ValueError, RuntimeError) as error:
            if is_out_of_memory(error):
                raise
            self.caches = False
        if not self.caches:
            say("This model's cache cannot be shared: each candidate is read with its whole text.")

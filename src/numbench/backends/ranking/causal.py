"""Rank with a causal model: each candidate is filled in, and scored with the text after it."""

from dataclasses import replace
from itertools import takewhile
from typing import Any

import numpy as np

from numbench.backends.generation.tokenizer import PromptTokenizer
from numbench.backends.ranking.base import LikelihoodBackend
from numbench.backends.ranking.candidates import LONGEST
from numbench.backends.ranking.continuations import Continuations, NextTokenModel
from numbench.io.errors import UserError
from numbench.text.question import Question

FOLLOWING_TOKENS = 16
_UNLIMITED = 100_000
_BETWEEN_DOCUMENTS = "<|endoftext|>"


class CausalBackend(LikelihoodBackend):
    """Ranks candidates by the text's likelihood. With `left_only`, later text is left out."""

    def __init__(self, model: Any, tokenizer: Any, batch_size: int, left_only: bool) -> None:
        self._start = _start_token(model, tokenizer)
        super().__init__(model, tokenizer, batch_size)
        self.left_only = left_only
        config = model.config.get_text_config()
        positions = getattr(config, "max_position_embeddings", None) or _UNLIMITED
        self._room = max(positions - LONGEST - 4 * FOLLOWING_TOKENS, 1)

    def begin(self, question: Question) -> Continuations:
        return self._read(self.ids_of(self.fitted(question).before.removesuffix(" ")))

    def score(self, question: Question, start: Continuations, spellings: list[str]) -> np.ndarray:
        question = self.fitted(question)
        filled = [question.before + spelling for spelling in spellings]
        if not self.left_only:
            return self._score_texts(start, [text + question.after for text in filled])
        if question.choices:
            return self._score_texts(start, filled)
        return self._score_as_complete(start, filled)

    def _score_texts(self, start: Continuations, texts: list[str]) -> np.ndarray:
        start, suffixes = self._after_shared_tokens(start, texts)
        return start.log_probabilities(suffixes, self.batch_size)

    def _score_as_complete(self, start: Continuations, filled: list[str]) -> np.ndarray:
        """Return the log probability that each numeral comes and ends: 1, and not 12 or 1.5."""
        texts = [text + mark for mark in ("", ".", ",") for text in filled]
        start, suffixes = self._after_shared_tokens(start, texts)
        begun = start.log_probabilities(suffixes[: len(filled)], self.batch_size)
        longer = start.log_probabilities(suffixes, self.batch_size, self.numeral_tokens.digits)
        goes_on = np.exp(longer.reshape(3, -1) - begun).sum(axis=0)
        return begun + np.log(np.maximum(1 - goes_on, 1e-12))

    def _after_shared_tokens(
        self, start: Continuations, texts: list[str]
    ) -> tuple[Continuations, list[list[int]]]:
        """Tokenise each text whole. Return their shared prefix, already read, and the suffixes.

        A candidate can change the token before it: `$` and `.5` make `$.` and `5`.
        """
        read, sequences = start.ids[0].tolist(), list(map(self.ids_of, texts))
        columns = zip(read, *(ids[:-1] for ids in sequences), strict=False)
        shared = len(list(takewhile(lambda tokens: len(set(tokens)) == 1, columns)))
        if shared < len(read):
            start = self._read(read[:shared])
        return start, [ids[shared:] for ids in sequences]

    def fitted(self, question: Question) -> Question:
        """Cut the text to what the model takes before the numeral, and to what is scored after."""
        before, after = question.before, question.after
        if len(offsets := self.encode(before).offsets) > self._room:
            before = before[offsets[-self._room][0] :]
        most = FOLLOWING_TOKENS * (3 if question.choices else 1)  # A probe is scored whole.
        if len(offsets := self.encode(after).offsets) > most:
            after = after[: offsets[most - 1][1]]
        if not question.choices and after in ("", ".", ","):
            after += "\n"  # Something must end the numeral, or 1 would take the probability of 12.
        return replace(question, before=before, after=after)

    def ids_of(self, text: str) -> list[int]:
        """Return the tokens of a text, after the start token."""
        return [self._start, *self.encode(text).ids]

    def _read(self, ids: list[int]) -> Continuations:
        return Continuations.of(NextTokenModel(self.model, self.caches), ids)


def _start_token(model: Any, tokenizer: Any) -> int:
    """Find the token after which the model has seen documents begin.

    Without a start token, that is the end of another document. Tuning for chat often puts the
    markers of a turn in both places, and leaves the old token in the vocabulary.
    """
    named = [tokenizer.bos_token, tokenizer.eos_token, _BETWEEN_DOCUMENTS]
    vocabulary = tokenizer.get_vocab()
    if not (tokens := [vocabulary[name] for name in named if name in vocabulary]):
        raise UserError(f"{model.name_or_path} cannot be used: it has no start or end token.")
    return min(tokens, key=PromptTokenizer(tokenizer, is_causal=True).is_chat_marker)

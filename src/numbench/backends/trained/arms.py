"""The base of the models that read an arm's text, in which each placeholder is one token."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from numbench.backends.masked.batch import TokenSequence
from numbench.backends.masked.encoder import load_pretrained
from numbench.backends.masked.numerals import NumeralTokenizer
from numbench.backends.masked.tokens import SlotTokenizer, Tokens
from numbench.backends.trained.base import TaskModel
from numbench.text import Numeral, find_numerals
from numbench.text.arms import placeholder_tokens
from numbench.text.rewrite import Edit, Span, rewrite


class ArmTokens(NamedTuple):
    """One tokenised text, without the special tokens round it."""

    ids: np.ndarray
    offsets: np.ndarray | None  # The characters of each position.
    values: np.ndarray | None  # As in `TokenSequence`.

    def part(self, start: int, end: int) -> "ArmTokens":
        return ArmTokens._make(None if each is None else each[start:end] for each in self)


class ArmModel(TaskModel):
    """An encoder with every arm's placeholders, so that it can be tested on any arm."""

    def __init__(self, folder: Path, token: str, window: int, weights: bool) -> None:
        super().__init__()
        self.encoder, _ = load_pretrained(folder, weights)
        self.tokenizer = SlotTokenizer(folder)
        self.window = window
        names = placeholder_tokens(token)
        first = self.encoder.add_tokens(len(names))
        self._token_ids = {name: first + index for index, name in enumerate(names)}

    def tokenize(
        self,
        numeral_tokenizer: NumeralTokenizer | None,
        texts: Sequence[str],
        placeholders: Sequence[Sequence[Span]],
        offsets: bool = False,
    ) -> Iterator[ArmTokens]:
        """Tokenise texts. With a `numeral_tokenizer`, numerals follow its encoding."""
        numerals = [
            _numerals_outside(text, spans) if numeral_tokenizer else []
            for text, spans in zip(texts, placeholders, strict=True)
        ]
        numeral_ids = (
            numeral_tokenizer.assign_ids(texts, numerals)
            if numeral_tokenizer
            else [[]] * len(texts)
        )
        slots = [
            sorted(
                [((start, end), self._token_ids[text[start:end]], np.nan) for start, end in spans]
                + [((x.start, x.end), at, x.value) for x, at in zip(found, ids, strict=True)]
            )
            for text, spans, found, ids in zip(
                texts, placeholders, numerals, numeral_ids, strict=True
            )
        ]
        spans = [[span for span, _, _ in its_slots] for its_slots in slots]
        for tokens, its_slots in zip(
            self.tokenizer.tokenize(texts, spans, offsets), slots, strict=True
        ):
            tokens.ids[tokens.slots] = [token_id for _, token_id, _ in its_slots]
            if numeral_tokenizer is None:
                yield ArmTokens(tokens.ids, tokens.offsets, None)
            else:
                yield _unfolded(
                    numeral_tokenizer, tokens, np.array([value for _, _, value in its_slots])
                )


def _numerals_outside(text: str, placeholders: Sequence[Span]) -> list[Numeral]:
    """Find a text's numerals, leaving out those in a placeholder, such as the 3 of `<NUM3>`."""
    blanked = rewrite(text, [Edit(start, end, " " * (end - start)) for start, end in placeholders])
    return find_numerals(blanked.text)


def _unfolded(numeral_tokenizer: NumeralTokenizer, tokens: Tokens, values: np.ndarray) -> ArmTokens:
    """Expand each numeral into its tokens.

    Each of those gets the offsets of the whole numeral, so an answer never cuts one in two.
    """
    ids, slots, offsets = tokens
    if offsets is not None:
        offsets = np.repeat(offsets, numeral_tokenizer.widths(ids), axis=0)
    return ArmTokens(
        numeral_tokenizer.unfold(ids), offsets, numeral_tokenizer.values(ids, slots, values)
    )


class ArmSequences:
    """The tokenised sequences that a classifier's or a span reader's examples consist of."""

    def __init__(
        self, items: list[TokenSequence], numeral_tokenizer: NumeralTokenizer | None
    ) -> None:
        self.items, self._numeral_tokenizer = items, numeral_tokenizer
        self.means = numeral_tokenizer.means if numeral_tokenizer else ()
        self.lengths = np.array([len(item.ids) for item in items])
        self.targets = np.ones_like(self.lengths)

    def ids(self) -> np.ndarray:
        ids = [item.ids for item in self.items]
        if self._numeral_tokenizer is None:
            return np.unique(np.concatenate(ids))
        return self._numeral_tokenizer.vocabulary_ids(ids)

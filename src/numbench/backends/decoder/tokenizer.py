"""Turn texts into tokens under a number encoding, and generated tokens back into text."""

import copy
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from tokenizers import AddedToken

from numbench.decoders.common.encoding import NUMBER, Encoding, ValueEncoding
from numbench.decoders.common.registry import DIGITS, MARKS
from numbench.text.numerals import NUMERAL, format_numeral

# The pattern is symmetric, so that reversed digits can be found again.
RUN_OF_DIGITS = re.compile(r"[0-9]+(?:[.,][0-9]+)*")
_GAP = "\ufdd1"  # Stands for a numeral. Unicode sets it aside for a program's own use.
_LARGEST = 1e300


@dataclass
class TokenizedSequences:
    """Tokenised sequences, stored end to end in flat arrays."""

    tokens: np.ndarray
    # A number token's value. With `with_places`, a digit's place value over 1 + its numeral.
    values: np.ndarray
    lengths: np.ndarray
    given: np.ndarray  # The length of each sequence's prompt, which is not trained on.

    def __post_init__(self) -> None:
        self._starts = self.lengths.cumsum() - self.lengths

    def rows(self, indices: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the tokens and values of these sequences, each padded with its last entry."""
        lengths = self.lengths[indices, None]
        at = self._starts[indices, None] + np.minimum(np.arange(lengths.max()), lengths - 1)
        return self.tokens[at], self.values[at]


class DecoderTokenizer:
    """A `base` tokenizer with a number encoding, whose new tokens follow its vocabulary."""

    def __init__(self, tokenizer: Any, encoding: Encoding) -> None:
        self.base, self._encoding, self.end = tokenizer, encoding, tokenizer.eos_token_id
        self._start = self.end if tokenizer.bos_token_id is None else tokenizer.bos_token_id
        self._backend = copy.deepcopy(tokenizer.backend_tokenizer)
        self._backend.no_truncation()
        self._backend.no_padding()
        self._backend.encode_special_tokens = True
        probe = self._backend.encode("1")
        self._before = probe.ids[: probe.special_tokens_mask.index(0)]  # Such as a start token.
        if encoding.is_in_columns:
            self._before = self._before or [self._start]
        self._known = self.size = self._backend.get_vocab_size()
        self.has_values = isinstance(encoding, ValueEncoding)
        self._numeral = NUMERAL if self.has_values else RUN_OF_DIGITS
        self._ids: dict[str, int] = {}
        for part in (NUMBER,) if self.has_values else (*DIGITS, *MARKS, *encoding.new_tokens):
            if (token := self._backend.token_to_id(part)) is None:
                token, self.size = self.size, self.size + 1
            self._ids[part] = token
        self._parts = {token: part for part, token in self._ids.items()}
        self._backend.add_tokens([AddedToken(_GAP, normalized=False)])
        self._gap = self._backend.token_to_id(_GAP)
        self._between_gaps = cache(self._split_at_gaps)
        self.number = self._ids.get(NUMBER, -1)
        self.digit_tokens = [self._ids.get(digit, -1) for digit in DIGITS]
        self.numeral_tokens = [token for part, token in self._ids.items() if part not in MARKS]

    def encode(
        self, pairs: Sequence[tuple[str, str | None]], with_places: bool = False
    ) -> TokenizedSequences:
        """Tokenise each prompt with its answer and an end token, or alone if the answer is None."""
        tokens: list[int] = []
        values: list[float] = []
        lengths, given = [], []
        for prompt, answer in pairs:
            start = len(tokens)
            if self._encoding.is_in_columns:
                prompt, answer = _in_columns(prompt, answer)
            # A model needs a first token to go on from.
            self._extend(tokens, values, self._before or ([] if prompt else [self._start]))
            self._add(prompt, tokens, values, False)
            given.append(len(tokens) - start)
            if answer is not None:
                self._add(answer, tokens, values, with_places)
                self._extend(tokens, values, [self.end])
            lengths.append(len(tokens) - start)
        return TokenizedSequences(
            np.array(tokens, np.int32), *map(np.array, (values, lengths, given))
        )

    def decode(self, tokens: Sequence[int], values: Sequence[float]) -> str:
        """Return the text of generated tokens. `values` has the value of each number token."""
        if self._encoding.is_tokenizers_own:
            return self._backend.decode([token for token in tokens if token < self._known])
        kinds = "".join(
            "w" if token not in self._parts else "m" if self._parts[token] in MARKS else "n"
            for token in tokens
        )
        words, numerals, done = [], [], 0
        for run in re.finditer("n" if self.has_values else "n+(?:mn+)*", kinds):
            words += [*(x for x in tokens[done : run.start()] if x < self._known), self._gap]
            parts = [self._parts[token] for token in tokens[run.start() : run.end()]]
            numerals.append(self._read(parts, values[run.start()]))
            done = run.end()
        words += [token for token in tokens[done:] if token < self._known]
        first, *rest = self._backend.decode(words).split(_GAP)
        return first + "".join(map("".join, zip(numerals, rest, strict=False)))

    def numerals_of(self, tokens: np.ndarray) -> np.ndarray:
        """Return a group id for each token. Only the tokens of one numeral share an id."""
        in_numeral = np.isin(tokens, self.numeral_tokens)
        is_mark = np.isin(tokens, list(self._parts)) & ~in_numeral
        in_numeral[1:-1] |= is_mark[1:-1] & in_numeral[:-2] & in_numeral[2:]
        return np.concatenate([[0], np.cumsum(~(in_numeral[1:] & in_numeral[:-1]))])

    def _read(self, parts: list[str], value: float) -> str:
        if self.has_values:
            return format_numeral(value) if math.isfinite(value) else "?"
        numeral = self._encoding.read(parts)
        if self._encoding.is_in_columns and numeral.isdigit():
            return numeral.lstrip("0") or "0"
        return numeral

    def _add(self, text: str, tokens: list[int], values: list[float], with_places: bool) -> None:
        text = text.replace(_GAP, "")
        numerals = [] if self._encoding.is_tokenizers_own else self._numeral.findall(text)
        first, *rest = self._between_gaps(self._numeral.sub(_GAP, text) if numerals else text)
        self._extend(tokens, values, first)
        for numeral, words in zip(numerals, rest, strict=True):
            parts = self._encoding.spell(numeral)
            tokens += map(self._ids.__getitem__, parts)
            if self.has_values:
                values.append(value_of(numeral))
            elif with_places:
                whole = 1 + value_of(numeral)
                values += [10.0 ** min(x, 300) / whole for x in self._encoding.places(numeral)]
            else:
                values += [0.0] * len(parts)
            self._extend(tokens, values, words)

    @staticmethod
    def _extend(tokens: list[int], values: list[float], words: list[int]) -> None:
        tokens += words
        values += [0.0] * len(words)

    def _split_at_gaps(self, text: str) -> list[list[int]]:
        stretches: list[list[int]] = [[]]
        for token in self._backend.encode(text, add_special_tokens=False).ids:
            if token == self._gap:
                stretches.append([])
            else:
                stretches[-1].append(token)
        return stretches


def _in_columns(prompt: str, answer: str | None) -> tuple[str, str | None]:
    """Fill a prompt's whole numbers with zeros to the longest, and its answer's to one more."""
    width = max((len(x) for x in RUN_OF_DIGITS.findall(prompt) if x.isdigit()), default=0)

    def filled(text: str, digits: int) -> str:
        return RUN_OF_DIGITS.sub(lambda x: x[0].zfill(digits) if x[0].isdigit() else x[0], text)

    return filled(prompt, width), answer and filled(answer, width + 1)


def value_of(numeral: str) -> float:
    """Return the value of a run of digits. Only its first point counts, so 1.2.3 is 1.23."""
    whole, _, decimals = numeral.replace(",", "").partition(".")
    return min(float(f"{whole}.{decimals.replace('.', '')}"), _LARGEST)

"""Tokenise text in which chosen spans, the slots, take one position each."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from tokenizers import Encoding, Tokenizer
from tokenizers.models import WordPiece

from numbench.backends.descriptions import read_encoder_description
from numbench.text.rewrite import Span

_TEXTS_AT_ONCE = 2048
# Tokenizers treat the start of a text as the start of a word. So text that is joined to what comes
# before it is tokenised after a stand-in, which is then dropped. These are of the N'Ko script:
# every tokenizer takes them for a digit and a punctuation mark, and none merges them with others.
_A_DIGIT, _A_MARK = "\u07c1", "\u07f7"


class Tokens(NamedTuple):
    """One tokenised text, without the special tokens round it."""

    ids: np.ndarray  # The caller fills in the slots' ids.
    slots: np.ndarray  # The position of each slot.
    offsets: np.ndarray | None  # The characters of each position.


class SlotTokenizer:
    """Tokenises the text between slots on its own, so that it cannot give a mask away."""

    def __init__(self, folder: Path) -> None:
        about = read_encoder_description(folder)
        self.mask_id: int = about["mask_id"]
        self.unknown_id: int = about["unknown_id"]
        self.positions: int = about["positions"]
        # A folder without this key is from version 0.1, and its model was trained without them.
        self._digit, self._mark = (_A_DIGIT, _A_MARK) if about.get("continues_words") else ("", "")
        self._backend = _load(folder / "tokenizer.json", self._digit)
        self._backend.no_truncation()
        self._backend.no_padding()
        # A literal "[MASK]" or "</s>" in a corpus is text.
        self._backend.encode_special_tokens = True
        self.opening, self.closing = self._special_token_runs(self._backend.encode("a"))
        pair = self._backend.encode("a", "b")
        _, self.separator, _ = self._special_token_runs(pair)
        self.second_type: int = pair.type_ids[-1]

    def room(self, window: int) -> int:
        """Return how many positions of a window are left for one text."""
        return min(window, self.positions) - len(self.opening) - len(self.closing)

    def frame(self, ids: np.ndarray) -> np.ndarray:
        """Put the special tokens round one text's ids."""
        return np.concatenate([self.opening, ids, self.closing])

    def frame_values(self, values: np.ndarray | None) -> np.ndarray | None:
        """Pad a text's values with NaN for the special tokens that `frame` adds."""
        if values is None:
            return None
        before, after = (np.full(len(ids), np.nan) for ids in (self.opening, self.closing))
        return np.concatenate([before, values, after])

    def before(self, text: str, start: int) -> str:
        """Return the prefix with which `pieces` splits a word as it is split at `start`."""
        if start == 0:
            return ""
        return " " if text[start - 1].isspace() else self._mark

    def between(self, first: str, second: str) -> str:
        """Return the prefix with which `pieces` splits `second` as it is right after `first`."""
        if second[0].isspace():
            return ""
        return self._digit if first[-1].isalnum() else self._mark

    def pieces(self, words: Sequence[str]) -> list[list[int]]:
        """Return the subword ids of each word, without any that cover only its prefix."""
        return [
            [
                piece
                for piece, (start, end) in zip(encoding.ids, encoding.offsets, strict=True)
                if word[start:end].strip().strip(self._mark + self._digit)
            ]
            or [self.unknown_id]
            for word, encoding in zip(words, self._encode(words), strict=True)
        ]

    def tokenize(
        self, texts: Sequence[str], slots: Sequence[Sequence[Span]], offsets: bool = False
    ) -> Iterator[Tokens]:
        """Tokenise each text, keeping one position for each of its slots."""
        for first in range(0, len(texts), _TEXTS_AT_ONCE):
            rows = range(first, min(first + _TEXTS_AT_ONCE, len(texts)))
            parts = [part for row in rows for part in self._text_between(texts[row], slots[row])]
            encodings = self._encode([stand_in + part for stand_in, part in parts])
            encoded = zip([len(stand_in) for stand_in, _ in parts], encodings, strict=True)
            for row in rows:
                yield self._join(encoded, slots[row], offsets)

    def _text_between(self, text: str, slots: Sequence[Span]) -> list[tuple[str, str]]:
        """Return the parts of a text round its slots, each with the stand-in that it needs.

        A slot takes the white space before it, as RoBERTa's mask does.
        """
        starts = [0, *(slot[1] for slot in slots)]
        parts = [text[start : slot[0]].rstrip() for start, slot in zip(starts, slots, strict=False)]
        first, *others = *parts, text[starts[-1] :]
        return [("", first), *((self._digit if x[:1].strip(" ") else "", x) for x in others)]

    def _join(
        self, encoded: Iterator[tuple[int, Encoding]], slots: Sequence[Span], offsets: bool
    ) -> Tokens:
        """Take the next text's parts from `encoded`, and put its slots between them."""
        ids: list[int] = []
        spans: list[Span] = []
        positions = []
        base = 0
        for slot in [*slots, None]:
            stand_in, encoding = next(encoded)
            first = _tokens_of_stand_in(encoding) if stand_in else 0
            ids += encoding.ids[first:]
            if offsets:
                spans += [
                    (base + max(start - stand_in, 0), base + end - stand_in)
                    for start, end in encoding.offsets[first:]
                ]
            if slot is not None:
                positions.append(len(ids))
                ids.append(self.unknown_id)
                spans.append((slot[0], slot[1]))
                base = slot[1]
        array = np.array(ids, dtype=np.int64)
        array[array == self.mask_id] = self.unknown_id
        characters = np.array(spans, dtype=np.int64).reshape(-1, 2) if offsets else None
        return Tokens(array, np.array(positions, dtype=np.int64), characters)

    def _encode(self, texts: Sequence[str]) -> list[Encoding]:
        return self._backend.encode_batch(list(texts), add_special_tokens=False)

    @staticmethod
    def _special_token_runs(encoding: Encoding) -> list[np.ndarray]:
        """Return the runs of special tokens before, between and after the texts of an encoding."""
        runs: list[list[int]] = [[] for _ in range(encoding.n_sequences + 1)]
        run = 0
        for token, sequence in zip(encoding.ids, encoding.sequence_ids, strict=True):
            if sequence is None:
                runs[run].append(token)
            else:
                run = sequence + 1
        return [np.array(tokens, dtype=np.int64) for tokens in runs]


def _load(file: Path, digit: str) -> Tokenizer:
    """Load a tokenizer, and add the stand-in digit to a WordPiece vocabulary.

    WordPiece would otherwise give up on the whole word that the stand-in begins.
    """
    tokenizer = Tokenizer.from_file(str(file))
    model = tokenizer.model
    if digit and isinstance(model, WordPiece):
        vocabulary = tokenizer.get_vocab(with_added_tokens=False)
        tokenizer.model = WordPiece(
            {digit: tokenizer.get_vocab_size()} | vocabulary,
            unk_token=model.unk_token,
            continuing_subword_prefix=model.continuing_subword_prefix,
            max_input_chars_per_word=model.max_input_chars_per_word,
        )
    return tokenizer


def _tokens_of_stand_in(encoding: Encoding) -> int:
    """Count the tokens that cover nothing but the first character, which is the stand-in."""
    count = 0
    while count < len(encoding) and encoding.token_to_chars(count) in ((0, 0), (0, 1)):
        count += 1
    return count

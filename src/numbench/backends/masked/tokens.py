"""Tokenising text in which chosen spans, the slots, take one position each."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from tokenizers import Encoding, Tokenizer

from numbench.io.files import read_json
from numbench.text.rewrite import Span

_TEXTS_AT_ONCE = 2048


class Tokens(NamedTuple):
    """One tokenised text, without the special tokens round it."""

    ids: np.ndarray  # The caller fills in the slots' ids.
    slots: np.ndarray  # The position of each slot.
    offsets: np.ndarray | None  # The characters of each position.


class SlotTokenizer:
    """Tokenises the text between slots on its own, so that it cannot give a mask away."""

    def __init__(self, folder: Path) -> None:
        about = read_json(folder / "encoder.json")
        self.mask_id: int = about["mask_id"]
        self.unknown_id: int = about["unknown_id"]
        self.positions: int = about["positions"]
        self._backend = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._backend.no_truncation()
        self._backend.no_padding()
        # A literal "[MASK]" or "</s>" in a corpus is text.
        self._backend.encode_special_tokens = True
        self.opening, self.closing = self._special_token_runs(self._backend.encode("a"))
        pair = self._backend.encode("a", "b")
        _, self.separator, _ = self._special_token_runs(pair)
        self.second_type: int = pair.type_ids[-1]

    def room(self, window: int) -> int:
        """How many positions of a window are left for one text."""
        return min(window, self.positions) - len(self.opening) - len(self.closing)

    def frame(self, ids: np.ndarray) -> np.ndarray:
        """Put the special tokens round one text's ids."""
        return np.concatenate([self.opening, ids, self.closing])

    def pieces(self, words: Sequence[str]) -> list[list[int]]:
        """The subwords of each word, without a piece that is only the space before it."""
        return [
            [
                piece
                for piece, (start, end) in zip(encoding.ids, encoding.offsets, strict=True)
                if word[start:end].strip()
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
            between = [part for row in rows for part in _text_between(texts[row], slots[row])]
            encodings = iter(self._encode(between))
            for row in rows:
                yield self._join(encodings, slots[row], offsets)

    def _join(self, encodings: Iterator[Encoding], slots: Sequence[Span], offsets: bool) -> Tokens:
        """Take the next text's parts from `encodings`, and put its slots between them."""
        ids: list[int] = []
        spans: list[Span] = []
        positions = []
        base = 0
        for slot in [*slots, None]:
            encoding = next(encodings)
            ids += encoding.ids
            if offsets:
                spans += [(base + start, base + end) for start, end in encoding.offsets]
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
        """The runs of special tokens before, between and after the texts of an encoding."""
        runs: list[list[int]] = [[] for _ in range(encoding.n_sequences + 1)]
        run = 0
        for token, sequence in zip(encoding.ids, encoding.sequence_ids, strict=True):
            if sequence is None:
                runs[run].append(token)
            else:
                run = sequence + 1
        return [np.array(tokens, dtype=np.int64) for tokens in runs]


def _text_between(text: str, slots: Sequence[Span]) -> list[str]:
    """The text round the slots. A slot takes the space before it, as RoBERTa's mask does."""
    starts = [0, *(slot[1] for slot in slots)]
    parts = [text[start : slot[0]].rstrip() for start, slot in zip(starts, slots, strict=False)]
    return [*parts, text[starts[-1] :]]

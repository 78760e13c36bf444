"""Turn numerals into token ids, as an encoding spells them.

Each numeral first gets one id. That of a single token is the token's own. Any other numeral is a
compound, and the id `~k` stands for the tokens in `compounds[k]`. So a numeral can be hidden, and a
window cut, before anything depends on its length. Only then are the compounds unfolded.
"""

from collections.abc import Iterable, Sequence

import numpy as np

from numbench.backends.masked.tokens import SlotTokenizer
from numbench.encodings import Encoding
from numbench.io.errors import UserError
from numbench.text import Numeral


class NumeralTokenizer:
    """Tokenises the numerals of one set of examples, each distinct numeral once."""

    def __init__(self, tokenizer: SlotTokenizer, encoding: Encoding, first_new_id: int) -> None:
        self.tokenizer, self.encoding = tokenizer, encoding
        self.compounds: list[list[int]] = []
        self._new_ids = {name: at for at, name in enumerate(encoding.new_tokens, first_new_id)}

    def assign_ids(
        self, texts: Sequence[str], numerals: Sequence[Sequence[Numeral]]
    ) -> list[list[int]]:
        """Return one id for each numeral of each text."""
        keys = [
            [(self.tokenizer.before(text, numeral.start), numeral.text) for numeral in found]
            for text, found in zip(texts, numerals, strict=True)
        ]
        distinct = {
            key: numeral
            for its_keys, found in zip(keys, numerals, strict=True)
            for key, numeral in zip(its_keys, found, strict=True)
        }
        words_of = {key: self._words(key[0], numeral) for key, numeral in distinct.items()}
        words = list({word for its_words in words_of.values() for word in its_words})
        pieces = dict(zip(words, self.tokenizer.pieces(words), strict=True))
        pieces |= {name: [new_id] for name, new_id in self._new_ids.items()}
        id_of = {
            key: self._one_id([piece for word in its_words for piece in pieces[word]])
            for key, its_words in words_of.items()
        }
        return [[id_of[key] for key in its_keys] for its_keys in keys]

    def widths(self, ids: np.ndarray) -> np.ndarray:
        """Return how many positions each id takes in the model."""
        widths = np.ones_like(ids)
        if not self.encoding.one_position:
            widths[ids < 0] = [len(self.compounds[~index]) for index in ids[ids < 0].tolist()]
        return widths

    def unfold(self, ids: np.ndarray) -> np.ndarray:
        """Return the model's ids: each compound expanded, unless numerals take one position."""
        if self.encoding.one_position:
            return ids
        unfolded = np.repeat(ids, self.widths(ids))
        compounds = (self.compounds[~index] for index in ids[ids < 0].tolist())
        unfolded[unfolded < 0] = [piece for pieces in compounds for piece in pieces]
        return unfolded

    def values(self, ids: np.ndarray, slots: np.ndarray, values: np.ndarray) -> np.ndarray | None:
        """Return `TokenSequence.values` for the unfolded ids, with numerals at `slots`."""
        if not self.encoding.has_features:
            return None
        widths = self.widths(ids)
        at_each_position = np.full(widths.sum(), np.nan)
        at_each_position[(np.cumsum(widths) - widths)[slots]] = values
        return at_each_position

    @property
    def means(self) -> Sequence[Sequence[int]]:
        """The compounds that are left after unfolding, for the model to average."""
        return self.compounds if self.encoding.one_position else ()

    def vocabulary_ids(self, sequences: Iterable[np.ndarray]) -> np.ndarray:
        """Return every vocabulary id that occurs in these sequences or in a compound."""
        ids = np.concatenate([*self.compounds, *sequences])
        return np.unique(ids[ids >= 0])

    def _words(self, lead: str, numeral: Numeral) -> list[str]:
        """Return a numeral's parts, each prefixed so that it is tokenised as in its context."""
        parts = self.encoding.spell(numeral)
        if isinstance(parts, str) or not parts or not all(isinstance(x, str) and x for x in parts):
            raise UserError(
                f"{type(self.encoding).__name__}.spell gave {parts!r} for {numeral.text}. "
                "Return a list of one string or more, with none empty."
            )
        leads = [lead, *map(self.tokenizer.between, parts, parts[1:])]
        return [
            part if part in self._new_ids else before + part
            for before, part in zip(leads, parts, strict=True)
        ]

    def _one_id(self, pieces: list[int]) -> int:
        if len(pieces) == 1:
            return pieces[0]
        self.compounds.append(pieces)
        return ~(len(self.compounds) - 1)

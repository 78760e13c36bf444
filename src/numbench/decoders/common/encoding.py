"""The two kinds of encoding: a numeral as tokens, or as one token that carries its value."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from torch import Tensor, nn
from torch.nn.functional import pad

from numbench.config.base import Settings

NUMBER = "<number>"  # The one token of a `ValueEncoding`.


@dataclass(frozen=True)
class Setup:
    """What an encoding is built from. All that is said of numerals is of the training split."""

    options: Any
    width: int = 128  # The size of a word vector.
    largest_read: float = 1.0
    largest_written: float = 1.0
    decimals: int = 0  # The most digits after a point.


class Encoding(nn.Module):
    """A numeral as tokens. Override `spell` and its inverse, `read`. Its sign stays a word."""

    Options: ClassVar[type[Settings]] = Settings
    new_tokens: ClassVar[tuple[str, ...]] = ()  # For `spell`, besides the digits, `.` and `,`.
    is_tokenizers_own: ClassVar[bool] = False  # Then numerals are text like any other.

    def __init__(self, setup: Setup) -> None:
        super().__init__()
        self.setup, self.options = setup, setup.options

    def spell(self, numeral: str) -> list[str]:
        """The tokens that stand for a numeral such as `1,250.5`."""
        return list(numeral)

    def read(self, tokens: list[str]) -> str:
        """The numeral that these tokens stand for. A model can write any of them, in any order."""
        return "".join(tokens)

    def places(self, numeral: str) -> list[int]:
        """The power of ten that each token of `spell` counts, for a loss that needs it."""
        raise NotImplementedError

    def positions(self, in_numeral: np.ndarray, draws: np.ndarray) -> np.ndarray:
        """The position ids of rows of tokens. A token's id must not depend on later tokens.

        `in_numeral` is true for a numeral's tokens but `.` and `,`. `draws` has a number from 0 to
        1 for each row, which is random in training and 0 otherwise.
        """
        return np.broadcast_to(np.arange(in_numeral.shape[1]), in_numeral.shape)

    @property
    def has_own_positions(self) -> bool:
        return type(self).positions is not Encoding.positions

    @property
    def is_as_written(self) -> bool:
        """Whether a tokenizer alone can give a model its input, and read its output."""
        return type(self).spell is Encoding.spell and not self.has_own_positions


class ValueEncoding(Encoding):
    """A numeral as one token, whose value enters with its vector and leaves by a head of its own.

    Values are never negative. What comes out is rounded to `setup.decimals` places.
    """

    def spell(self, numeral: str) -> list[str]:
        return [NUMBER]

    def features(self, values: np.ndarray) -> np.ndarray:
        """A row of numbers for each value, which comes as a float64."""
        raise NotImplementedError

    def embed(self, tokens: Tensor, features: Tensor) -> Tensor:
        """The vectors that the model reads. By default, the features are added to the token's."""
        return tokens + pad(features, (0, tokens.shape[1] - features.shape[1]))

    def wanted(self, values: np.ndarray) -> np.ndarray:
        """What `head` should give for each value. By default, its features."""
        return self.features(values)

    def head(self, hidden: Tensor) -> Tensor:
        """A row of outputs for each of the model's last vectors that is to write a numeral."""
        raise NotImplementedError

    def loss(self, outputs: Tensor, wanted: Tensor) -> Tensor:
        """The loss of each row. It is added to the cross-entropy of the token."""
        raise NotImplementedError

    def values(self, outputs: np.ndarray) -> np.ndarray:
        """The value that each row of outputs stands for."""
        raise NotImplementedError


def places_of(numeral: str) -> list[int]:
    """The power of ten that each character of a numeral counts. That of a mark means nothing."""
    place = sum(map(str.isdigit, numeral.partition(".")[0]))
    return [place := place - character.isdigit() for character in numeral]

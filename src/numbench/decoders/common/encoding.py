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
    """The options that an encoding is built from, with statistics of the training split."""

    options: Any
    width: int = 128  # The size of a word vector.
    largest_read: float = 1.0
    largest_written: float = 1.0
    decimals: int = 0  # The most digits after a point.
    heads: int = 1  # Of the model's attention.


class Encoding(nn.Module):
    """Represents a numeral as tokens. Override `spell` and its inverse, `read`.

    A numeral's sign is not part of it, and stays ordinary text.
    """

    Options: ClassVar[type[Settings]] = Settings
    new_tokens: ClassVar[tuple[str, ...]] = ()  # For `spell`, besides the digits, `.` and `,`.
    is_tokenizers_own: ClassVar[bool] = False  # Then numerals are text like any other.
    # The form of arithmetic in columns: a start token, a question's whole numbers filled with zeros
    # to the longest, and its answer to one digit more, so that the question tells where it ends.
    is_in_columns = False

    def __init__(self, setup: Setup) -> None:
        super().__init__()
        self.setup, self.options = setup, setup.options

    def spell(self, numeral: str) -> list[str]:
        """Return the tokens that stand for a numeral such as `1,250.5`."""
        return list(numeral)

    def read(self, tokens: list[str]) -> str:
        """Return the numeral for these tokens. A model can generate any of them, in any order."""
        return "".join(tokens)

    def places(self, numeral: str) -> list[int]:
        """Return the power of ten that each token of `spell` counts, for a loss that needs it."""
        raise NotImplementedError

    def positions(self, in_numeral: np.ndarray, draws: np.ndarray) -> np.ndarray:
        """Return the position ids of rows of tokens. A token's id must not depend on later tokens.

        `in_numeral` is true for a numeral's tokens but `.` and `,`. `draws` has a number from 0 to
        1 for each row, which is random in training and 0 otherwise.
        """
        return np.broadcast_to(np.arange(in_numeral.shape[1]), in_numeral.shape)

    def attention_bias(self, in_numeral: Tensor, queries: int) -> Tensor:
        """Return what every layer adds to the attention scores of each row's last `queries` tokens.

        Its shape is rows, heads, queries and tokens. Minus infinity hides a token, and later tokens
        are hidden anyway. Without this method, attention is the model's own.
        """
        raise NotImplementedError

    @property
    def has_own_positions(self) -> bool:
        return type(self).positions is not Encoding.positions

    @property
    def has_own_attention(self) -> bool:
        return type(self).attention_bias is not Encoding.attention_bias

    @property
    def is_as_written(self) -> bool:
        """Whether a tokenizer alone can give a model its input, and read its output."""
        changes_layout = self.has_own_positions or self.has_own_attention or self.is_in_columns
        return type(self).spell is Encoding.spell and not changes_layout


class ValueEncoding(Encoding):
    """Represents a numeral as one token, which takes its value in and has a head to give one out.

    Values are never negative. What comes out is rounded to `setup.decimals` places.
    """

    # For a head that regresses. It is trained in float32, and validated and judged by its errors.
    is_approximate: ClassVar[bool] = False

    def spell(self, numeral: str) -> list[str]:
        return [NUMBER]

    def features(self, values: np.ndarray) -> np.ndarray:
        """Return a row of features for each value. The values come as float64."""
        raise NotImplementedError

    def embed(self, tokens: Tensor, features: Tensor) -> Tensor:
        """Return the model's input vectors. By default, the features are added to the token's."""
        return tokens + pad(features, (0, tokens.shape[1] - features.shape[1]))

    def wanted(self, values: np.ndarray) -> np.ndarray:
        """Return the target of `head` for each value. By default, that is its features."""
        return self.features(values)

    def head(self, hidden: Tensor) -> Tensor:
        """Return a row of outputs for each last hidden state that is to predict a numeral."""
        raise NotImplementedError

    def loss(self, outputs: Tensor, wanted: Tensor) -> Tensor:
        """Return the loss of each row. It is added to the cross-entropy of the token."""
        raise NotImplementedError

    def values(self, outputs: np.ndarray) -> np.ndarray:
        """Return the value that each row of outputs stands for."""
        raise NotImplementedError


def places_in_rows(in_numeral: Tensor) -> Tensor:
    """Count each token's place in its numeral from 1. Any other token gets 0."""
    seen = in_numeral.cumsum(dim=1)
    return seen - (seen * ~in_numeral).cummax(dim=1).values


def places_of(numeral: str) -> list[int]:
    """Return the power of ten that each digit of a numeral counts. A mark's entry is arbitrary."""
    place = sum(map(str.isdigit, numeral.partition(".")[0]))
    return [place := place - character.isdigit() for character in numeral]

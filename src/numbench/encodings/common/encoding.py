"""The base class of an encoder's number encodings, and how one is found by its import path.

An encoding is never shown a hidden numeral.
"""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor, nn

from numbench.config.base import Settings
from numbench.io.errors import UserError
from numbench.io.importing import import_named
from numbench.text import Numeral


@dataclass
class Setup:
    """The sizes, statistics and options that an encoding is built from."""

    width: int  # The size of a word vector.
    scale: float  # The standard deviation of the pretrained word vectors' entries.
    percentiles: np.ndarray  # Of the training split's numerals: 101, from the least to the largest.
    options: Any

    def new_weights(self, *shape: int) -> nn.Parameter:
        """Return random weights on the same scale as the word vectors' entries."""
        return nn.Parameter(self.scale * torch.randn(shape))


class Encoding(nn.Module):
    """Decides how a visible numeral enters an encoder.

    Override `spell` to change its tokens, or `features` and `forward` to change its vector.
    """

    Options: ClassVar[type[Settings]] = Settings
    one_position: ClassVar[bool] = False  # Its tokens share a position, which holds their mean.
    new_tokens: ClassVar[tuple[str, ...]] = ()  # Added to the vocabulary, for `spell` to use.

    def __init__(self, setup: Setup) -> None:
        super().__init__()
        self.options = setup.options

    def spell(self, numeral: Numeral) -> list[str]:
        """Return the parts to write in the numeral's place. No token spans two of them."""
        return [numeral.text]

    def features(self, values: np.ndarray) -> np.ndarray:
        """Return a row of features for each visible numeral of one sequence, which has some."""
        raise NotImplementedError

    def forward(self, words: Tensor, features: Tensor) -> Tensor:
        """Return the vector of a numeral's first position, from its word vector and its features.

        It is called on every position, and where there is no numeral the features are zeros and
        the result is not used.
        """
        raise NotImplementedError

    @property
    def has_features(self) -> bool:
        return type(self).features is not Encoding.features


def find_encoding(path: str) -> type[Encoding]:
    """Import an encoding from `package.module:Class`."""
    found = import_named(path, "encoding")
    if not (isinstance(found, type) and issubclass(found, Encoding)):
        raise UserError(f"{path} is not a subclass of numbench.encodings.Encoding.")
    if (found.features is Encoding.features) != (found.forward is Encoding.forward):
        raise UserError(f"{path} has one of `features` and `forward`. Give it both, or neither.")
    return found

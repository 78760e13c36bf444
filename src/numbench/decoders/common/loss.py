"""The base class of a decoder's losses, and the targets that a loss is given."""

from dataclasses import dataclass
from typing import Any, ClassVar

from torch import Tensor, nn

from numbench.config.base import Settings


@dataclass
class Targets:
    """The tokens that a batch is to predict. Each tensor has one entry for each of them."""

    tokens: Tensor
    digits: Tensor  # The digit that a token is, or else -1.
    numerals: Tensor  # The same number for all the digits of one numeral.
    places: Tensor  # The digit's place value over 1 + its numeral, if the loss `needs_places`.
    digit_share: float  # The share of digits among the whole step's targets.

    @property
    def is_digit(self) -> Tensor:
        return self.digits >= 0

    def at_digits(self, losses: Tensor) -> Tensor:
        """Keep only the digits' losses, scaled so that a step's loss gains their mean."""
        return losses * self.is_digit / (self.digit_share or 1)


class Loss(nn.Module):
    """A loss on a decoder's next-token logits. Override `forward`."""

    Options: ClassVar[type[Settings]] = Settings
    needs_digits: ClassVar[bool] = True  # It has no meaning unless each digit is a token.
    needs_places: ClassVar[bool] = False

    digit_tokens: Tensor  # The tokens of 0 to 9.

    def __init__(self, options: Any, digit_tokens: Tensor) -> None:
        super().__init__()
        self.options = options
        self.register_buffer("digit_tokens", digit_tokens, persistent=False)

    def forward(self, logits: Tensor, targets: Targets) -> Tensor:
        """Return the loss of each target, from its row of logits over the whole vocabulary."""
        raise NotImplementedError

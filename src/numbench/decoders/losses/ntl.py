"""Number Token Loss (Zausinger et al. 2025).

It is cross-entropy, plus the expected distance between the predicted digit and the right one.
"""

import torch
from pydantic import NonNegativeFloat
from torch import Tensor
from torch.nn.functional import cross_entropy

from numbench import decoders
from numbench.decoders import Loss, Targets


class NumberTokenLoss(Loss):
    class Options(decoders.Options):
        weight: NonNegativeFloat = 0.3

    def forward(self, logits: Tensor, targets: Targets) -> Tensor:
        distances = (torch.arange(10, device=logits.device) - targets.digits[:, None]).abs()
        expected = (logits.index_select(1, self.digit_tokens).softmax(dim=-1) * distances).sum(-1)
        plain = cross_entropy(logits, targets.tokens, reduction="none")
        return plain + self.options.weight * targets.at_digits(expected)


LOSS = NumberTokenLoss

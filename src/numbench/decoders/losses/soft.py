"""Cross-entropy, plus a cross-entropy with soft targets that favour nearby digits.

It is after DIST2Loss. The soft target of a digit is a softmax of minus the squared distances.
"""

import torch
from pydantic import NonNegativeFloat, PositiveFloat
from torch import Tensor
from torch.nn.functional import nll_loss

from numbench import decoders
from numbench.decoders import Loss, Targets


class SoftTargets(Loss):
    class Options(decoders.Options):
        weight: NonNegativeFloat = 0.1
        temperature: PositiveFloat = 1.0

    def forward(self, logits: Tensor, targets: Targets) -> Tensor:
        distances = torch.arange(10, device=logits.device) - targets.digits[:, None]
        soft = (-distances.square() / self.options.temperature).softmax(dim=-1)
        predicted = logits.log_softmax(dim=-1)
        missed = -(soft * predicted.index_select(1, self.digit_tokens)).sum(dim=-1)
        plain = nll_loss(predicted, targets.tokens, reduction="none")
        return plain + self.options.weight * targets.at_digits(missed)


LOSS = SoftTargets

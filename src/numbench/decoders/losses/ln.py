"""Loss_NUM (Sakamoto and Aizawa 2021, eq. 3).

A numeral's cross-entropy is weighted by the squared log error of the number that the top digits
spell. The weight has no gradient, and a numeral that is already right adds nothing.
"""

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from numbench.decoders import Loss, Targets

_LEAST_RATIO = 1e-7  # Of 1 + the prediction to 1 + the answer: float32 tells no smaller one from 0.


class LossNum(Loss):
    needs_places = True

    def forward(self, logits: Tensor, targets: Targets) -> Tensor:
        top = logits.index_select(1, self.digit_tokens).argmax(dim=-1)
        errors = (top - targets.digits) * targets.places * targets.is_digit
        of_numerals = torch.zeros_like(errors).index_add_(0, targets.numerals, errors)
        weights = of_numerals.clamp(min=_LEAST_RATIO - 1).log1p().square()[targets.numerals]
        plain = cross_entropy(logits, targets.tokens, reduction="none")
        return torch.where(targets.is_digit, weights, 1) * plain


LOSS = LossNum

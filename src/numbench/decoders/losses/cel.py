"""Cross-entropy."""

from torch import Tensor
from torch.nn.functional import cross_entropy

from numbench.decoders import Loss, Targets


class CrossEntropy(Loss):
    needs_digits = False

    def forward(self, logits: Tensor, targets: Targets) -> Tensor:
        return cross_entropy(logits, targets.tokens, reduction="none")


LOSS = CrossEntropy

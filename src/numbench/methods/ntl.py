"""Number Token Loss (Zausinger et al. 2025), with the distance taken between logarithms."""

from pydantic import NonNegativeFloat
from torch import Tensor
from torch.nn.functional import cross_entropy

from numbench import methods
from numbench.methods import Answers, Masks, VocabularyMethod


def number_token_loss(logits: Tensor, answers: Tensor, log_values: Tensor, weight: float) -> Tensor:
    """Return cross-entropy, plus `weight` times the expected distance from the answer."""
    distances = (log_values - log_values[answers, None]).abs()
    expected_distance = (logits.softmax(dim=-1) * distances).sum(dim=-1)
    return cross_entropy(logits, answers, reduction="none") + weight * expected_distance


class NumberTokenLoss(VocabularyMethod):
    _replayable = True

    class Options(methods.Options):
        weight: NonNegativeFloat = 0.3

    def loss(self, masks: Masks, answers: Answers) -> Tensor:
        logits = self.logits(masks)
        return number_token_loss(logits, answers.rows, self.log_values, self.options.weight)


METHOD = NumberTokenLoss

"""Loss_NUM (Sakamoto and Aizawa 2021, eq. 3)."""

from torch import Tensor
from torch.nn.functional import cross_entropy

from numbench.methods import Answers, Masks, VocabularyMethod


def magnitude_weighted_loss(logits: Tensor, answers: Tensor, log_values: Tensor) -> Tensor:
    """Return cross-entropy, weighted by the squared log error of the top prediction.

    The weight has no gradient, and an example that is already right adds nothing.
    """
    distance = log_values[answers] - log_values[logits.argmax(dim=-1)]
    return distance.square() * cross_entropy(logits, answers, reduction="none")


class LossNum(VocabularyMethod):
    _replayable = True

    def loss(self, masks: Masks, answers: Answers) -> Tensor:
        return magnitude_weighted_loss(self.logits(masks), answers.rows, self.log_values)


METHOD = LossNum

"""Loss_NUM (Sakamoto and Aizawa 2021, eq. 3), read with one weight for the whole batch.

It is what the equation becomes if cross-entropy is averaged before it is weighted.
"""

from torch import Tensor
from torch.nn.functional import cross_entropy

from numbench.methods import Answers, Masks, VocabularyMethod


def batch_weighted_loss(logits: Tensor, answers: Tensor, log_values: Tensor) -> Tensor:
    """Return cross-entropy, times the batch's mean squared log error of the top predictions."""
    distance = log_values[answers] - log_values[logits.argmax(dim=-1)]
    return distance.square().mean() * cross_entropy(logits, answers, reduction="none")


class BatchLossNum(VocabularyMethod):
    """Loss_NUM with a batch's mean weight. It is not replayable: spare masks would count too."""

    def loss(self, masks: Masks, answers: Answers) -> Tensor:
        return batch_weighted_loss(self.logits(masks), answers.rows, self.log_values)


METHOD = BatchLossNum

"""Cross-entropy over the numeric vocabulary."""

from torch import Tensor
from torch.nn.functional import cross_entropy

from numbench.methods import Answers, Masks, VocabularyMethod


class CrossEntropy(VocabularyMethod):
    _replayable = True

    def loss(self, masks: Masks, answers: Answers) -> Tensor:
        return cross_entropy(self.logits(masks), answers.rows, reduction="none")


METHOD = CrossEntropy

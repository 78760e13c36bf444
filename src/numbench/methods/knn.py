"""Cross-entropy, mixed with the votes of the nearest training masks (Sakamoto and Aizawa 2023)."""

from pydantic import PositiveInt
from torch import Tensor
from torch.nn.functional import cross_entropy

from numbench import methods
from numbench.methods import Answers, Distribution, Masks, Setup, VocabularyMethod
from numbench.methods.common.method import BatchSource
from numbench.methods.common.retrieval import Datastore


class NearestNeighbours(VocabularyMethod):
    _replayable = True

    class Options(methods.Options):
        neighbours: PositiveInt = 50

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self.datastore = Datastore(self.values, self.options.neighbours)

    def loss(self, masks: Masks, answers: Answers) -> Tensor:
        return cross_entropy(self.logits(masks), answers.rows, reduction="none")

    def after_training(self, train: BatchSource, validation: BatchSource | None) -> None:
        self.datastore.fill(train)
        if validation:
            self.datastore.tune(validation, super().distributions)

    def distributions(self, masks: Masks) -> list[Distribution]:
        return self.datastore.mix(masks, super().distributions(masks))


METHOD = NearestNeighbours

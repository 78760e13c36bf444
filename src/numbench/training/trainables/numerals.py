"""Train an encoder and a method to predict masked numerals."""

from functools import partial
from typing import Self

import torch

from numbench.backends.descriptions import ModelDescription
from numbench.backends.masked.passages import NumeralExamples
from numbench.backends.trained.encoded import fit_encoding
from numbench.backends.trained.numerals import NumeralModel
from numbench.io.examples import read_split
from numbench.training.trainable import Job
from numbench.training.trainables.encoder import EncoderTrainable


class NumeralTrainable(EncoderTrainable):
    """A model of the prediction study. The job's settings hold its `vocabulary`."""

    model: NumeralModel
    train: NumeralExamples
    validation: NumeralExamples

    @classmethod
    def build(cls, job: Job) -> Self:
        folder, masks = job.examples.parent, job.training.masks_per_pass
        passages = read_split(folder / "passages.parquet", "train")["text"].to_pylist()
        description: ModelDescription = {
            "task": "numerals",
            **job.settings,
            **fit_encoding(job.settings, passages),
        }
        model = NumeralModel(job.pretrained, description, job.training.window)
        train = model.examples(folder, "train", masks)
        trainable = cls(model, train, model.examples(folder, "validation"), description)
        if job.settings["train_on_validation"]:
            trainable.last_stretch = model.examples(folder, "validation", masks)
        return trainable

    def before_last_stretch(self) -> None:
        self._let_method_learn(may_tune=True)

    def finish(self) -> None:
        self._let_method_learn(may_tune=self.last_stretch is None)

    def _let_method_learn(self, may_tune: bool) -> None:
        """Call the method's `after_training`. It cannot tune on examples that were trained on."""
        train = partial(self.model.encoded_batches, self.train)
        validation = partial(self.model.encoded_batches, self.validation) if may_tune else None
        with torch.no_grad():
            self.model.method.after_training(train, validation)

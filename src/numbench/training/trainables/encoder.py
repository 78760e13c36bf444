"""Train an encoder with a head, on packed batches and only the word vectors that are in use."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from torch import Tensor

from numbench.backends.descriptions import ModelDescription, read_encoder_description
from numbench.backends.masked.batch import Batch, Layout
from numbench.backends.trained.base import Examples, TaskModel
from numbench.backends.trained.store import save_model
from numbench.backends.validation_metric import ValidationMetric
from numbench.config.training import Training
from numbench.io.provenance import Provenance
from numbench.training.trainable import Job, Step, Trainable


class EncoderTrainable(Trainable):
    """The base of the encoders' trainables. `description` is saved to rebuild the model."""

    model: TaskModel
    train: Examples
    layout: Layout

    def __init__(
        self,
        model: TaskModel,
        train: Examples,
        validation: Examples,
        description: ModelDescription | None = None,
    ) -> None:
        self.model, self.train, self.validation = model, train, validation
        self.description: ModelDescription = description or {}

    def batch(self, step: Step, is_part: bool = False) -> Batch:
        examples, indices = step
        layout = self.model.plan_layout([examples.lengths[indices]]) if is_part else self.layout
        return self.model.collate(examples, indices, layout)

    def losses(self, batch: Batch) -> Tensor:
        losses = self.model(batch)
        return losses if batch.counted is None else losses * batch.counted

    @property
    def validation_metric(self) -> ValidationMetric:
        return self.model.validation_metric

    def validate(self) -> float:
        return self.model.validate(self.validation)

    def save(self, job: Job, folder: Path) -> None:
        save_model(self.model, self.description, job.pretrained, folder)

    def about(self, job: Job) -> Provenance:
        origin = read_encoder_description(job.pretrained)
        return {"model": origin["model"], "revision": origin["revision"]}

    @contextmanager
    def on_device(self, training: Training) -> Iterator[None]:
        self.model.precision = training.precision
        self.model.to_device()
        ids = np.union1d(self.train.ids(), self.validation.ids())
        with self.model.encoder.training_only_rows(ids):
            yield

    def plan_batches(self, steps: Sequence[Step]) -> None:
        self.layout = self.model.plan_layout(
            [examples.lengths[indices] for examples, indices in steps],
            targets=max(int(examples.targets[indices].sum()) for examples, indices in steps),
        )

    @property
    def has_fixed_shapes(self) -> bool:
        return self.model.in_rows

    @property
    def is_replayable(self) -> bool:
        return self.layout.targets is not None

    def weights(self) -> dict[str, Tensor]:
        """Return the whole state: a user's method may change a parameter that has no gradient."""
        return self.model.state_dict()

    def restore(self, weights: Mapping[str, Tensor]) -> None:
        self.model.take_weights(dict(weights))

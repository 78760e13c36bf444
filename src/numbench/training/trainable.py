"""`Job`, which says what to train, and `Trainable`, which is all that the loop knows of a model."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple, Protocol, Self

import numpy as np
from torch import Tensor, nn

from numbench.backends.descriptions import JobSettings
from numbench.backends.device import choose_device
from numbench.backends.kernels import with_fast_products
from numbench.backends.validation_metric import ValidationMetric
from numbench.config.training import Training
from numbench.io.provenance import Provenance


@dataclass(frozen=True)
class Job:
    """One model to train: its starting weights, examples, settings and seed."""

    pretrained: Path  # The folder of the model that it starts from.
    examples: Path  # The table, with every split.
    settings: JobSettings
    seed: int
    learning_rate: float | None = None  # One of the settings' `learning_rates`.

    @property
    def training(self) -> Training:
        fields = dict(self.settings["training"])
        if self.learning_rate:
            fields["learning_rate"] = self.learning_rate
        return Training(**fields)

    def trials(self) -> Mapping[str, "Job"]:
        """Return the jobs to choose from on validation, each by a name that says how it differs."""
        rates = self.training.learning_rates
        return {str(rate): replace(self, learning_rate=rate) for rate in rates}


class Sequences(Protocol):
    """Examples to train on, with the number of tokens and the number of targets in each."""

    lengths: np.ndarray
    targets: np.ndarray


class Step(NamedTuple):
    """The sequences that one step trains on."""

    examples: Any  # `Sequences`, of the trainable's own kind.
    indices: np.ndarray


class Trainable:
    """A model with its examples.

    A subclass implements `build`, `batch`, `losses`, `validate`, `save` and `about`.
    """

    model: nn.Module
    train: Sequences
    # Trained on after `train`, for as many epochs. The last weights are then kept, not the best.
    last_stretch: Sequences | None = None

    @classmethod
    def build(cls, job: Job) -> Self:
        """Make the untrained model and read its examples. The generators are already seeded."""
        raise NotImplementedError

    def batch(self, step: Step, is_part: bool = False) -> Any:
        """Return these sequences on the host, as anything that has `to(device)`.

        A step that ran out of memory is asked for in parts. A part must not be padded to the
        shape of a whole step.
        """
        raise NotImplementedError

    def losses(self, batch: Any) -> Tensor:
        """Return the loss of each target, or their sum. The loop divides by the step's targets."""
        raise NotImplementedError

    @property
    def validation_metric(self) -> ValidationMetric:
        """What `validate` returns, for the lines of progress and the plots."""
        return ValidationMetric("score", unit="")

    def validate(self) -> float:
        """Return the score that chooses the epoch. Higher is better."""
        raise NotImplementedError

    def trial_score(self, best_validation: float) -> float:
        """Return the trained model's score among a job's trials. By default, its best epoch's."""
        return best_validation

    def save(self, job: Job, folder: Path) -> None:
        """Write all that is needed to load the trained model."""
        raise NotImplementedError

    def about(self, job: Job) -> Provenance:
        """Return the `model` and `revision` that it started from, and any other provenance."""
        raise NotImplementedError

    def plan_steps(self, examples: Sequences, training: Training, seed: int) -> list[Step]:
        """Draw every step beforehand, so that a run can resume at any. Epochs are equally long."""
        generator = np.random.default_rng(seed)
        count, size = len(examples.lengths), training.batch_size
        orders = [generator.permutation(count) for _ in range(training.epochs)]
        starts = range(0, count, size)
        return [Step(examples, order[at : at + size]) for order in orders for at in starts]

    def validated_after(self, steps: int, training: Training) -> Sequence[int]:
        """Return the steps after which to validate, the last among them. By default, each epoch."""
        epoch = steps // training.epochs
        return range(epoch, steps + 1, epoch)

    @contextmanager
    def on_device(self, training: Training) -> Iterator[None]:
        """Keep the model on the device and ready to train. Parameters may be swapped meanwhile."""
        with_fast_products(self.model.to(choose_device()))
        yield

    def plan_batches(self, steps: Sequence[Step]) -> None:
        """Hook that gets this process's share of every step in advance, to plan batch shapes."""

    @property
    def has_fixed_shapes(self) -> bool:
        """Whether batches are padded to a few shapes, as suits a GPU."""
        return False

    @property
    def is_replayable(self) -> bool:
        """Whether a step can be a CUDA graph. It needs fixed shapes, and a `ReplayableBatch`."""
        return False

    def weights(self) -> dict[str, Tensor]:
        """Return what a checkpoint holds: the buffers, and each parameter that is trained, once."""
        trained = {name for name, each in self.model.named_parameters() if each.requires_grad}
        return {
            name: tensor.detach()
            for name, tensor in self.model.state_dict(keep_vars=True).items()
            if name in trained or not isinstance(tensor, nn.Parameter)
        }

    def restore(self, weights: Mapping[str, Tensor]) -> None:
        """Load what `weights` returned. Frozen parameters stay as `build` made them."""
        self.model.load_state_dict(weights, strict=False)

    def before_last_stretch(self) -> None:
        """Hook that tunes on the validation split, before training goes on over that split."""

    def finish(self) -> None:
        """Hook that runs once after the last step, such as to build a retrieval index."""

"""Fine-tune a model: keep the best epoch, draw the curve, and survive being killed."""

import os
import signal
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import torch
from tqdm import tqdm

from numbench.config.training import Training
from numbench.io.errors import UserError, say
from numbench.training.checkpoints import Checkpoints, is_first_process
from numbench.training.device import describe_device
from numbench.training.models.base import Examples, TaskModel
from numbench.training.precision import chosen_precision
from numbench.training.steps import Stepper, plan_steps
from numbench.training.unused_gpu import why_gpu_is_unused

_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGUSR2)
STEPS_BETWEEN_READS = 50  # Reading a loss makes the host wait for the device.


@dataclass
class History:
    """All that a run has learnt besides its weights and the optimiser's state."""

    losses: list[float] = field(default_factory=list)
    scores: dict[int, float] = field(default_factory=dict)  # On validation, by step.
    best_weights: dict[str, torch.Tensor] | None = None
    seconds: float = 0.0


class LastStretch(NamedTuple):
    """The validation split as it is trained on, and what must be done before that."""

    examples: Examples
    prepare: Callable[[], None]


def fit(
    model: TaskModel,
    train: Examples,
    validation: Examples,
    training: Training,
    seed: int,
    checkpoints: Checkpoints,
    last_stretch: LastStretch | None = None,
) -> History:
    """Train `model` in place, and leave it with the weights of its best epoch.

    With a `last_stretch`, training goes on over that, and the last weights are kept.
    """
    steps = plan_steps(train, training, seed)
    epoch = len(steps) // training.epochs
    epoch_ends = range(epoch, len(steps) + 1, epoch)
    if last_stretch:
        steps += plan_steps(last_stretch.examples, training, seed)
    model.precision = training.precision
    model.to_device()
    with model.encoder.training_only_rows(np.union1d(train.ids(), validation.ids())):
        stepper = Stepper(model, steps, training, seed)
        _announce(stepper)
        run = _Supervisor(stepper, validation, epoch_ends, checkpoints)
        run.resume()
        with run.watching():
            while run.step < len(steps):
                if last_stretch and run.step == epoch_ends[-1]:
                    last_stretch.prepare()
                    model.train()
                run.take_step()
        if run.history.best_weights and not last_stretch:
            model.load_state_dict(run.history.best_weights)
    if not all(parameter.isfinite().all() for parameter in model.parameters()):
        raise UserError("training ended with NaN weights. Lower `learning_rate` in params.yaml.")
    return run.history


def _announce(stepper: Stepper) -> None:
    """Say where and how training runs, so that a fall back to the CPU is seen at once."""
    if not is_first_process():
        return
    precision = chosen_precision(stepper.training.precision)
    graphs = "" if stepper.graphs is None else ", with CUDA graphs"
    say(f"Training on {describe_device()}, in {precision}{graphs}.")
    if reason := why_gpu_is_unused():
        say(reason)


class _Supervisor:
    """Follows the steps: validates after each epoch, saves checkpoints, and stops if told."""

    def __init__(
        self, stepper: Stepper, validation: Examples, epoch_ends: range, checkpoints: Checkpoints
    ) -> None:
        self.stepper, self.checkpoints = stepper, checkpoints
        self.model, self.optimizer = stepper.model, stepper.optimizer
        self.unread_losses: list[torch.Tensor] = []
        self.validation, self.epoch_ends = validation, epoch_ends
        self.history = History()
        self.interval = float(os.environ.get("NUMBENCH_CHECKPOINT_SECONDS", 120))
        self.saved_at = self.counted_to = time.monotonic()
        self.stop_signal = 0

    @property
    def step(self) -> int:
        return len(self.history.losses) + len(self.unread_losses)

    def resume(self) -> None:
        """Load the latest checkpoint, if there is one."""
        state = self.checkpoints.latest()
        if state is None:
            return
        self.model.take_weights(state["model"])
        self.optimizer.load_state_dict(state["optimizer"])
        self.history = History(**state["history"])
        if is_first_process():
            say(f"Resuming from step {self.step}.")
        self._validate_if_due()

    @contextmanager
    def watching(self) -> Iterator[None]:
        """Show progress, and put off a signal to stop until the step has ended."""

        def stop_after_this_step(number: int, _frame: object) -> None:
            self.stop_signal = number

        before = {number: signal.signal(number, stop_after_this_step) for number in _STOP_SIGNALS}
        self.bar = tqdm(
            desc="training",
            total=len(self.stepper.steps),
            initial=self.step,
            mininterval=0.5 if sys.stderr.isatty() else 15,
            disable=not is_first_process(),
        )
        try:
            yield
        finally:
            self.bar.close()
            for number, handler in before.items():
                signal.signal(number, handler)

    def take_step(self) -> None:
        self.unread_losses.append(self.stepper.take(self.step))
        is_an_end = self.step in self.epoch_ends or self.step == len(self.stepper.steps)
        if is_an_end or len(self.unread_losses) == STEPS_BETWEEN_READS:
            self._read_losses()
        self.bar.update()
        stop = self.stop_signal
        if self.stepper.processes:  # All stop after the same step, whichever of them was told.
            (stop,) = self.stepper.processes.largest([stop])
        if stop:
            if is_first_process():
                self._save()
                say(f"\nStopped at step {self.step}. The next run resumes from there.")
            raise SystemExit(128 + stop)
        if not is_first_process():
            return
        # Validation can be long, so unsaved steps are not left waiting for it.
        interval = self.interval / (4 if self.step in self.epoch_ends else 1)
        if time.monotonic() - self.saved_at >= interval:
            self._save()
        self._validate_if_due()
        self._count_time()

    def _read_losses(self) -> None:
        """Fetch the losses from the device, and stop if one is not finite."""
        losses = torch.stack(self.unread_losses).tolist() if self.unread_losses else []
        self.unread_losses = []
        for loss in losses:
            self.history.losses.append(loss)
            if not np.isfinite(loss):
                raise UserError(
                    f"the loss became {loss} at step {self.step}, and no model was written. "
                    "Lower `learning_rate` in params.yaml."
                )

    def _validate_if_due(self) -> None:
        scores = self.history.scores
        if self.step not in self.epoch_ends or self.step in scores:
            return
        score = float(self.model.validate(self.validation))
        if score >= max(scores.values(), default=-np.inf):
            weights = self.model.state_dict().items()
            self.history.best_weights = {key: value.to("cpu", copy=True) for key, value in weights}
        scores[self.step] = score
        self.model.train()
        tqdm.write(f"epoch {len(scores)}: {score:.4g} on validation", file=sys.stderr)

    def _save(self) -> None:
        self._read_losses()
        self._count_time()
        state = {"model": self.model.state_dict(), "optimizer": self.optimizer.state_dict()}
        self.checkpoints.save(self.step, {**state, "history": vars(self.history)})
        self.saved_at = time.monotonic()

    def _count_time(self) -> None:
        now = time.monotonic()
        self.history.seconds += now - self.counted_to
        self.counted_to = now

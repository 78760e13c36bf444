"""The training loop. It keeps the best epoch, and resumes from a checkpoint after a kill."""

import os
import signal
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

import numpy as np
import torch
from tqdm import tqdm

from numbench.backends.device import describe_device, why_gpu_is_unused
from numbench.backends.precision import chosen_precision
from numbench.config.training import Training
from numbench.io.errors import UserError, say
from numbench.training.checkpoints import Checkpoint, Checkpoints, is_first_process
from numbench.training.steps import Stepper
from numbench.training.trainable import Trainable

_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGUSR2)
_WHAT_NOW = (
    "so no model was written, and any checkpoint from before is kept. Lower `learning_rate` in "
    "params.yaml."
)
STEPS_BETWEEN_READS = 50  # Reading a loss makes the host wait for the device.


@dataclass
class History:
    """A run's losses, validation scores, best weights and time so far."""

    losses: list[float] = field(default_factory=list)
    scores: dict[int, float] = field(default_factory=dict)  # On validation, by step.
    best_weights: dict[str, torch.Tensor] | None = None
    seconds: float = 0.0


def fit(trainable: Trainable, training: Training, seed: int, checkpoints: Checkpoints) -> History:
    """Train a model in place, and leave it with the weights of its best epoch.

    If it has a `last_stretch`, training goes on over that, and the last weights are kept.
    """
    model, last_stretch = trainable.model, trainable.last_stretch
    steps = trainable.plan_steps(trainable.train, training, seed)
    validated = trainable.validated_after(len(steps), training)
    if last_stretch is not None:
        steps += trainable.plan_steps(last_stretch, training, seed)
    with trainable.on_device(training):
        stepper = Stepper(trainable, steps, training, seed)
        _announce(stepper)
        run = _Supervisor(stepper, validated, checkpoints)
        run.resume()
        with run.watching():
            while run.step < len(steps):
                if run.step == validated[-1]:
                    trainable.before_last_stretch()
                    model.train()
                run.take_step()
        if run.history.best_weights and last_stretch is None:
            trainable.restore(run.history.best_weights)
    _require_finite(model, run.step)
    trainable.finish()
    run.count_time()
    return run.history


def _require_finite(model: torch.nn.Module, step: int) -> None:
    """Fail if a weight is NaN or infinite, which can happen while the loss is still finite."""
    if not all(parameter.isfinite().all() for parameter in model.parameters()):
        raise UserError(f"the weights became NaN by step {step}, {_WHAT_NOW}")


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
    """Runs the steps: validates when it is due, saves checkpoints, and stops at a signal."""

    def __init__(
        self, stepper: Stepper, validated: Sequence[int], checkpoints: Checkpoints
    ) -> None:
        self.stepper, self.checkpoints = stepper, checkpoints
        self.trainable, self.optimizer = stepper.trainable, stepper.optimizer
        self.unread_losses: list[torch.Tensor] = []
        self.validated = validated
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
        self.trainable.restore(state["model"])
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
            desc=f"training seed {self.stepper.seed}",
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
        is_an_end = self.step in self.validated or self.step == len(self.stepper.steps)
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
        interval = self.interval / (4 if self.step in self.validated else 1)
        if time.monotonic() - self.saved_at >= interval:
            self._save()
        self._validate_if_due()
        self.count_time()

    def _read_losses(self) -> None:
        """Fetch the losses from the device, and stop if one is not finite."""
        losses = torch.stack(self.unread_losses).tolist() if self.unread_losses else []
        self.unread_losses = []
        for loss in losses:
            self.history.losses.append(loss)
            if not np.isfinite(loss):
                raise UserError(f"the loss became {loss} at step {self.step}, {_WHAT_NOW}")

    def _validate_if_due(self) -> None:
        scores = self.history.scores
        if self.step not in self.validated or self.step in scores:
            return
        score = float(self.trainable.validate())
        if score >= max(scores.values(), default=-np.inf):
            weights = self.trainable.weights().items()
            self.history.best_weights = {key: value.to("cpu", copy=True) for key, value in weights}
        scores[self.step] = score
        self.trainable.model.train()
        place = f"seed {self.stepper.seed}, step {self.step} of {len(self.stepper.steps)}"
        told = self.trainable.validation_metric.in_words(score)
        tqdm.write(f"{place}: {told} on validation", file=sys.stderr)

    def _save(self) -> None:
        self._read_losses()
        _require_finite(self.trainable.model, self.step)
        self.count_time()
        state: Checkpoint = {
            "model": self.trainable.weights(),
            "optimizer": self.optimizer.state_dict(),
            "history": vars(self.history),
        }
        self.checkpoints.save(self.step, state)
        self.saved_at = time.monotonic()

    def count_time(self) -> None:
        """Add the time since the last call to the history."""
        now = time.monotonic()
        self.history.seconds += now - self.counted_to
        self.counted_to = now

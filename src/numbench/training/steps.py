"""Take the steps of a run. A step's batch and seed follow from its number, so resuming is exact.

A step never waits for the device: its loss stays there, and the next batch is made meanwhile.
"""

import os
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from numbench.backends.device import choose_device, seed_generators
from numbench.backends.memory import SEQUENCE_TOO_LARGE, full_memory, is_out_of_memory
from numbench.backends.precision import autocast
from numbench.config.training import Training
from numbench.io.errors import say
from numbench.training.graphs import StepGraphs, graphs_are_on
from numbench.training.processes import Processes, process_count
from numbench.training.trainable import Step, Trainable


def learning_rate_factor(training: Training, steps: int, step: int) -> float:
    """Return the share of the learning rate to use at `step`: a warm-up, then the schedule."""
    warmup = round(training.warmup * steps)
    if step < warmup:
        return (step + 1) / warmup
    return 1.0 if training.schedule == "constant" else (steps - step) / max(steps - warmup, 1)


class Stepper:
    """Takes the planned optimiser steps on a trainable that is already on its device."""

    def __init__(
        self, trainable: Trainable, steps: Sequence[Step], training: Training, seed: int
    ) -> None:
        self.trainable, self.steps, self.training, self.seed = trainable, steps, training, seed
        self._device, parameters = choose_device(), list(trainable.model.train().parameters())
        self._parameters = [parameter for parameter in parameters if parameter.requires_grad]
        # Without weight decay, so that a trainable can leave out rows that get no gradient.
        self.optimizer = torch.optim.Adam(self._parameters, training.learning_rate, fused=True)
        self._rank = int(os.environ.get("RANK", 0))
        self._count = process_count()
        self.processes = Processes(parameters) if self._count > 1 else None
        trainable.plan_batches([self._share(step)[0] for step in steps])
        can_replay = trainable.is_replayable and self.processes is None
        self.graphs = StepGraphs() if can_replay and graphs_are_on() else None
        self._parts = 1
        # These stay in place, for a graph to read and write.
        self._weight, self._rate, self._loss = (
            torch.zeros((), device=self._device) for _ in range(3)
        )

    def take(self, number: int) -> Tensor:
        """Take one step and return its loss. If memory runs out, accumulate over smaller parts."""
        share, weight = self._share(self.steps[number])
        self._weight.fill_(weight)
        self._set_learning_rate(number)
        while not self._try_step(number, share):
            self.optimizer.zero_grad()
            self._use_less_memory(len(share.indices))
        return self._loss.clone()

    def batches(self, share: Step) -> list[Any]:
        """Return a step's batch or, once memory has run out, the batches of its parts."""
        if self._parts == 1:
            return [self.trainable.batch(share)]
        parts = np.array_split(share.indices, min(self._parts, len(share.indices)))
        return [self.trainable.batch(Step(share.examples, part), is_part=True) for part in parts]

    def _share(self, step: Step) -> tuple[Step, float]:
        """Return this process's part of a step, and each target's weight in the mean loss."""
        examples, indices = step
        own = indices[self._rank :: self._count]
        if not len(own):  # Every process must take part in averaging the gradients.
            return Step(examples, indices[:1]), 0.0
        return Step(examples, own), float(self._count / examples.targets[indices].sum())

    def _set_learning_rate(self, number: int) -> None:
        factor = learning_rate_factor(self.training, len(self.steps), number)
        rate = self.training.learning_rate * factor
        # A graph needs the rate as a tensor. It is one without them too, so results are equal.
        in_place = self.trainable.has_fixed_shapes and self._device.type in ("cuda", "cpu")
        self.optimizer.param_groups[0]["lr"] = self._rate.fill_(rate) if in_place else rate

    def _try_step(self, number: int, share: Step) -> bool:
        """Take a step. If memory runs out, return False: no weight has changed then."""
        entropy = np.random.SeedSequence([self.seed, number, self._rank])
        seed = int(entropy.generate_state(1)[0])
        try:
            batches = self.batches(share)
            # The first step makes the optimiser's state, which a graph would make at each replay.
            if self.graphs is not None and self.optimizer.state:
                finish = self.graphs.prepare(batches[0], self._rehearse, self._recorded_step)
                seed_generators(seed)
            else:
                seed_generators(seed)
                self._find_gradients([batch.to(self._device) for batch in batches])
                finish = self._update
        except RuntimeError as error:
            if not is_out_of_memory(error):
                raise
            return False
        finish()
        return True

    def _use_less_memory(self, sequences: int) -> None:
        if self.graphs is not None:
            self.graphs = None
            say("Out of memory: going on without CUDA graphs, which hold on to theirs.")
        elif self._parts >= sequences:
            raise full_memory(SEQUENCE_TOO_LARGE)
        else:
            self._parts *= 2
            say(f"Out of memory: each step is now taken in {self._parts} parts.")

    def _find_gradients(self, batches: list[Any]) -> None:
        self._loss.zero_()
        for batch in batches:
            with autocast(self.training.precision):
                losses = self.trainable.losses(batch)
            loss = losses.sum() * self._weight
            loss.backward()
            self._loss += loss.detach()

    def _update(self) -> None:
        if self.processes:
            self.processes.average_gradients()
        torch.nn.utils.clip_grad_norm_(self._parameters, self.training.max_grad_norm)
        self.optimizer.step()
        self.optimizer.zero_grad()

    def _rehearse(self, batch: Any) -> None:
        self._find_gradients([batch])
        torch.nn.utils.clip_grad_norm_(self._parameters, self.training.max_grad_norm)
        self.optimizer.zero_grad()

    def _recorded_step(self, batch: Any) -> None:
        """Take a whole step for a graph to record, which fused Adam only allows if `capturable`."""
        settings = self.optimizer.param_groups[0]
        settings["capturable"] = True
        try:
            self._find_gradients([batch])
            self._update()
        finally:
            settings["capturable"] = False

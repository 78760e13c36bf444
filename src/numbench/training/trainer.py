"""transformers' Trainer, fed packed batches in an order that is fixed beforehand."""

import tempfile
from collections.abc import Sequence
from contextlib import nullcontext
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import DataLoader
from transformers import PrinterCallback, Trainer, TrainingArguments

from numbench.config.training import Training
from numbench.io.errors import UserError, say
from numbench.training.device import choose_device, seed_generators, uses_bfloat16
from numbench.training.models.base import Examples, TaskModel, is_out_of_memory, out_of_memory


def make_optimizer(model: TaskModel, training: Training) -> torch.optim.Optimizer:
    """Adam without weight decay, which `Encoder.training_only_rows` relies on."""
    return torch.optim.Adam(model.parameters(), training.learning_rate, fused=True)


def learning_rate_factor(training: Training, steps: int, step: int) -> float:
    """The share of the learning rate at `step`: a warm-up, then the schedule."""
    warmup = round(training.warmup * steps)
    if step < warmup:
        return (step + 1) / warmup
    return 1.0 if training.schedule == "constant" else (steps - step) / max(steps - warmup, 1)


class PackedTrainer(Trainer):
    """Takes `steps[first_step:]`. A step depends on its number alone, so resuming is exact."""

    def __init__(
        self,
        model: TaskModel,
        optimizer: torch.optim.Optimizer,
        steps: Sequence[tuple[Examples, np.ndarray]],
        training: Training,
        seed: int,
        first_step: int = 0,
    ) -> None:
        self.steps, self.first_step, self.run_seed = steps, first_step, seed
        self.parts = 1
        self.last_loss = 0.0
        device = choose_device()
        arguments = TrainingArguments(
            output_dir=tempfile.gettempdir(),  # Nothing is written there.
            max_steps=len(steps) - first_step,
            max_grad_norm=training.max_grad_norm,
            bf16=uses_bfloat16(training.precision),
            use_cpu=device.type == "cpu",
            save_strategy="no",
            logging_strategy="no",
            logging_nan_inf_filter=False,
            report_to="none",
            disable_tqdm=True,
            ddp_find_unused_parameters=True,
            ddp_broadcast_buffers=False,
            ddp_timeout=6 * 3600,  # The other processes wait while the first validates.
            seed=seed,
        )
        # One process drives one GPU, however many it can see.
        arguments._n_gpu = min(arguments.n_gpu, 1)
        factor = partial(learning_rate_factor, training, len(steps))
        scheduler = torch.optim.lr_scheduler.LambdaLR(optimizer, lambda n: factor(first_step + n))
        model.train()  # A pretrained body is loaded with its dropout off.
        super().__init__(model, arguments, optimizers=(optimizer, scheduler))
        self.remove_callback(PrinterCallback)

    def get_train_dataloader(self) -> DataLoader[Any]:
        """Yield the inputs of each remaining step, in order."""
        numbers: Any = range(self.first_step, len(self.steps))
        pinned = self.args.device.type == "cuda"
        inputs: Any = self._inputs  # With no batch size, it is given one number and not a list.
        return DataLoader(numbers, batch_size=None, collate_fn=inputs, pin_memory=pinned)

    def _inputs(self, step: int) -> dict[str, Any]:
        """This process's share of a step, in parts, each with its weight in the mean loss."""
        examples, indices = self.steps[step]
        share = indices[self.args.process_index :: self.args.world_size]
        weight = self.args.world_size / examples.targets[indices].sum()
        if not len(share):  # Every process must take part in averaging the gradients.
            share, weight = indices[:1], 0.0
        parts = np.array_split(share, min(self.parts, len(share)))
        batches = [examples.collate(part) for part in parts]
        return {"step": step, "size": len(share), "weight": float(weight), "batches": batches}

    def training_step(self, model: Any, inputs: dict[str, Any], *_: Any) -> Tensor:
        """Find one step's gradients, in ever more parts while memory runs out."""
        while (loss := self._try_step(model, inputs)) is None:
            if len(inputs["batches"]) == inputs["size"]:
                raise out_of_memory()
            self.parts = 2 * len(inputs["batches"])
            say(f"Out of memory: each step is now taken in {self.parts} parts.")
            model.zero_grad()
            inputs = self._inputs(inputs["step"])
        self.last_loss = loss.item()
        if not np.isfinite(self.last_loss):
            raise UserError(
                f"the loss became {self.last_loss} at step {inputs['step'] + 1}, and no model was "
                "written. Lower `learning_rate` in params.yaml."
            )
        return loss

    def _try_step(self, model: Any, inputs: dict[str, Any]) -> Tensor | None:
        """The step's loss, with its gradients accumulated; None if memory ran out."""
        entropy = [self.run_seed, inputs["step"], self.args.process_index]
        seed_generators(int(np.random.SeedSequence(entropy).generate_state(1)[0]))
        total = torch.zeros((), device=self.args.device)
        try:
            for batch in inputs["batches"]:
                is_last = batch is inputs["batches"][-1]
                with nullcontext() if is_last else self.accelerator.no_sync(model):
                    loss = model(batch.to(self.args.device)).sum() * inputs["weight"]
                    self.accelerator.backward(loss)
                total += loss.detach()
        except RuntimeError as error:
            if not is_out_of_memory(error):
                raise
            return None
        return total

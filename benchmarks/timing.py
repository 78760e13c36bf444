"""Time our steps and the stock Trainer's on the same sequences. Tokens are real ones."""

import resource
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
import transformers
from transformers.trainer_pt_utils import LengthGroupedSampler
from workloads import Workload, stock_rows, stock_trainer

from numbench.backends.device import choose_device, configure_process
from numbench.backends.kernels import onednn_product
from numbench.backends.precision import autocast
from numbench.backends.trained.classifier import LabelledExamples
from numbench.training.fit import STEPS_BETWEEN_READS
from numbench.training.steps import Stepper
from numbench.training.trainable import Step
from numbench.training.trainables.encoder import EncoderTrainable


class Schedule(NamedTuple):
    """The first steps are not timed: they allocate the optimiser's state, and record graphs."""

    warm_up: int
    timed: int
    seed: int = 0


class Timing(NamedTuple):
    seconds: float
    tokens: int
    peak_mb: float


def tokens_per_second(*timings: Timing) -> float:
    return sum(each.tokens for each in timings) / sum(each.seconds for each in timings)


def our_training(
    workload: Workload,
    model: Any,
    examples: Any,
    schedule: Schedule,
    when_warm: Callable[[], object] = lambda: None,
) -> Timing:
    configure_process(workload.training)
    batches = _random_batches(workload, examples, schedule)
    steps = [Step(examples, batch) for batch in batches]
    trainable = EncoderTrainable(model.cpu(), examples, examples)
    with trainable.on_device(workload.training):
        stepper = Stepper(trainable, steps, workload.training, schedule.seed)
        for number in range(len(steps)):
            if number == schedule.warm_up:
                when_warm()
                started = now()
            loss = stepper.take(number)
            if number % STEPS_BETWEEN_READS == 0 and not loss.isfinite():
                raise SystemExit(f"error: the loss became {loss.item()}.")
        seconds = now() - started
    return timing_of(seconds, examples.lengths[batches[schedule.warm_up :]].sum())


def stock_training(
    workload: Workload, encoder: Path, examples: Any, schedule: Schedule, grouped: bool
) -> Timing:
    ends: list[float] = []

    class Stopwatch(transformers.TrainerCallback):
        def on_step_end(self, _: Any, state: Any, *__: Any, **___: Any) -> None:
            if state.global_step in (schedule.warm_up, len(batches)):
                ends.append(now())

    torch.use_deterministic_algorithms(False)  # As it comes, which is faster.
    batches = (_grouped_batches if grouped else _random_batches)(workload, examples, schedule)
    trainer = stock_trainer(workload, encoder, stock_rows(workload, examples, batches.ravel()))
    trainer.add_callback(Stopwatch())
    trainer.train()
    return timing_of(ends[1] - ends[0], examples.lengths[batches[schedule.warm_up :]].sum())


def our_prediction(workload: Workload, model: Any, examples: Any, schedule: Schedule) -> Timing:
    """Time classification, whose examples can be had a few at a time."""
    configure_process(workload.training)
    warm_up, timed = (
        LabelledExamples([examples.items[at] for at in part], None, examples.classes[part])
        for part in _texts_to_predict(workload, examples, schedule)
    )
    model.cpu().to_device().classify(warm_up)
    return timing_of(_seconds(lambda: model.classify(timed)), timed.lengths.sum())


def stock_prediction(
    workload: Workload, encoder: Path, examples: Any, schedule: Schedule, grouped: bool
) -> Timing:
    warm_up, timed = _texts_to_predict(workload, examples, schedule)
    if grouped:
        timed = timed[np.argsort(-examples.lengths[timed])]
    trainer, rows = stock_trainer(workload, encoder, None), stock_rows(workload, examples, timed)
    trainer.predict(stock_rows(workload, examples, warm_up))
    return timing_of(_seconds(lambda: trainer.predict(rows)), examples.lengths[timed].sum())


def matrix_flops(rehearsal: bool) -> dict[str, list[float]]:
    """Return the rate of several large products in training's precision, by torch's library."""
    device = choose_device()
    size = 64 if rehearsal else 2048 if device.type == "cpu" else 8192
    matrix = torch.randn(size, size, device=device)
    products: dict[str, Callable[[], object]] = {"stock": lambda: matrix @ matrix}
    if device.type == "cpu" and torch.backends.mkldnn.is_available():
        products["onednn"] = lambda: onednn_product(matrix, matrix)
    with autocast("auto"):
        times = {name: [_seconds(work) for _ in range(16)] for name, work in products.items()}
    # The first product of each kind also sets it up.
    return {name: [2 * size**3 / each for each in taken[1:]] for name, taken in times.items()}


def _random_batches(workload: Workload, examples: Any, schedule: Schedule) -> np.ndarray:
    order = np.random.default_rng(schedule.seed).permutation(len(examples.lengths))
    return np.resize(order, (schedule.warm_up + schedule.timed, workload.training.batch_size))


def _grouped_batches(workload: Workload, examples: Any, schedule: Schedule) -> np.ndarray:
    """A random few of the batches that the Trainer's own sampler makes of the split."""
    torch.manual_seed(schedule.seed)
    size = workload.training.batch_size
    order = np.array(list(LengthGroupedSampler(size, lengths=examples.lengths.tolist())))
    whole = order[: len(order) - len(order) % size].reshape(-1, size)
    shuffled = np.random.default_rng(schedule.seed).permutation(whole)
    return np.resize(shuffled, (schedule.warm_up + schedule.timed, size))


def _texts_to_predict(workload: Workload, examples: Any, schedule: Schedule) -> list[np.ndarray]:
    batches = _random_batches(workload, examples, schedule)
    return [part.ravel() for part in np.split(batches, [schedule.warm_up])]


def now() -> float:
    if choose_device().type != "cpu":
        torch.accelerator.synchronize()
    return time.perf_counter()


def _seconds(work: Callable[[], object]) -> float:
    started = now()
    work()
    return now() - started


def timing_of(seconds: float, tokens: int) -> Timing:
    if choose_device().type == "cuda":
        memory = torch.cuda.max_memory_allocated()
    else:
        memory = 1024 * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return Timing(seconds, int(tokens), memory / 2**20)

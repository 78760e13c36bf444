"""What training needs of a task, and the batches by length that every task predicts in."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, Protocol, TypeVar

import numpy as np
import torch
from torch import nn
from tqdm import tqdm

from numbench.backends.masked.batch import Batch
from numbench.backends.masked.encoder import Encoder
from numbench.io.errors import UserError
from numbench.training.device import autocast, choose_device

T = TypeVar("T")


class Examples(Protocol):
    """Tokenised sequences, each with one target or more."""

    lengths: np.ndarray
    targets: np.ndarray

    def collate(self, indices: np.ndarray) -> Batch: ...

    def ids(self) -> np.ndarray:
        """Every vocabulary id that a batch can hold."""


class TaskModel(nn.Module):
    """An encoder with a head. Calling it on a batch gives the loss of each target."""

    encoder: Encoder
    precision = "auto"

    def validate(self, examples: Any) -> float:
        """The score that the best epoch is chosen by. Higher is better."""
        raise NotImplementedError

    def run_in_chunks(
        self, examples: Examples, work: Callable[[Batch], T]
    ) -> Iterator[tuple[np.ndarray, T]]:
        """Do `work` without gradients on chunks of similar length; yield indices and results."""
        self.eval()
        device = choose_device()
        budget = 2048 if device.type == "cpu" else 32768
        order = np.argsort(-examples.lengths, kind="stable")
        cuts = np.flatnonzero(np.diff(np.cumsum(examples.lengths[order]) // budget)) + 1
        waiting = np.split(order, cuts)[::-1] if len(order) else []
        with tqdm(total=len(order), desc="predicting", delay=3, mininterval=2, leave=False) as bar:
            while waiting:
                indices = waiting.pop()
                try:
                    with torch.no_grad(), autocast(self.precision):
                        result = work(examples.collate(indices).to(device))
                except RuntimeError as error:
                    if not is_out_of_memory(error):
                        raise
                    waiting += split_in_half(indices)
                    continue
                bar.update(len(indices))
                yield indices, result

    def map_sequences(self, examples: Examples, work: Callable[[Batch], Sequence[T]]) -> list[T]:
        """One result for each sequence, in the examples' order."""
        results: dict[int, T] = {}
        for indices, chunk in self.run_in_chunks(examples, work):
            results.update(zip(indices.tolist(), chunk, strict=True))
        return [results[index] for index in range(len(results))]


def split_in_half(indices: np.ndarray) -> list[np.ndarray]:
    """Two chunks in place of one that did not fit in memory."""
    if len(indices) == 1:
        raise out_of_memory()
    return np.array_split(indices, 2)


def is_out_of_memory(error: RuntimeError) -> bool:
    """Whether memory ran out. Only CUDA has an exception for it; the others use words."""
    words = ("out of memory", "can't allocate memory")
    return isinstance(error, torch.OutOfMemoryError) or any(
        phrase in str(error) for phrase in words
    )


def out_of_memory() -> UserError:
    return UserError("one sequence does not fit in memory. Lower `window` in params.yaml.")

"""`TaskModel`: an encoder with a head, which lays out its batches and predicts in chunks."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, Protocol, Self, TypeVar

import numpy as np
import torch
from torch import nn
from tqdm import tqdm

from numbench.backends.device import choose_device, uses_fixed_shapes
from numbench.backends.kernels import with_fast_products
from numbench.backends.masked.batch import Batch, Contents, Layout
from numbench.backends.masked.encoder import Encoder
from numbench.backends.masked.end_to_end import EndToEnd
from numbench.backends.masked.numerals import NumeralTokenizer
from numbench.backends.masked.rows import FixedRows
from numbench.backends.masked.tokens import SlotTokenizer
from numbench.backends.memory import (
    SEQUENCE_TOO_LARGE,
    explaining_full_memory,
    full_memory,
    is_out_of_memory,
)
from numbench.backends.precision import autocast
from numbench.backends.trained.encoded import position_features
from numbench.backends.trained.store import read_weights
from numbench.backends.validation_metric import ValidationMetric
from numbench.io.errors import say

T = TypeVar("T")


class Examples(Protocol):
    """Tokenised sequences, each with one target or more."""

    lengths: np.ndarray
    targets: np.ndarray

    def contents(self, indices: np.ndarray, fixed: bool = False) -> Contents:
        """Gather these sequences. With `fixed`, a target's arrays have one shape in every batch."""

    def ids(self) -> np.ndarray:
        """Return every vocabulary id that a batch can hold."""


class TaskModel(nn.Module):
    """An encoder with a head. Calling it on a batch gives the loss of each target."""

    encoder: Encoder
    tokenizer: SlotTokenizer
    precision = "auto"
    in_rows = False

    @property
    def is_replayable(self) -> bool:
        """Whether the loss takes each target alone, and reads nothing but the batch's tensors."""
        encoding = self.encoder.encoding
        if encoding is None or not encoding.has_features:
            return True
        return type(encoding).__module__.startswith("numbench.")  # A user's could read anything.

    def new_numeral_tokenizer(self) -> NumeralTokenizer | None:
        """Return a tokenizer for numerals, or None if the model reads them as any other text."""
        if self.encoder.encoding is None:
            return None
        return NumeralTokenizer(self.tokenizer, self.encoder.encoding, self.encoder.first_new_id)

    @property
    def validation_metric(self) -> ValidationMetric:
        """What `validate` returns."""
        raise NotImplementedError

    def validate(self, examples: Any) -> float:
        """Return the score by which the best epoch is chosen. Higher is better."""
        raise NotImplementedError

    def take_weights(self, weights: dict[str, torch.Tensor]) -> None:
        """Load a state dict, resizing buffers first: a datastore has no size until it is filled."""
        for name, buffer in self.named_buffers():
            if name in weights:
                buffer.resize_(weights[name].shape)
        self.load_state_dict(weights)

    def load_weights(self, folder: Path) -> None:
        """Load the weights in a trained model's folder, and get ready to predict on the device."""
        self.take_weights(read_weights(folder))
        self.to_device().eval()

    def to_device(self) -> Self:
        """Choose the layout that suits the device, and move there."""
        self.in_rows = uses_fixed_shapes() and self.encoder.takes_rows(self.tokenizer.positions)
        if not self.in_rows and not self.encoder.packs:
            say("This encoder cannot be packed: it runs in padded chunks of similar length.")
        with explaining_full_memory():
            return with_fast_products(self.to(choose_device()))

    def plan_layout(self, batches: Sequence[np.ndarray], targets: int | None = None) -> Layout:
        """Choose the layout for batches of these lengths, which have at most `targets` targets."""
        if not self.in_rows or not batches:
            return EndToEnd()
        return FixedRows.plan(batches, targets if self.is_replayable else None)

    def collate(self, examples: Examples, indices: np.ndarray, layout: Layout) -> Batch:
        """Build the batch of these sequences, on the host."""
        contents = examples.contents(indices, fixed=layout.targets is not None)
        self.add_features(contents)
        if (encoding := self.encoder.encoding) and encoding.has_features:
            contents.features = position_features(encoding, contents.sequences)
        return layout.pack(contents)

    def add_features(self, contents: Contents) -> None:
        """Hook that adds to a batch's contents any features that are computed on the host."""

    def run_in_chunks(
        self, examples: Examples, work: Callable[[Batch], T]
    ) -> Iterator[tuple[np.ndarray, T]]:
        """Do `work` without gradients on chunks of similar length; yield indices and results."""
        self.eval()
        device = choose_device()
        budget = 2048 if device.type == "cpu" else 32768
        order = np.argsort(-examples.lengths, kind="stable")
        cuts = np.flatnonzero(np.diff(np.cumsum(examples.lengths[order]) // budget)) + 1
        chunks = np.split(order, cuts)[::-1] if len(order) else []
        planned = self.plan_layout([examples.lengths[chunk] for chunk in chunks])
        waiting = [(chunk, planned) for chunk in chunks]
        with tqdm(total=len(order), desc="predicting", delay=3, mininterval=2, leave=False) as bar:
            while waiting:
                indices, layout = waiting.pop()
                try:
                    with torch.no_grad(), autocast(self.precision):
                        result = work(self.collate(examples, indices, layout).to(device))
                except RuntimeError as error:
                    if not is_out_of_memory(error):
                        raise
                    waiting += [
                        (half, self.plan_layout([examples.lengths[half]]))
                        for half in _split_in_half(indices)
                    ]
                    continue
                bar.update(len(indices))
                yield indices, result

    def map_sequences(self, examples: Examples, work: Callable[[Batch], Sequence[T]]) -> list[T]:
        """Return one result for each sequence, in the examples' order."""
        results: dict[int, T] = {}
        for indices, chunk in self.run_in_chunks(examples, work):
            results.update(zip(indices.tolist(), chunk, strict=True))
        return [results[index] for index in range(len(results))]


def _split_in_half(indices: np.ndarray) -> list[np.ndarray]:
    """Split a chunk that did not fit in memory, or fail if it is a single sequence."""
    if len(indices) == 1:
        raise full_memory(SEQUENCE_TOO_LARGE)
    return np.array_split(indices, 2)

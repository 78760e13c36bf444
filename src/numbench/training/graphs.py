"""A whole training step as a CUDA graph: recorded once for each shape, then launched in one call.

Only what the GPU does is recorded. So all that differs between two steps has to reach it through
a tensor that stays in place: the batch, the loss's weight and the learning rate. Dropout's seed is
read anew at each replay.
"""

import os
from collections.abc import Callable, Hashable
from typing import Protocol, Self

import torch

from numbench.backends.device import choose_device

Work = Callable[[], None]


class ReplayableBatch(Protocol):
    """A batch whose tensors can be copied into those that a graph reads."""

    def to(self, device: torch.device) -> Self: ...

    def tensors(self) -> list[torch.Tensor]:
        """Return every tensor, in the same order for all batches."""

    def shape(self) -> Hashable:
        """Return a key that is equal for batches that can share a graph."""


def graphs_are_on() -> bool:
    return os.environ.get("NUMBENCH_CUDA_GRAPHS") == "1" and choose_device().type == "cuda"


class CudaRecorder:
    """Records CUDA graphs in one memory pool, which is safe since none leaves a result there."""

    def __init__(self) -> None:
        self._pool, self._stream = torch.cuda.graph_pool_handle(), torch.cuda.Stream()

    def record(self, rehearse: Work, work: Work) -> Work:
        """Record `work` without running it, and return the function that replays it."""
        # Libraries make their handles and workspaces at first use, which cannot be recorded.
        self._stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(self._stream):
            rehearse()
        torch.cuda.current_stream().wait_stream(self._stream)
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph, self._pool, self._stream):
            work()
        return graph.replay


class StepGraphs:
    """The recorded graph for each shape of batch, with the batch on the device that it reads."""

    def __init__(self) -> None:
        self._recorder = CudaRecorder()
        self._graphs: dict[Hashable, tuple[ReplayableBatch, Work]] = {}

    def __len__(self) -> int:
        return len(self._graphs)

    def prepare(
        self,
        batch: ReplayableBatch,
        rehearse: Callable[[ReplayableBatch], None],
        step: Callable[[ReplayableBatch], None],
    ) -> Work:
        """Copy a batch to where its graph reads it, and return a replay of `step`.

        `rehearse` runs the step's kernels, and must leave the weights as they are.
        """
        shape, device = batch.shape(), choose_device()
        if shape not in self._graphs:
            kept = batch.to(device)
            replay = self._recorder.record(lambda: rehearse(kept), lambda: step(kept))
            self._graphs[shape] = kept, replay
        kept, replay = self._graphs[shape]
        for target, source in zip(kept.tensors(), batch.to(device).tensors(), strict=True):
            target.copy_(source)
        return replay

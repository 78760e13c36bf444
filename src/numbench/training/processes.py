"""Data-parallel training: several processes train one model, each on its share of every batch.

They synchronise once in a step, when each has its gradients. DistributedDataParallel does so during
the backward pass, so there a process that runs out of memory cannot retry its share.
"""

import os
from datetime import timedelta

import torch
from accelerate import PartialState
from torch import distributed, nn

from numbench.backends.device import choose_device

_PATIENCE = timedelta(hours=6)  # The others wait while the first validates.


def process_count() -> int:
    return int(os.environ.get("WORLD_SIZE", 1))


class Processes:
    """This process's link to the others. All of them must call each method, in the same order."""

    def __init__(self, parameters: list[nn.Parameter]) -> None:
        device = choose_device()
        PartialState(cpu=device.type == "cpu", timeout=_PATIENCE)
        # Flags go from host to host, so that reading them does not wait for the device.
        self._hosts = distributed.new_group(backend="gloo", timeout=_PATIENCE)
        for parameter in parameters:
            # Loaded weights lie where their file has them, and alignment decides a CPU's rounding.
            parameter.data = parameter.data.clone()
            distributed.broadcast(parameter.data, src=0)
        self._parameters = [parameter for parameter in parameters if parameter.requires_grad]
        sizes = [parameter.numel() for parameter in self._parameters]
        self._gradients = torch.zeros(sum(sizes), device=device)
        self._parts = self._gradients.split(sizes)

    def average_gradients(self) -> None:
        """Give each weight the mean of its gradients. One that no process used keeps none."""
        for parameter, part in zip(self._parameters, self._parts, strict=True):
            if parameter.grad is None:
                part.zero_()
            else:
                part.view_as(parameter).copy_(parameter.grad)
        distributed.all_reduce(self._gradients.div_(process_count()))
        used = self.largest([parameter.grad is not None for parameter in self._parameters])
        for parameter, part, is_used in zip(self._parameters, self._parts, used, strict=True):
            parameter.grad = part.view_as(parameter) if is_used else None

    def largest(self, numbers: list[int]) -> list[int]:
        """Return the element-wise maximum of `numbers` over all processes."""
        shared = torch.tensor(numbers, dtype=torch.int32)
        distributed.all_reduce(shared, distributed.ReduceOp.MAX, self._hosts)
        return shared.tolist()

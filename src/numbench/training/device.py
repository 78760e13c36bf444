"""The device, its precision, and the CPU settings that bear on speed and repeatability."""

import ctypes
import os
import platform
from contextlib import AbstractContextManager

import torch

from numbench.config.training import Training

_M_TRIM_THRESHOLD, _M_MMAP_MAX = -1, -4


def choose_device() -> torch.device:
    """CUDA, else MPS, else the CPU. NUMBENCH_DEVICE=cpu forces the last."""
    if os.environ.get("NUMBENCH_DEVICE") == "cpu":
        return torch.device("cpu")
    if torch.cuda.is_available():
        return torch.device("cuda", int(os.environ.get("LOCAL_RANK", 0)))
    return torch.device("mps" if torch.backends.mps.is_available() else "cpu")


def describe_device() -> str:
    """The device, as provenance records it."""
    device = choose_device()
    if device.type == "cuda":
        return torch.cuda.get_device_name(device)
    return f"{device.type} ({platform.machine()}, threads: {torch.get_num_threads()})"


def uses_bfloat16(precision: str) -> bool:
    """Resolve `precision`: `auto` means bfloat16 on a GPU that has it."""
    if precision != "auto":
        return precision == "bfloat16"
    return choose_device().type == "cuda" and torch.cuda.is_bf16_supported(False)


def autocast(precision: str) -> AbstractContextManager[object]:
    """The context in which a model runs at this precision."""
    return torch.autocast(choose_device().type, torch.bfloat16, uses_bfloat16(precision))


def configure_process(training: Training) -> None:
    """Set this process up for a stage."""
    if training.threads:
        torch.set_num_threads(training.threads)
    if choose_device().type == "cuda":
        os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
        torch.use_deterministic_algorithms(True)
        return
    # Adam's averages for rarely seen rows decay into denormals, on which a CPU crawls.
    torch.set_flush_denormal(True)
    if platform.libc_ver()[0] == "glibc":
        # Keep freed memory: mapping gradients and activations anew at each step is slow.
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_MMAP_MAX, 0)
        mallopt(_M_TRIM_THRESHOLD, 2**31 - 1)


def seed_generators(seed: int) -> None:
    """Seed the generators of the CPU and of the device in use."""
    torch.default_generator.manual_seed(seed)
    device = choose_device()
    if device.type != "cpu":
        torch.get_device_module(device).manual_seed(seed)

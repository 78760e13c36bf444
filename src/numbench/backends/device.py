"""Choose the device, and set a process up for speed and repeatability."""

import ctypes
import os
import platform
import random
import re
import shutil
from functools import cache

import numpy as np
import torch
import torch.utils.deterministic

from numbench.backends.kernels import chosen_kernels
from numbench.backends.memory import explaining_full_memory
from numbench.config.training import Training
from numbench.io.errors import UserError, say
from numbench.io.provenance import Provenance

CPU_AS_GPU = "cpu-as-gpu"  # The CPU takes the GPU's kind of step, so that it can be checked.
_M_TRIM_THRESHOLD, _M_MMAP_MAX = -1, -4


def requested_device() -> str:
    return os.environ.get("NUMBENCH_DEVICE", "")


def choose_device() -> torch.device:
    """Return CUDA, else MPS, else the CPU. NUMBENCH_DEVICE=cpu forces the CPU."""
    if requested_device() in ("cpu", CPU_AS_GPU):
        return torch.device("cpu")
    if torch.cuda.is_available():
        return _usable_card(int(os.environ.get("LOCAL_RANK", 0)))
    return torch.device("mps" if torch.backends.mps.is_available() else "cpu")


@cache
def _usable_card(index: int) -> torch.device:
    """Return a CUDA device, or refuse it if this build of torch has no code for it."""
    built = re.findall(r"(sm|compute)_(\d+)", " ".join(torch.cuda.get_arch_list()))  # None on AMD.
    major, minor = torch.cuda.get_device_capability(index)
    # Machine code runs on later cards of its generation, and `compute` code on any later card.
    if built and not any(
        int(level) <= 10 * major + minor and (kind == "compute" or int(level) // 10 == major)
        for kind, level in built
    ):
        levels = sorted({int(level) / 10 for _, level in built})
        age = "old" if major + minor / 10 < levels[-1] else "new"
        raise UserError(
            f"the GPU, {torch.cuda.get_device_name(index)}, is too {age} for torch "
            f"{torch.__version__}: it has compute capability {major}.{minor}, and this torch is "
            f"built for {', '.join(map(str, levels))}. Install a build that covers it "
            "(https://pytorch.org/get-started), or set NUMBENCH_DEVICE=cpu."
        )
    return torch.device("cuda", index)


def uses_fixed_shapes() -> bool:
    """Return whether batches are padded to a few fixed shapes, as suits a GPU."""
    return choose_device().type != "cpu" or requested_device() == CPU_AS_GPU


def describe_device() -> str:
    """Return the device's name and, for a CPU, its number of threads."""
    device = choose_device()
    if device.type == "cuda":
        return torch.cuda.get_device_name(device)
    name = CPU_AS_GPU if requested_device() == CPU_AS_GPU else device.type
    return f"{name} ({platform.machine()}, threads: {torch.get_num_threads()})"


def describe_machine() -> Provenance:
    """Return what a provenance records of the machine: its device, and its matrix products."""
    return {"device": describe_device(), "kernels": chosen_kernels(choose_device())}


def why_gpu_is_unused() -> str | None:
    """Say why torch fell back to the CPU on a machine that has NVIDIA's driver, or return None."""
    if choose_device().type == "cuda" or not shutil.which("nvidia-smi"):
        return None
    return f"No NVIDIA GPU is used, though its driver is installed: {_why_no_cuda()}"


def _why_no_cuda() -> str:
    if requested_device().startswith("cpu"):
        return f"NUMBENCH_DEVICE is {requested_device()}."
    if torch.version.cuda is None:
        return (
            f"torch {torch.__version__} is built without CUDA. In a checkout, delete .venv and "
            "run `make setup TORCH=cuda`; otherwise see https://pytorch.org/get-started."
        )
    if os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1"):
        return "CUDA_VISIBLE_DEVICES hides it."
    try:
        torch.cuda.init()
        cause = "it finds no device"
    except (RuntimeError, AssertionError) as error:
        cause = " ".join(str(error).split())
    return f"torch {torch.__version__} needs a driver for CUDA {torch.version.cuda}. {cause}"


def cpu_has_bfloat16() -> bool:
    """Return whether the CPU has bfloat16 instructions. A CPU with AMX has this flag too."""
    return torch.cpu._is_avx512_bf16_supported()


def configure_process(training: Training) -> None:
    """Set this process's threads, kernels and allocator for a stage."""
    if training.threads:
        torch.set_num_threads(training.threads)
    device = choose_device()
    if device.type == "cuda":
        with explaining_full_memory("the GPU is out of memory."):
            torch.cuda.set_device(device)
        make_repeatable()
        return
    if device.type == "cpu" and training.precision == "bfloat16" and not cpu_has_bfloat16():
        say("This CPU has no bfloat16 instructions: `precision: auto` is several times faster.")
    # Adam's averages for rarely seen rows decay into denormals, on which a CPU crawls.
    torch.set_flush_denormal(True)
    if platform.libc_ver()[0] == "glibc":
        # Keep freed memory: mapping gradients and activations anew at each step is slow.
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_MMAP_MAX, 0)
        mallopt(_M_TRIM_THRESHOLD, 2**31 - 1)


def return_freed_memory() -> None:
    """Return to the system the freed memory that `configure_process` makes malloc keep.

    Where tensors vary in size, as in generation, the kept blocks are seldom reused.
    """
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)


def make_repeatable() -> None:
    """Use deterministic kernels, and turn off the slow extras that come with them."""
    if torch.__version__ < "2.10":  # Later ones do not need it, and parse it at every product.
        os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
    torch.use_deterministic_algorithms(True)
    torch.utils.deterministic.fill_uninitialized_memory = False  # type: ignore[attr-defined]


def seed_generators(seed: int) -> None:
    """Seed the random generators of torch, and NumPy's and Python's for a user's method."""
    random.seed(seed)
    np.random.seed(seed % 2**32)
    torch.default_generator.manual_seed(seed)
    device = choose_device()
    if device.type != "cpu":
        torch.get_device_module(device).manual_seed(seed)

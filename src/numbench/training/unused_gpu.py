"""Why an NVIDIA card is not being used. torch itself falls back to the CPU without a word."""

import os
import subprocess
from contextlib import suppress
from pathlib import Path

import torch

from numbench.training.device import choose_device, requested_device

_PCI_DEVICES = Path("/sys/bus/pci/devices")
_NVIDIA, _DISPLAY_CLASS = "0x10de", "0x03"


def why_gpu_is_unused() -> str | None:
    """A sentence for the user, or None if there is no such card or it is in use."""
    if choose_device().type == "cuda" or not _has_nvidia_card():
        return None
    return f"This machine's NVIDIA GPU is not used: {_reason()}"


def _has_nvidia_card() -> bool:
    """Ask the driver; without one, the card still shows on the bus."""
    with suppress(OSError, subprocess.SubprocessError):
        if subprocess.check_output(["nvidia-smi", "--list-gpus"], timeout=10).startswith(b"GPU"):
            return True
    return any(
        (device / "vendor").read_text().startswith(_NVIDIA)
        and (device / "class").read_text().startswith(_DISPLAY_CLASS)
        for device in _PCI_DEVICES.glob("*")
    )


def _reason() -> str:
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

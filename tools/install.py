"""Install numbench into .venv, or say at once why it cannot be installed on this machine.

This file has to start under Python 3.6, in order to say that it is too old.
"""

import argparse
import platform
import re
import shutil
import subprocess
import sys
from pathlib import Path

# What the pinned torch is built for.
OLDEST_PYTHON, NEWEST_PYTHON, OLDEST_MACOS, OLDEST_GLIBC = (3, 11), (3, 14), (14,), (2, 28)
CPU_BUILDS = "https://download.pytorch.org/whl/cpu"
PYTHON = ".venv/bin/python"
PIP_INSTALL = [PYTHON, "-m", "pip", "install", "--no-compile"]


def as_numbers(version: str) -> tuple:
    return tuple(int(part) for part in re.findall(r"\d+", version)[:2])


def obstacle() -> str:
    """Why the pinned libraries cannot be installed here; empty if they can."""
    python, macos = platform.python_version(), platform.mac_ver()[0]
    libc, libc_version = platform.libc_ver()
    if not OLDEST_PYTHON <= as_numbers(python) <= NEWEST_PYTHON:
        return (
            f"this is Python {python}, and numbench needs one from 3.11 to 3.14. "
            "Install one and name it: make setup PYTHON=python3.12"
        )
    if macos and platform.machine() != "arm64":
        return (
            "torch is no longer built for Intel Macs. Use Linux, in a container for instance. "
            "If this Mac has Apple silicon, this Python is an Intel one: name another with PYTHON=."
        )
    if macos and as_numbers(macos) < OLDEST_MACOS:
        return (
            f"this is macOS {macos}, and the pinned torch needs macOS 14. Upgrade, or take an "
            "older torch: `pip install '.[dev]'` in an environment of your own, and give make "
            "SETUP=no."
        )
    if libc == "glibc" and as_numbers(libc_version) < OLDEST_GLIBC:
        return f"this Linux has glibc {libc_version}, and torch needs 2.28. Use a container."
    return ""


def may_reach_a_gpu() -> bool:
    """Whether there is an NVIDIA driver, or Slurm: a cluster's login node has no GPU itself."""
    return bool(shutil.which("nvidia-smi") or shutil.which("sbatch"))


def succeeds(command: list) -> bool:
    quiet = subprocess.DEVNULL
    return subprocess.call(command, stdout=quiet, stderr=quiet) == 0


def install_torch_for_the_cpu() -> None:
    """On Linux the usual build brings 5 GB of CUDA libraries. pip's own sources are tried first."""
    pin = re.findall(r"(?m)^torch==\S+", Path("constraints.txt").read_text())[0]
    command = [*PIP_INSTALL, "--no-deps", f"{pin}+cpu"]
    print("Installing torch for the CPU. For a GPU: make setup TORCH=cuda", flush=True)
    if not succeeds(command) and subprocess.call([*command, "--index-url", CPU_BUILDS]):
        print("That build cannot be fetched, so the usual one is installed.", flush=True)


def install(torch: str) -> None:
    reason = obstacle()
    if reason:
        raise SystemExit(f"error: {reason}")
    if subprocess.call([sys.executable, "-m", "venv", ".venv"]):
        raise SystemExit("error: cannot make .venv. On Debian or Ubuntu, install python3-venv.")
    wants_cpu = torch == "cpu" or (torch == "auto" and not may_reach_a_gpu())
    has_torch = succeeds([PYTHON, "-m", "pip", "show", "torch"])
    if wants_cpu and platform.system() == "Linux" and not (has_torch and torch == "auto"):
        install_torch_for_the_cpu()
    if subprocess.call([*PIP_INSTALL, "--constraint", "constraints.txt", "--editable", ".[dev]"]):
        raise SystemExit("error: pip failed, for the reason that it gives above.")
    if sys.dont_write_bytecode:  # Otherwise Python compiles each file on its first import.
        # Faster than pip's own. It fails on the few files that are meant for other Pythons.
        succeeds([PYTHON, "-m", "compileall", "-qq", "-j", "0", "-x", "/tests/", ".venv/lib"])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--torch", choices=["auto", "cpu", "cuda"], default="auto")
    install(parser.parse_args().torch)

"""Test the GPU's step on a GPU, and time it beside the stock Trainer.

docs/reference/gpu.md has the method.
The encoders have random weights and the text is generated, so only the times mean anything.
"""

import argparse
import gc
import json
import multiprocessing
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import stand_ins
import timing
import torch
from generation_check import loaded_models, same_replies
from tabulate import tabulate
from timing import Schedule, Timing, tokens_per_second
from workloads import WORKLOADS

from numbench.backends.device import CPU_AS_GPU, choose_device, describe_device, why_gpu_is_unused
from numbench.io.errors import UserError, errors_as_messages, say

ROOT = Path(__file__).resolve().parents[1]
# The floor on an H100: multiples of version 0.1's tokens a second there, and of the Trainer's.
RELEASE = {"ft_cel": 12_000, "wp_cel_base": 18_000, "drop": 32_000}
TIMES_THE_RELEASE, TIMES_THE_TRAINER = 5, 3
# Millions of tokens that profiles/paper trains on (docs/results/speed.md), by the nearest workload.
PAPER = {"wp_cel": 1485, "wp_hybrid": 495, "ft_cel": 18, "at_cel": 300, "sms": 1.5, "drop": 178}
_SHARING = 4
_REAL_SIZE: dict[str, Any] = {"texts": 2000, "ours": Schedule(30, 120), "stock": Schedule(10, 50)}
_REHEARSAL: dict[str, Any] = {"texts": 64, "ours": Schedule(1, 1), "stock": Schedule(1, 1)}

Rates = dict[str, dict[str, int]]


def tests_pass(device: str) -> bool:
    command = [
        sys.executable,
        "-m",
        "pytest",
        "-q",
        "--tb=short",
        "tests/training/test_gpu_step.py",
        "tests/training/test_decoder_step.py",
    ]
    # The tests import what this process does, from wherever it found them.
    environment = os.environ | {"NUMBENCH_DEVICE": device, "PYTHONPATH": os.pathsep.join(sys.path)}
    return subprocess.call(command, cwd=ROOT, env=environment, stdout=sys.stderr) == 0


def time_workload(name: str, encoders: Path, size: dict[str, Any]) -> dict[str, int]:
    """Tokens a second for the Trainer at its best, and for us without and with graphs."""
    workload = WORKLOADS[name]
    encoder = encoders / workload.encoder
    model, examples = stand_ins.model_and_examples(workload, encoder, size["texts"])
    timings = {"trainer": timing.stock_training(workload, encoder, examples, size["stock"], True)}
    for mode, switch in (("plain", "0"), ("graphs", "1")):
        gc.collect()
        torch.cuda.empty_cache()
        os.environ["NUMBENCH_CUDA_GRAPHS"] = switch
        timings[mode] = timing.our_training(workload, model, examples, size["ours"])
    rates = {mode: round(tokens_per_second(each)) for mode, each in timings.items()}
    say(f"{name}: {rates}")
    return rates


def one_of_several(encoders: Path, size: dict[str, Any], barrier: Any) -> Timing:
    workload = WORKLOADS["ft_cel"]
    model, examples = stand_ins.model_and_examples(workload, encoders / "bert", size["texts"])
    return timing.our_training(workload, model, examples, size["ours"], barrier.wait)


def time_sharing(encoders: Path, size: dict[str, Any]) -> int:
    """The tokens a second of several processes together, which start their timed steps at once."""
    gc.collect()
    torch.cuda.empty_cache()
    context = multiprocessing.get_context("spawn")
    with context.Manager() as manager, ProcessPoolExecutor(_SHARING, context) as pool:
        barrier = manager.Barrier(_SHARING, timeout=120)
        cells = [pool.submit(one_of_several, encoders, size, barrier) for _ in range(_SHARING)]
        timings = [cell.result() for cell in cells]
    return round(sum(each.tokens for each in timings) / max(each.seconds for each in timings))


def below_the_floor(rates: Rates) -> list[str]:
    floors = {
        f"{name}: {TIMES_THE_TRAINER} times the Trainer": (
            rate,
            TIMES_THE_TRAINER * rate["trainer"],
        )
        for name, rate in rates.items()
    } | {
        f"{name}: {TIMES_THE_RELEASE} times version 0.1": (rates[name], TIMES_THE_RELEASE * then)
        for name, then in RELEASE.items()
    }
    return [what for what, (rate, floor) in floors.items() if rate["graphs"] < floor]


def check(rehearsal: bool) -> dict[str, Any]:
    if rehearsal:
        os.environ["NUMBENCH_DEVICE"] = CPU_AS_GPU
    elif choose_device().type != "cuda":
        raise UserError(why_gpu_is_unused() or "there is no NVIDIA GPU here to check.")
    passed = tests_pass(CPU_AS_GPU if rehearsal else "cuda")
    size, device = _REHEARSAL if rehearsal else _REAL_SIZE, describe_device()
    with tempfile.TemporaryDirectory() as folder:
        for family in ("bert", "roberta"):
            stand_ins.make_encoder(family, Path(folder), **stand_ins.TOY if rehearsal else {})
        rates = {name: time_workload(name, Path(folder), size) for name in WORKLOADS}
        together = time_sharing(Path(folder), size)
    hours = sum(1e6 * tokens / rates[name]["graphs"] for name, tokens in PAPER.items()) / 3600
    return {
        "device": device,
        "data": "generated text, random weights" + (", tiny: a rehearsal" if rehearsal else ""),
        "torch": torch.__version__,
        "tests_pass": passed,
        "same_written_replies": min(same_replies(choose_device()).values()),
        "loaded_models": loaded_models(),
        "tokens_per_second": rates,
        f"ft_cel_in_{_SHARING}_processes": together,
        "estimated_training_hours_of_paper": round(hours, 1),
        "below_the_floor": below_the_floor(rates) if "H100" in device else None,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.add_argument("--rehearse", action="store_true", help="try this script on the CPU")
    arguments = parser.parse_args()
    figures = check(arguments.rehearse)
    if arguments.json:
        print(json.dumps(figures, indent=1))
    else:
        rates = figures.pop("tokens_per_second")
        rows = [
            {"tokens/s": name, **rate, "graphs / trainer": rate["graphs"] / rate["trainer"]}
            for name, rate in rates.items()
        ]
        print(tabulate(rows, "keys", floatfmt=".1f", intfmt=","), end="\n\n")
        print("\n".join(f"{key:36} {value}" for key, value in figures.items()))
    is_right = figures["tests_pass"] and figures["same_written_replies"] == 1
    is_right = is_right and False not in figures["loaded_models"].values()
    raise SystemExit(0 if is_right and not figures["below_the_floor"] else 1)


if __name__ == "__main__":
    with errors_as_messages():
        main()

"""Time the pipeline's own code beside the stock Trainer. docs/speed.md gives the method."""

import argparse
import json
import multiprocessing
import shutil
import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import chdir
from pathlib import Path
from typing import Any

import contenders
from scale import ROOT, measure_scale, run_stage
from tqdm import tqdm

from numbench.io.errors import errors_as_messages
from numbench.training.device import describe_device


def alone(work: Callable[..., Any], *arguments: Any) -> Any:
    """In a new process, so that neither memory nor settings carry over between contenders."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["contenders"])
    with ProcessPoolExecutor(1, context) as pool:
        return pool.submit(work, *arguments).result()


def prepare_workspace() -> None:
    shutil.copy(ROOT / "profiles/base/params.yaml", "params.yaml")
    for corpus, encoder in contenders.ENCODERS.items():
        run_stage("download", "corpus", corpus, str(ROOT / "corpora.yaml"))
        run_stage("prepare", "corpus", corpus)
        run_stage("download", "encoder", encoder)
    run_stage("mask", "arms", "masking", "sms")
    run_stage("mask", "numerals", "ft")
    run_stage("prepare", "vocabulary", "ft", "bert")


def measure_speed(rounds: int, steps: int) -> dict[str, Any]:
    runs: dict[str, list[dict[str, float]]] = {}
    peak = 0.0
    for seed in tqdm(range(rounds), "rounds"):
        peak = max(peak, alone(contenders.peak_flops))
        work: dict[str, tuple[Any, ...]] = {
            "sms_train_stock": (contenders.stock_training, "sms", steps, seed),
            "sms_train": (contenders.our_training, "sms", steps, seed),
            "sms_train_grouped": (contenders.stock_training, "sms", steps, seed, True),
            "ft_train_stock": (contenders.stock_training, "ft", steps, seed),
            "ft_train": (contenders.our_training, "ft", steps, seed),
            "sms_predict_stock": (contenders.stock_prediction, 2 * steps, seed),
            "sms_predict": (contenders.our_prediction, 2 * steps, seed),
        }
        for name in tqdm(list(work)[:: -1 if seed % 2 else 1], leave=False):
            runs.setdefault(name, []).append(alone(*work[name]))
    seconds = {name: sum(run["seconds"] for run in each) for name, each in runs.items()}
    rates = {
        name: sum(run["tokens"] for run in each) / seconds[name] for name, each in runs.items()
    }
    flops = 6 * runs["sms_train"][0]["weights"] * rates["sms_train"]
    return {
        "device": describe_device(),
        **{
            f"{name}_speedup": round(seconds[f"{name}_stock"] / seconds[name], 2)
            for name in ("sms_train", "ft_train", "sms_predict")
        },
        "sms_train_share_of_peak": round(flops / peak, 3),
        "sms_train_speedup_over_grouped": round(rates["sms_train"] / rates["sms_train_grouped"], 2),
        "peak_gflops": round(peak / 1e9),
        **{f"{name}_tokens_per_second": round(rate) for name, rate in rates.items()},
        **{
            f"{name}_peak_mb": round(max(run["peak_mb"] for run in each))
            for name, each in runs.items()
        },
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.add_argument("--rounds", type=int, default=2, help="alternations (default: 2)")
    parser.add_argument("--steps", type=int, default=4, help="timed steps a round (default: 4)")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as workspace, chdir(workspace):
        prepare_workspace()
        figures = measure_speed(arguments.rounds, arguments.steps)
        figures |= measure_scale(Path("data/encoders/bert").absolute())
    lines = "\n".join(f"{key:40} {value}" for key, value in figures.items())
    print(json.dumps(figures, indent=1) if arguments.json else lines)


if __name__ == "__main__":
    with errors_as_messages():
        main()

"""Time the pipeline's own code beside the stock Trainer. docs/results/speed.md has the method."""

import argparse
import json
import multiprocessing
import statistics
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from typing import Any

import real_corpora
import timing
from scale import measure_scale
from timing import Schedule, Timing, tokens_per_second
from tqdm import tqdm
from workloads import WORKLOADS, Workload

from numbench.backends.device import configure_process, describe_machine
from numbench.config.training import Training
from numbench.io import paths
from numbench.io.errors import errors_as_messages

_SMS = WORKLOADS["sms"]._replace(training=Training(batch_size=32))
# Each race's workload, and its number of timed steps as a multiple of --steps.
RACES = {
    "sms_train": (_SMS, 1.0),
    "ft_train": (WORKLOADS["ft_cel"], 1.0),
    "wp_train": (WORKLOADS["wp_cel_base"], 0.5),
    "drop_train": (WORKLOADS["drop"]._replace(training=Training(batch_size=8)), 0.5),
    "sms_predict": (_SMS, 2.0),
}
_UNGROUPED_TOO = ("sms_train", "ft_train", "sms_predict")  # In the first round: it is slow.


def alone(work: Callable[..., Any], *arguments: Any) -> Any:
    """In a new process, so that neither memory nor settings carry over between contenders."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["timing", "real_corpora", "transformers.trainer"])
    with ProcessPoolExecutor(1, context) as pool:
        return pool.submit(work, *arguments).result()


def contend(race: str, contender: str, schedule: Schedule) -> Timing:
    """`contender` is `ours`, or the Trainer: `grouped` by length, or `stock`."""
    workload, predicts = RACES[race][0], race.endswith("predict")
    if contender == "ours":
        configure_process(workload.training)
    model, examples = real_corpora.model_and_examples(workload, "test" if predicts else "train")
    if contender == "ours":
        ours = timing.our_prediction if predicts else timing.our_training
        return ours(workload, model, examples, schedule)
    del model
    stock = timing.stock_prediction if predicts else timing.stock_training
    encoder = paths.encoder(workload.encoder)
    return stock(workload, encoder, examples, schedule, contender == "grouped")


def body_weights(workload: Workload) -> int:
    model, _ = real_corpora.model_and_examples(workload, "test")
    return sum(each.numel() for each in model.encoder.body.encoder.parameters())


def measure_speed(rounds: int, steps: int, rehearsal: bool) -> dict[str, Any]:
    runs: dict[tuple[str, str], list[Timing]] = {}
    by_library: dict[str, list[float]] = {}
    for seed in tqdm(range(rounds), "rounds"):
        for library, found in alone(timing.matrix_flops, rehearsal).items():
            by_library.setdefault(library, []).extend(found)
        for race, (_, multiple) in tqdm(RACES.items(), leave=False):
            schedule = Schedule(1, max(1, round(multiple * steps)), seed)
            ungrouped = ["stock"] if race in _UNGROUPED_TOO and not seed else []
            for contender in ["ours", "grouped", *ungrouped][:: -1 if seed % 2 else 1]:
                result = alone(contend, race, contender, schedule)
                runs.setdefault((race, contender), []).append(result)
    rates = {key: tokens_per_second(*timings) for key, timings in runs.items()}
    flops = 6 * alone(body_weights, _SMS) * rates["sms_train", "ours"]
    products = max(by_library.values(), key=max)  # The peak is that of the faster library.
    sustained = statistics.harmonic_mean(products)
    figures: dict[str, Any] = {
        **describe_machine(),
        **{f"{name}_peak_gflops": round(max(each) / 1e9) for name, each in by_library.items()},
        "peak_gflops": round(max(products) / 1e9),
        "sustained_gflops": round(sustained / 1e9),
        "sms_train_share_of_peak": round(flops / max(products), 3),
        "sms_train_share_of_sustained": round(flops / sustained, 3),
    }
    for (race, contender), rate in rates.items():
        name = race if contender == "ours" else f"{race}_{contender}"
        figures[f"{name}_tokens_per_second"] = round(rate)
        figures[f"{name}_peak_mb"] = round(max(run.peak_mb for run in runs[race, contender]))
        if contender != "ours":
            over = "_over_grouped" if contender == "grouped" else ""
            figures[f"{race}_speedup{over}"] = round(rates[race, "ours"] / rate, 2)
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.add_argument("--rounds", type=int, default=2, help="alternations (default: 2)")
    parser.add_argument("--steps", type=int, default=4, help="timed steps a round (default: 4)")
    parser.add_argument("--rehearse", action="store_true", help=real_corpora.REHEARSAL_HELP)
    arguments = parser.parse_args()
    rehearsal = arguments.rehearse
    with real_corpora.temporary_workspace():
        alone(real_corpora.prepare, [workload for workload, _ in RACES.values()], rehearsal)
        figures = measure_speed(arguments.rounds, arguments.steps, rehearsal)
        figures |= measure_scale(paths.encoder("bert").absolute(), rehearsal)
    if rehearsal:
        figures["data"] = "generated text, random weights, tiny: a rehearsal"
    lines = "\n".join(f"{key:40} {value}" for key, value in figures.items())
    print(json.dumps(figures, indent=1) if arguments.json else lines)


if __name__ == "__main__":
    with errors_as_messages():
        main()

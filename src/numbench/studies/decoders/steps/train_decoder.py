"""The `train_decoder` stages: one method on one task, at each seed that is not trained yet."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

from numbench.backends.descriptions import JobSettings
from numbench.backends.precision import settle_precision
from numbench.backends.pretrained import quieten_transformers
from numbench.decoders.common.encoding import ValueEncoding
from numbench.decoders.common.registry import find_encoding
from numbench.io import paths
from numbench.io.files import atomic_folder, remove
from numbench.steps.inputs import Inputs
from numbench.steps.training import run_fingerprint, run_training
from numbench.studies.decoders.paths import decoder_models, decoder_task
from numbench.studies.decoders.plans import Plan, Trial, read_plan
from numbench.training.checkpoints import is_first_process
from numbench.training.decoder_examples import DecoderJob, TrainingExamples, read_training_examples
from numbench.training.trainables.decoder import DecoderTrainable


def run(inputs: Inputs, task: str, method: str) -> None:
    output, prepared = decoder_models(task, method), decoder_task(task)
    if not (plan := read_plan(inputs, task, method, output)):
        return
    quieten_transformers()
    start, examples = inputs.file(prepared / "start"), inputs.file(prepared / "examples.parquet")
    job = _job(plan, start, examples)
    # DVC deletes a stage's output before it runs, so each finished seed is also kept here.
    every_run = paths.SCRATCH / "finished" / task / method
    finished = every_run / run_fingerprint(inputs, job)
    jobs = {finished / f"seed{seed}": replace(job, seed=seed) for seed in plan["seeds"]}
    run_training(inputs, DecoderTrainable, {x: job for x, job in jobs.items() if not x.exists()})
    if is_first_process():
        with atomic_folder(output) as folder:
            for place in jobs:
                shutil.copytree(place, folder / place.name)
        for earlier in set(every_run.iterdir()) - {finished}:
            remove(earlier)


def _job(plan: Plan, start: Path, examples: Path) -> DecoderJob:
    """Make the job of a plan, which has its trials as candidates if there are several."""
    settings = settle_precision(plan["settings"], start)
    encoding = find_encoding(settings["encoding"])
    if issubclass(encoding, ValueEncoding) and encoding.is_approximate:
        settings = settings | {"training": settings["training"] | {"precision": "float32"}}
    by_encoding: dict[str, TrainingExamples] = {}
    jobs = {}
    for name, trial in plan["trials"].items():
        own = _with_options(settings, trial)
        if (key := json.dumps(trial["encoding"])) not in by_encoding:
            by_encoding[key] = read_training_examples(start, examples, own)
        rate, tokenized = trial["learning_rate"], by_encoding[key]
        jobs[name] = DecoderJob(start, examples, own, 0, rate, tokenized=tokenized)
    first, *others = jobs.values()
    return replace(first, candidates=jobs) if others else first


def _with_options(settings: JobSettings, trial: Trial) -> JobSettings:
    return settings | {
        "loss": settings["loss"] | {"options": trial["loss"]},
        "encoding": settings["encoding"] | {"options": trial["encoding"]},
    }

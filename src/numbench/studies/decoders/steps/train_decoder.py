"""The `train_decoder` stages: one method on one task, at every seed."""

import shutil

from numbench.backends.precision import settle_precision
from numbench.backends.pretrained import quieten_transformers
from numbench.io import paths
from numbench.io.files import atomic_folder, remove
from numbench.steps.inputs import Inputs
from numbench.steps.training import run_fingerprint, run_training
from numbench.studies.decoders.paths import decoder_models, decoder_task
from numbench.studies.decoders.plans import read_plan
from numbench.training.checkpoints import is_first_process
from numbench.training.decoder_examples import DecoderJob, read_training_examples
from numbench.training.trainables.decoder import DecoderTrainable


def run(inputs: Inputs, task: str, method: str) -> None:
    output, prepared = decoder_models(task, method), decoder_task(task)
    if not (plan := read_plan(inputs, task, method, output)):
        return
    quieten_transformers()
    start, examples = inputs.file(prepared / "start"), inputs.file(prepared / "examples.parquet")
    settings = settle_precision(plan["settings"], start)
    tokenized = read_training_examples(start, examples, settings)
    jobs = [
        DecoderJob(start, examples, settings, seed, tokenized=tokenized) for seed in plan["seeds"]
    ]
    # DVC deletes a stage's output before it runs, so finished seeds wait here for the others.
    every_run = paths.SCRATCH / "finished" / task / method
    finished = every_run / run_fingerprint(inputs, jobs[0])
    places = {finished / f"seed{job.seed}": job for job in jobs}
    run_training(inputs, DecoderTrainable, {x: job for x, job in places.items() if not x.exists()})
    if is_first_process():
        with atomic_folder(output) as folder:
            for place in places:
                shutil.move(place, folder)
        remove(every_run)

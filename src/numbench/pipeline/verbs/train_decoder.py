"""The `train_decoder` stages: one method on one task, at every seed."""

import shutil

from numbench.backends.pretrained import quieten_transformers
from numbench.decoders.lessons import read_lessons
from numbench.io import paths
from numbench.io.files import atomic_folder, remove
from numbench.pipeline.decoder_plans import read_plan
from numbench.pipeline.inputs import Inputs
from numbench.pipeline.train import run_fingerprint, run_training
from numbench.training.checkpoints import is_first_process
from numbench.training.jobs import Job
from numbench.training.precision import settle_precision
from numbench.training.trainables.decoder import DecoderTrainable


def run(inputs: Inputs, task: str, method: str) -> None:
    output, prepared = paths.decoder_models(task, method), paths.decoder_task(task)
    if not (plan := read_plan(inputs, task, method, output)):
        return
    quieten_transformers()
    start, examples = inputs.file(prepared / "start"), inputs.file(prepared / "examples.parquet")
    settings = settle_precision(plan["settings"], start)
    settings |= {"lessons": read_lessons(start, examples, settings)}
    jobs = [Job(start, examples, settings, seed) for seed in plan["seeds"]]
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

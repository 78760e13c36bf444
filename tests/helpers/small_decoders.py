"""Small decoders and their jobs, which tests make for themselves. No network."""

import shutil

import pyarrow.parquet as pq
import torch

from helpers.asking import ask_in_stages
from helpers.support import ROOT, editing_params, run_stage
from numbench.config.base import parse_settings
from numbench.studies.decoders.material import open_material, training_examples
from numbench.studies.decoders.params import Decoders
from numbench.studies.decoders.starts import write_start
from numbench.training.decoder_examples import DecoderJob, read_training_examples
from numbench.training.trainables.decoder import DecoderTrainable

TINY = {"config": {"n_embd": 64, "n_inner": 64, "n_head": 2}}
SUMS = {"train": ["drills/add"], "digits": 3, "examples": 96, "validation": 12, "limit": 12}
METHODS = [
    *(f"{loss}_digits" for loss in ("cel", "ntl", "soft", "ln")),
    *(f"cel_{x}" for x in ("reversed", "groups", "coupled", "local", "xval", "fone", "bits")),
]


def job_of(folder, method, model=TINY, task=SUMS, **training):
    content = {"model": model, "tasks": {"t": task}, "methods": {method: {}}}
    training = {"batch_size": 16, "precision": "float32"} | training
    section = parse_settings(Decoders, content | {"training": training})
    material, start, examples = section.material_of("t"), folder / "start", folder / "t.parquet"
    table = training_examples(material, open_material(material), "t")
    pq.write_table(table, examples)
    write_start(section.model, table["prompt"].to_pylist(), start, "t")
    settings = section.settings_of("t", method)
    tokenized = read_training_examples(start, examples, settings)
    return DecoderJob(start, examples, settings, 0, tokenized=tokenized)


def trainable_of(*arguments, **options):
    torch.manual_seed(0)
    return DecoderTrainable(job_of(*arguments, **options))


def first_step(trainable):
    return trainable.plan_steps(trainable.train, trainable.training, 0)[0]


def set_up(methods, tasks, seeds=(0,), **section):
    shutil.copy(ROOT / "profiles/decoders/params.yaml", "params.yaml")
    training = {"batch_size": 16, "precision": "float32"}
    with editing_params() as params:
        params["seeds"] = list(seeds)
        params["decoders"] = {"model": TINY, "training": training, "tasks": tasks} | section
        params["decoders"]["methods"] = (
            methods if isinstance(methods, dict) else {x: {} for x in methods}
        )
    run_stage("validate", "params", str(ROOT / "corpora.yaml"))


def run_study(task, methods):
    run_stage("prepare", "decoders", task)
    for method in methods:
        run_stage("train", "decoder", task, method)
        ask_in_stages("decoder", task, method)

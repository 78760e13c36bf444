"""The `train` stages of the studies with arms: one corpus, arm, encoder and seed."""

from dataclasses import replace

from numbench.backends.descriptions import JobSettings
from numbench.io import paths
from numbench.steps.inputs import Inputs
from numbench.steps.training import run_training
from numbench.studies.encoders.models import encoder_job
from numbench.studies.encoders.seeds import skip_if_other_seed
from numbench.studies.encoders.settings import read_content, skip_if_default, with_encoding
from numbench.training.trainables.arms import ArmTrainable


def run(
    inputs: Inputs, study: str, corpus: str, arm: str, alias: str, seed: str, encoding: str = ""
) -> None:
    output = paths.model(study, corpus, with_encoding(arm, encoding), alias, int(seed))
    if skip_if_default(study, encoding, output):
        return
    if skip_if_other_seed(inputs, study, corpus, int(seed), output):
        return
    job = encoder_job(inputs, study, corpus, arm, alias, int(seed), encoding)
    settings: JobSettings = {"task": read_content(study, corpus), **job.settings}
    run_training(inputs, ArmTrainable, {output: replace(job, settings=settings)})

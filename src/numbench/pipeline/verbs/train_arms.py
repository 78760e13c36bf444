"""The `train` stages of the studies with arms: one corpus, arm, encoder and seed."""

from dataclasses import replace

from numbench.config.encodings import with_encoding
from numbench.config.studies import read_content
from numbench.io import paths
from numbench.pipeline.default_encoding import skip_if_default
from numbench.pipeline.inputs import Inputs
from numbench.pipeline.train import encoder_job, run_training
from numbench.training.trainables.arms import ArmTrainable


def run(
    inputs: Inputs, study: str, corpus: str, arm: str, alias: str, seed: str, encoding: str = ""
) -> None:
    output = paths.model(study, corpus, with_encoding(arm, encoding), alias, int(seed))
    if skip_if_default(study, encoding, output):
        return
    job = encoder_job(inputs, study, corpus, arm, alias, int(seed), encoding)
    settings = {"task": read_content(study, corpus), **job.settings}
    run_training(inputs, ArmTrainable, {output: replace(job, settings=settings)})

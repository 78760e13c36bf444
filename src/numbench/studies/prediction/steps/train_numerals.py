"""The `train` stages of the prediction study: one corpus, method, encoder and seed."""

from dataclasses import replace

from numbench.io import paths
from numbench.io.files import read_json
from numbench.steps.inputs import Inputs
from numbench.steps.training import run_training
from numbench.studies.encoders.models import encoder_job
from numbench.studies.encoders.seeds import skip_if_other_seed
from numbench.studies.encoders.settings import skip_if_default, with_encoding
from numbench.studies.prediction.method_code import watch_method_code
from numbench.training.trainables.numerals import NumeralTrainable


def run(
    inputs: Inputs, corpus: str, method: str, alias: str, seed: str, encoding: str = ""
) -> None:
    output = paths.model("prediction", corpus, with_encoding(method, encoding), alias, int(seed))
    if skip_if_default("prediction", encoding, output):
        return
    if skip_if_other_seed(inputs, "prediction", corpus, int(seed), output):
        return
    watch_method_code(inputs, method)
    inputs.file(paths.examples("prediction", corpus))
    vocabulary = read_json(inputs.file(paths.vocabulary(corpus, alias)))
    job = encoder_job(inputs, "prediction", corpus, method, alias, int(seed), encoding)
    settings = job.settings | {"vocabulary": vocabulary}
    run_training(inputs, NumeralTrainable, {output: replace(job, settings=settings)})

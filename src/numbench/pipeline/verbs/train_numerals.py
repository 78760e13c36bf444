"""The `train` stages of the prediction study: one corpus, method, encoder and seed."""

from dataclasses import replace

from numbench.config.encodings import with_encoding
from numbench.io import paths
from numbench.io.files import read_json
from numbench.pipeline.default_encoding import skip_if_default
from numbench.pipeline.inputs import Inputs
from numbench.pipeline.train import encoder_job, run_training
from numbench.training.trainables.numerals import NumeralTrainable


def run(
    inputs: Inputs, corpus: str, method: str, alias: str, seed: str, encoding: str = ""
) -> None:
    output = paths.model("prediction", corpus, with_encoding(method, encoding), alias, int(seed))
    if skip_if_default("prediction", encoding, output):
        return
    inputs.method_code(method)
    inputs.file(paths.examples("prediction", corpus))
    vocabulary = read_json(inputs.file(paths.vocabulary(corpus, alias)))
    job = encoder_job(inputs, "prediction", corpus, method, alias, int(seed), encoding)
    settings = job.settings | {"vocabulary": vocabulary}
    run_training(inputs, NumeralTrainable, {output: replace(job, settings=settings)})

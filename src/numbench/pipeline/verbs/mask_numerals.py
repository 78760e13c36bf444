"""The `mask` stage: one example for each numeral of a corpus."""

from numbench.config.samples import Sample
from numbench.config.training import training_for
from numbench.io import paths
from numbench.pipeline.inputs import Inputs
from numbench.tasks.numerals import mask_numerals


def run(inputs: Inputs, corpus: str) -> None:
    inputs.file(paths.prepared(corpus))
    entry = inputs.parameter("prediction", "corpora", corpus)
    study = {"training": inputs.parameter("prediction", "training"), "corpora": {corpus: entry}}
    sample = inputs.settings(Sample, "prediction", "corpora", corpus, "sample")
    mask_numerals(corpus, sample, training_for(study, corpus, {}).window)

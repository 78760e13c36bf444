"""The `mask` stage: one example for each numeral of a corpus."""

from numbench.config.models import trains_on_validation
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
    in_study = inputs.parameter("prediction", "train_on_validation")
    window = training_for(study, corpus, {}).window
    mask_numerals(corpus, sample, window, trains_on_validation(in_study, entry))

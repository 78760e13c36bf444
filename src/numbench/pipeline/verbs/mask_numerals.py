"""The `mask` stage: one example for each numeral of a corpus."""

from numbench.config.samples import Sample
from numbench.io import paths
from numbench.pipeline.inputs import Inputs
from numbench.tasks.numerals import mask_numerals


def run(inputs: Inputs, corpus: str) -> None:
    inputs.file(paths.prepared(corpus))
    mask_numerals(corpus, inputs.settings(Sample, "prediction", "corpora", corpus, "sample"))

"""The `mask_arms` and `mask_extrapolation` stages: a corpus, rewritten for each arm."""

from numbench.io import paths
from numbench.steps.inputs import Inputs
from numbench.studies.encoders.params import Sample
from numbench.studies.masking.examples import Rewrites, rewrite_corpus


def run(inputs: Inputs, study: str, corpus: str) -> None:
    inputs.file(paths.prepared(corpus))
    sample = inputs.settings(Sample, study, "corpora", corpus, "sample")
    arms = [*inputs.parameter(study, "train_arms"), *inputs.parameter(study, "test_arms")]
    token, seeds = inputs.parameter(study, "token"), inputs.parameter("seeds")
    rewrite_corpus(study, corpus, sample, Rewrites(list(dict.fromkeys(arms)), token, seeds))

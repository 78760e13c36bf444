"""The `vocab` stage: the values that a model of a corpus can answer with."""

from numbench.config.models import trains_on_validation
from numbench.io import paths
from numbench.pipeline.inputs import Inputs
from numbench.tasks.vocabulary import build_vocabulary


def run(inputs: Inputs, corpus: str, alias: str) -> None:
    inputs.file(paths.examples("prediction", corpus))
    inputs.file(paths.encoder(alias))
    in_study = inputs.parameter("prediction", "train_on_validation")
    entry = inputs.parameter("prediction", "corpora", corpus)
    build_vocabulary(corpus, alias, trains_on_validation(in_study, entry))

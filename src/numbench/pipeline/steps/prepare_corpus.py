"""The `prepare` stage: a published corpus becomes one table with splits."""

from numbench.config.corpora import Corpus
from numbench.corpora.prepare import prepare_corpus
from numbench.io import paths
from numbench.steps.inputs import Inputs


def run(inputs: Inputs, name: str) -> None:
    inputs.file(paths.raw(name))
    prepare_corpus(name, inputs.settings(Corpus, "corpora", name))

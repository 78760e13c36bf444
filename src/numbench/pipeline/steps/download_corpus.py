"""The `download` stage: a published corpus's files."""

from pathlib import Path

from numbench.config.corpora import Corpus, read_sources
from numbench.corpora.download import download_corpus
from numbench.steps.inputs import Inputs


def run(inputs: Inputs, name: str, catalogue: str) -> None:
    corpus = inputs.settings(Corpus, "corpora", name)
    known = read_sources(inputs.file(Path(catalogue)))
    download_corpus(name, corpus, {source: known[source] for source in corpus.sources})

"""The `prepare_file` stage: a user's file becomes one table with splits."""

from pathlib import Path

from numbench.config.corpora import CorpusFile
from numbench.corpora.files.corpus import read_user_corpus
from numbench.corpora.prepare import write_prepared
from numbench.steps.inputs import Inputs


def run(inputs: Inputs, name: str) -> None:
    file = inputs.settings(CorpusFile, "files", name)
    inputs.users_file(Path(file.path))
    corpus = read_user_corpus(file)
    write_prepared(name, corpus.rows, corpus.content, file, {"generated": False, "credits": []})

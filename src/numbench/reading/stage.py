"""The prepare stage of a user's file."""

from numbench.common.settings import read_yaml, validated
from numbench.corpora.prepare import write_prepared
from numbench.corpora.settings import CorpusFile
from numbench.reading.corpus import read_user_corpus


def prepare_file(name: str) -> None:
    file = validated(CorpusFile, read_yaml()["files"][name], f"files.{name}")
    corpus = read_user_corpus(file)
    write_prepared(name, corpus.rows, corpus.content, file, {"generated": False, "credits": []})

"""What `eval --on` can name: a corpus of the root profile, NumerSense, or a user's file."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from numbench.config.corpora import Corpus, CorpusFile, read_sources
from numbench.config.params import load_params
from numbench.corpora.download import find_or_fetch
from numbench.corpora.files.corpus import read_user_corpus
from numbench.corpora.prepare import read_rows, tabulate_rows, with_best_split
from numbench.corpora.splits import SPLITS
from numbench.io.cache import cache_folder
from numbench.io.errors import UserError, say, suggest
from numbench.pipeline.workspaces.template import template
from numbench.tasks.numerals import against_training, examples_in, passages_in
from numbench.tasks.probes import NOTE, read_probes
from numbench.tasks.question_set import QuestionSet

PROBES = "numersense"
WHOLE = "all"
_FEW = 100  # With fewer test numerals, a file is asked whole.


class NamedSet(NamedTuple):
    """Examples, the name that they were asked for by, and what a reader should know of them."""

    name: str
    asked: QuestionSet
    note: str


def open_corpus(name: str, split: str | None, window: int, how: dict[str, Any]) -> NamedSet:
    """A split of a corpus; by default the test split. `how` says how to read a file."""
    params = load_params(template("params.yaml").parent)
    built_in = {key: params.corpora[key] for key in params.prediction.corpora}
    if name == PROBES:
        return _open_probes(split)
    if corpus := built_in.get(name):
        rows = _built_in_rows(name, corpus)
        asked = _question_set(name, rows, corpus.content, split or "test", window)
        return NamedSet(name, asked, "; ".join(filter(None, [corpus.note, _part(split)])))
    if not Path(name).exists():
        hint = suggest(name, [*built_in, PROBES])
        raise UserError(f"--on: '{name}' is no file and no built-in corpus. {hint}")
    return _open_file(CorpusFile(path=name, **how), split, window)


def _open_probes(split: str | None) -> NamedSet:
    if split not in (None, "test"):
        raise UserError(f"--split: {PROBES} is asked on its public probes only. Leave it out.")
    source = read_sources(template("corpora.yaml"))[PROBES]
    passages, examples = read_probes(PROBES, source, cache_folder("downloads"))
    test, train = (passages_in(examples, "probes", part) for part in ("test", "train"))
    return NamedSet(PROBES, QuestionSet(test, passages, train["gold"].to_numpy(), True), NOTE)


def _built_in_rows(name: str, corpus: Corpus) -> pa.Table:
    catalogue = read_sources(template("corpora.yaml"))

    def fetch(source: str, name: str) -> Path:
        (file,) = (file for file in catalogue[source].files if file.name == name)
        return find_or_fetch(source, file, cache_folder("downloads"))

    sources = {source: catalogue[source].model_dump() for source in corpus.sources}
    return tabulate_rows(name, read_rows(sources, corpus.content, fetch), corpus.content, corpus)[0]


def _open_file(file: CorpusFile, split: str | None, window: int) -> NamedSet:
    """A file is split as `init` would split it, unless that leaves too little to ask."""
    corpus = read_user_corpus(file)
    file = with_best_split(file, corpus.rows, corpus.content)
    rows, dropped = tabulate_rows(file.path, corpus.rows, corpus.content, file)
    if dropped:
        say(f"{file.path}: rows left out: {dict(dropped)}.")
    if split is None and len(_examples(rows, corpus.content, "test", window)) < _FEW:
        split = WHOLE
    asked = _question_set(file.path, rows, corpus.content, split or "test", window)
    return NamedSet(file.path, asked, _part(split))


def _question_set(name: str, rows: pa.Table, content: str, split: str, window: int) -> QuestionSet:
    """With the whole corpus asked, no training split is left: it would hold the answers."""
    examples = _examples(rows, content, split, window)
    if not len(examples):
        where = name if split == WHOLE else f"the {split} split of {name}"
        raise UserError(f"{where} has no numeral to predict. Check the text column, with --text.")
    if split == WHOLE or not len(train := _examples(rows, content, "train", window)):
        return QuestionSet(examples, rows, np.array([]))
    return QuestionSet(
        against_training(examples, rows, train, split), rows, train["gold"].to_numpy()
    )


def _examples(rows: pa.Table, content: str, split: str, window: int) -> pa.Table:
    return examples_in(
        passages_in(rows, content, *(SPLITS if split == WHOLE else [split])), split, window
    )


def _part(split: str | None) -> str:
    return "every split" if split == WHOLE else f"the {split or 'test'} split"

"""The parameters that suit a user's file, found by preparing it once."""

import math
import tempfile
from contextlib import chdir
from pathlib import Path
from typing import Any

import pyarrow.parquet as pq

from numbench.config.corpora import CorpusFile
from numbench.corpora.files.corpus import read_user_corpus
from numbench.corpora.prepare import with_best_split, write_prepared
from numbench.corpora.splits import SPLITS
from numbench.io import paths
from numbench.io.errors import UserError, say
from numbench.text import find_numerals

_FEW_ROWS = 1500  # Three epochs over fewer are too few steps to learn from.
_MOST_EPOCHS = 12


def describe_own_data(data: CorpusFile) -> tuple[dict[str, Any], dict[str, dict[str, Any]]]:
    """Its entry under `files`, and its entry in each study that it can serve."""
    corpus = read_user_corpus(data)
    data = with_best_split(data, corpus.rows, corpus.content)
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        name = Path(data.path).name or "corpus"
        write_prepared(name, corpus.rows, corpus.content, data, {})
        rows = pq.read_table(paths.prepared(name) / "rows.parquet", columns=["split", "text"])
    pairs = list(zip(rows["split"].to_pylist(), rows["text"].to_pylist(), strict=True))
    with_numerals = {split for split, text in pairs if find_numerals(text)}
    studies: dict[str, dict[str, Any]] = {}
    if corpus.content != "passages":
        trained = sum(split == "train" for split, _ in pairs)
        epochs = min(math.ceil(3 * _FEW_ROWS / trained), _MOST_EPOCHS)
        studies["masking"] = {"epochs": epochs} if trained < _FEW_ROWS else {}
    if with_numerals == set(SPLITS):
        studies["prediction"] = {}
    elif not with_numerals or not studies:
        raise UserError(
            f"{data.path} has too few numerals to study: each of its three splits needs one. "
            "Check the text column, or add text with numerals."
        )
    else:
        say(f"{data.path}: a split has no numeral, so the prediction study is left out.")
    return data.model_dump(exclude_defaults=True) | corpus.columns, studies

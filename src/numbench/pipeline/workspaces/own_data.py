"""The parameters that suit a user's file, found by preparing it once."""

import math
import tempfile
from collections import Counter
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
from numbench.pipeline.workspaces.expected_time import Shape, count_tokens
from numbench.text import find_numerals

_FEW_ROWS = 1500  # Three epochs over fewer are too few steps to learn from.
_MOST_EPOCHS = 12
_ROWS_MEASURED = 2000
# By the least mean number of numerals in a passage. docs/speed.md has the trial of these.
_SEVERAL_MASKS = {
    6: {"masks_per_pass": 8, "batch_size": 8},
    3: {"masks_per_pass": 4, "batch_size": 16},
}


def describe_own_data(
    data: CorpusFile, may_mask_several: bool
) -> tuple[dict[str, Any], dict[str, dict[str, Any]], Shape]:
    """Its entry under `files`, its entry in each study that it can serve, and its shape."""
    corpus = read_user_corpus(data)
    data = with_best_split(data, corpus.rows, corpus.content)
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        name = Path(data.path).name or "corpus"
        write_prepared(name, corpus.rows, corpus.content, data, {})
        shape, with_numerals = _survey(paths.prepared(name) / "rows.parquet")
    studies: dict[str, dict[str, Any]] = {}
    if corpus.content != "passages":
        epochs = min(math.ceil(3 * _FEW_ROWS / shape.rows["train"]), _MOST_EPOCHS)
        studies["masking"] = {"epochs": epochs} if shape.rows["train"] < _FEW_ROWS else {}
    if with_numerals == set(SPLITS):
        studies["prediction"] = _several_masks(shape) if may_mask_several else {}
    elif not with_numerals or not studies:
        raise UserError(
            f"{data.path} has too few numerals to study: each of its three splits needs one. "
            "Check the text column, or add text with numerals."
        )
    else:
        say(f"{data.path}: a split has no numeral, so the prediction study is left out.")
    entry = data.model_dump(exclude_defaults=True) | {"split": data.split} | corpus.columns
    return entry, studies, shape


def _survey(prepared: Path) -> tuple[Shape, set[str]]:
    """A table's shape, from rows that are spread over it, and the splits that have a numeral."""
    shape, with_numerals = Shape(Counter(), []), set()
    with pq.ParquetFile(prepared) as table:
        step, last = max(table.metadata.num_rows // _ROWS_MEASURED, 1), None
        batches = table.iter_batches(1000, columns=["split", "text"])
        for at, row in enumerate(row for batch in batches for row in batch.to_pylist()):
            split, text = row["split"], row["text"]
            shape.rows[split] += 1
            if split not in with_numerals and find_numerals(text):
                with_numerals.add(split)
            if at % step == 0:
                # The questions of one passage follow each other, and its numerals count once.
                shape.sample.append((count_tokens(text), len(find_numerals(text)) * (text != last)))
            last = text
    return shape, with_numerals


def _several_masks(shape: Shape) -> dict[str, int]:
    """Settings that mask several numerals in a pass, if the passages have enough of them."""
    counts = [numerals for _, numerals in shape.sample if numerals]
    mean = sum(counts) / max(len(counts), 1)
    for least, settings in _SEVERAL_MASKS.items():
        if mean >= least:
            most = settings["masks_per_pass"]
            say(
                f"A passage has {mean:.0f} numerals on average, so up to {most} are masked at once."
            )
            return dict(settings)
    return {}

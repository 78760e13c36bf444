"""The parameters that suit a user's file, found by preparing it once."""

import math
import tempfile
from collections import Counter
from contextlib import chdir
from pathlib import Path
from typing import Any, NamedTuple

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
_ROWS_MEASURED = 2000
# By the least mean number of numerals in a passage. docs/reference/speed.md has the trial of these.
_SEVERAL_MASKS = {
    6: {"masks_per_pass": 8, "batch_size": 8},
    3: {"masks_per_pass": 4, "batch_size": 16},
}


class _Survey(NamedTuple):
    rows: Counter[str]  # In each split.
    with_numerals: set[str]  # The splits that have one.
    numerals: list[int]  # In each of some passages that are spread over the table.


def describe_own_data(
    data: CorpusFile, may_mask_several: bool
) -> tuple[dict[str, Any], dict[str, dict[str, Any]]]:
    """Return the file's entry under `files`, and its entry in each study that it can serve."""
    corpus = read_user_corpus(data)
    data = with_best_split(data, corpus.rows, corpus.content)
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        name = Path(data.path).name or "corpus"
        write_prepared(name, corpus.rows, corpus.content, data, {})
        survey = _survey(paths.prepared(name) / "rows.parquet")
    studies: dict[str, dict[str, Any]] = {}
    if corpus.content != "passages":
        epochs = min(math.ceil(3 * _FEW_ROWS / survey.rows["train"]), _MOST_EPOCHS)
        studies["masking"] = {"epochs": epochs} if survey.rows["train"] < _FEW_ROWS else {}
    if survey.with_numerals == set(SPLITS):
        studies["prediction"] = _several_masks(survey.numerals) if may_mask_several else {}
    elif not survey.with_numerals or not studies:
        raise UserError(
            f"{data.path} has too few numerals to study: each of its three splits needs one. "
            "Check the text column, or add text with numerals."
        )
    else:
        say(f"{data.path}: a split has no numeral, so the prediction study is left out.")
    entry = data.model_dump(exclude_defaults=True) | {"split": data.split} | corpus.columns
    return entry, studies


def _survey(prepared: Path) -> _Survey:
    """Count a prepared table's rows, and the numerals of some of them."""
    survey = _Survey(Counter(), set(), [])
    with pq.ParquetFile(prepared) as table:
        step, last = max(table.metadata.num_rows // _ROWS_MEASURED, 1), None
        batches = table.iter_batches(1000, columns=["split", "text"])
        for at, row in enumerate(row for batch in batches for row in batch.to_pylist()):
            split, text = row["split"], row["text"]
            survey.rows[split] += 1
            if split not in survey.with_numerals and find_numerals(text):
                survey.with_numerals.add(split)
            # The questions of one passage follow each other, and its numerals count once.
            if at % step == 0 and text != last:
                survey.numerals.append(len(find_numerals(text)))
            last = text
    return survey


def _several_masks(numerals: list[int]) -> dict[str, int]:
    """Return settings that mask several numerals in a pass, if the passages have enough."""
    counts = [count for count in numerals if count]
    mean = sum(counts) / max(len(counts), 1)
    for least, settings in _SEVERAL_MASKS.items():
        if mean >= least:
            most = settings["masks_per_pass"]
            say(
                f"A passage has {mean:.0f} numerals on average, so up to {most} are masked at once."
            )
            return dict(settings)
    return {}

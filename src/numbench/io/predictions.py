"""The format of stored predictions: one row per test example, and no corpus text."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from numbench.io.files import atomic_path

FORMAT_VERSION = 1
RANKS = 10
AUDIT = "audit"  # In place of a cell's name: a classifier's answers to shuffled numbers.
# Flags in a served model's predictions. Those that were stored earlier lack `refused`.
REPLY_FAULTS = ("empty", "cut_short", "no_number", "refused")

# Predictions that were stored earlier lack these flags, or had them under other settings.
LATER_FLAGS = ("visible", "seen", "near_duplicate")
# The only columns of an examples table that may be committed.
COMMITTED_COLUMNS = (
    "id",
    "group",
    "gold",
    "year",
    "visible",
    "seen",
    "apostrophe",
    "leaked",
    "near_duplicate",
    "in_passage",
)


def pad_rankings(rankings: Sequence[Sequence[float] | np.ndarray]) -> np.ndarray:
    """One row of ten values for each ranking, with NaN where it is shorter."""
    padded = np.full((len(rankings), RANKS), np.nan)
    for row, ranking in enumerate(rankings):
        padded[row, : len(ranking)] = ranking[:RANKS]
    return padded


def ranking_columns(rankings: np.ndarray) -> dict[str, np.ndarray]:
    """The columns `pred_1` to `pred_10` of padded rankings."""
    return {f"pred_{rank + 1}": rankings[:, rank] for rank in range(rankings.shape[1])}


def write_predictions(path: Path, examples: pa.Table, columns: Mapping[str, Any]) -> None:
    """Store a model's `columns` beside those of the examples that hold no text."""
    kept = {name: examples[name] for name in COMMITTED_COLUMNS if name in examples.column_names}
    # from_pandas stores NaN, which stands for no answer, as null.
    made = {name: pa.array(values, from_pandas=True) for name, values in columns.items()}
    version = np.full(len(examples), FORMAT_VERSION, dtype=np.int8)
    with atomic_path(path) as partial:
        table = pa.table({**kept, **made, "format_version": version})
        pq.write_table(table, partial, compression="zstd")

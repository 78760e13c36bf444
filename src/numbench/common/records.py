"""The format of stored predictions: one row per test example, and no corpus text."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from numbench.common.files import atomic

FORMAT_VERSION = 1
RANKS = 10

# The only columns of an examples table that may be committed.
KEPT = ("id", "group", "gold", "year", "visible", "seen", "apostrophe", "leaked", "in_passage")


def read_split(path: Path, *splits: str) -> pa.Table:
    table = pq.ParquetFile(path).read()
    return table.filter(pc.is_in(table["split"], pa.array(splits)))


def ranking_columns(rankings: np.ndarray) -> dict[str, np.ndarray]:
    return {f"pred_{rank + 1}": rankings[:, rank] for rank in range(rankings.shape[1])}


def write_predictions(path: Path, examples: pa.Table, columns: Mapping[str, Any]) -> None:
    kept = {name: examples[name] for name in KEPT if name in examples.column_names}
    # from_pandas stores NaN, which stands for no answer, as null.
    made = {name: pa.array(values, from_pandas=True) for name, values in columns.items()}
    version = np.full(len(examples), FORMAT_VERSION, dtype=np.int8)
    with atomic(path) as partial:
        table = pa.table({**kept, **made, "format_version": version})
        pq.write_table(table, partial, compression="zstd")

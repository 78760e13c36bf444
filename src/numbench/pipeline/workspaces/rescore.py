"""Correcting the masked scores that version 0.1 stored for answers to the original text.

There they were the plain scores again. The answers' places are stored, so no model is needed.
"""

from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from numbench.io import paths
from numbench.io.examples import read_split
from numbench.io.files import atomic_path
from numbench.scoring.drop import score_spans

_MASKED = ("em_masked", "f1_masked")


def plan_rescoring() -> dict[Path, pa.Table]:
    """Return the corrected content of each file that needs it, and whose examples are at hand."""
    corrected = {}
    for file in sorted(paths.PREDICTIONS.glob("*/*/*__*/*_on_num.seed*.parquet")):
        examples_file = paths.examples_file(study=file.parts[1], corpus=file.parts[2])
        stored = pq.ParquetFile(file).read()
        if "start" not in stored.column_names or not examples_file.is_file():
            continue
        examples = read_split(examples_file, "test")
        if examples["id"].to_pylist() != stored["id"].to_pylist():
            continue
        scores = score_spans(stored["start"].to_pylist(), stored["end"].to_pylist(), examples)
        table = stored
        for name in _MASKED:
            column = pa.array(scores[name], stored[name].type)
            table = table.set_column(table.column_names.index(name), name, column)
        if not table.equals(stored):
            corrected[file] = table
    return corrected


def write_rescored(corrected: dict[Path, pa.Table]) -> None:
    for file, table in corrected.items():
        with atomic_path(file) as partial:
            pq.write_table(table, partial, compression="zstd")

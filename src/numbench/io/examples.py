"""Reading the tables of examples that the mask stages write."""

import hashlib
import json
from collections import Counter
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from numbench.io import paths
from numbench.io.errors import UserError
from numbench.io.provenance import ExamplesSummary

_IDENTIFYING_COLUMNS = ("id", "split", "gold", "answers")  # An id is a hash of its text.


def read_split(path: Path, *splits: str) -> pa.Table:
    """Read the rows of a table that lie in any of `splits`."""
    table = pq.ParquetFile(path).read()
    return table.filter(pc.is_in(table["split"], pa.array(splits)))


def read_test_examples(study: str, corpus: str, arm: str) -> pa.Table:
    """Read the test split of a corpus, or raise an error that says how to make it."""
    path = paths.examples_file(study, corpus, arm)
    if not path.is_file():
        raise UserError(f"{path} has not been made. Run `dvc repro mask mask_arms mask_transfer`.")
    return read_split(path, "test")


def summarise_examples(path: Path) -> ExamplesSummary:
    """Count each split, and make a digest that tells these examples from any others.

    The digest is of the content, so it is the same in every arm and with any version of pyarrow.
    """
    file = pq.ParquetFile(path)
    table = file.read([name for name in _IDENTIFYING_COLUMNS if name in file.schema_arrow.names])
    digest = hashlib.sha256()
    for column in table.columns:
        digest.update(json.dumps(column.to_pylist()).encode())
    return {
        "examples": dict(Counter(table["split"].to_pylist())),
        "digest": digest.hexdigest()[:16],
    }

"""Reading what the pipeline stored in predictions/."""

import io
from collections.abc import Sequence
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from numbench.io.errors import UserError
from numbench.io.predictions import FORMAT_VERSION

Runs = list[pd.DataFrame]  # One table of predictions for each seed.


def parse_run(content: bytes, name: str) -> pd.DataFrame:
    """One seed's predictions, from the bytes of their file. Errors call it `name`."""
    try:
        run = pq.ParquetFile(io.BytesIO(content)).read().to_pandas()
    except (pa.ArrowException, OSError):
        raise UserError(f"{name} is damaged. Restore it from git, or run `dvc repro`.") from None
    if run["format_version"].max() > FORMAT_VERSION:
        raise UserError(f"{name} was written by a newer numbench. Upgrade to read it.")
    return run


def read_runs(files: Sequence[Path]) -> Runs:
    """The predictions of a cell at each seed, or none unless every seed has been run."""
    if not all(file.is_file() for file in files):
        return []
    return [parse_run(file.read_bytes(), str(file)) for file in files]

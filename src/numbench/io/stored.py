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


def with_flags(runs: Runs, file: Path) -> Runs:
    """The runs with the flags that the mask stage last recorded, if it has all their examples."""
    if not runs or not file.is_file():
        return runs
    flags = pq.ParquetFile(file).read().to_pandas().set_index("id")
    if not all(run["id"].isin(flags.index).all() for run in runs):
        return runs
    return [run.assign(**{x: run["id"].map(flags[x]) for x in flags.columns}) for run in runs]

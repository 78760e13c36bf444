"""Reading what the pipeline stored in predictions/."""

import io
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from numbench.common import layout
from numbench.common.errors import UserError
from numbench.common.files import read_json
from numbench.common.records import FORMAT_VERSION
from numbench.workspace.cells import Cell, cells_of
from numbench.workspace.params import Params

Runs = list[pd.DataFrame]  # One table of predictions for each seed.


def parse_run(content: bytes, name: str) -> pd.DataFrame:
    try:
        run = pq.ParquetFile(io.BytesIO(content)).read().to_pandas()
    except (pa.ArrowException, OSError):
        raise UserError(f"{name} is damaged. Restore it from git, or run `dvc repro`.") from None
    if run["format_version"].max() > FORMAT_VERSION:
        raise UserError(f"{name} was written by a newer numbench. Upgrade to read it.")
    return run


def read_runs(cell: Cell) -> Runs:
    """Empty unless every seed has been run."""
    if not cell.has_been_run:
        return []
    return [parse_run(file.read_bytes(), str(file)) for file in cell.files]


def read_about(study: str, corpus: str) -> dict[str, Any]:
    """What the mask stage recorded of a corpus; empty if it has not been run."""
    path = layout.results(study, corpus) / "corpus.json"
    return read_json(path) if path.is_file() else {}


def cells_by_corpus(params: Params) -> dict[tuple[str, str], list[Cell]]:
    cells: dict[tuple[str, str], list[Cell]] = {}
    for cell in cells_of(params):
        cells.setdefault((cell.study, cell.corpus), []).append(cell)
    for key, its_cells in cells.items():
        if read_about(*key).get("content") == "questions":
            cells[key] = [cell for cell in its_cells if not cell.is_baseline]
    return {key: its_cells for key, its_cells in cells.items() if its_cells}


def metrics_file(cell: Cell) -> Path:
    return Path("metrics", f"{cell.key}.json")

"""A run, which is one model's answers on one task, and the file that stores it."""

import io
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from numbench.io import paths
from numbench.io.errors import UserError
from numbench.io.files import atomic_path, write_json
from numbench.io.predictions import COMMITTED_COLUMNS, FORMAT_VERSION
from numbench.io.provenance import Provenance
from numbench.io.records import read_record

_HEADER = b"numbench"  # The key of a Parquet file's metadata that names the task.


@dataclass(frozen=True, eq=False)
class Run:
    """One record for each example, with the task's name and what made the answers."""

    task: str
    grading: str  # The name of the task's entry in `scoring.gradings.GRADINGS`.
    records: pd.DataFrame
    # It is stored beside the records.
    provenance: Provenance = field(default_factory=lambda: Provenance())
    positive: str | None = None  # The class that precision and recall are about.

    @classmethod
    def of(cls, task: str, grading: str, examples: pa.Table, columns: Mapping[str, Any]) -> Self:
        """Join a model's `columns` to those of the examples that hold no text."""
        kept = {name: examples[name] for name in COMMITTED_COLUMNS if name in examples.column_names}
        # from_pandas makes NaN, which stands for no answer, a null.
        made = {name: pa.array(values, from_pandas=True) for name, values in columns.items()}
        return cls(task, grading, pa.table({**kept, **made}).to_pandas())

    def with_records(self, records: pd.DataFrame) -> Self:
        return replace(self, records=records)


Runs = list[Run]  # One for each seed.


def write_run(path: Path, run: Run) -> None:
    """Store a run's records under its task's name."""
    table = pa.Table.from_pandas(run.records, preserve_index=False)
    table = table.append_column(
        "format_version", pa.repeat(pa.scalar(FORMAT_VERSION, pa.int8()), len(table))
    )
    header = json.dumps({"task": run.task, "grading": run.grading})
    with atomic_path(path) as partial:
        pq.write_table(
            table.replace_schema_metadata({_HEADER: header}), partial, compression="zstd"
        )


def write_cell(folder: Path, cell: str, run: Run) -> None:
    """Store a run with its provenance, as the pipeline does for a model that has no seeds."""
    write_run(paths.predictions_file(folder, cell), run)
    write_json(paths.provenance_file(folder), run.provenance)


def parse_run(content: bytes, name: str) -> Run:
    """Read a run from the bytes of its file. Errors call it `name`."""
    try:
        table = pq.ParquetFile(io.BytesIO(content)).read()
    except (pa.ArrowException, OSError):
        raise UserError(f"{name} is damaged. Restore it from git, or run `dvc repro`.") from None
    records = table.to_pandas()
    if records.pop("format_version").max() > FORMAT_VERSION:
        raise UserError(f"{name} was written by a newer numbench. Upgrade to read it.")
    if header := (table.schema.metadata or {}).get(_HEADER):
        named = json.loads(header)
        return Run(named["task"], named["grading"], records)
    return run_without_header(name, records)


def has_header(file: Path) -> bool:
    """Say whether a file is a stored run that names its task."""
    try:
        return _HEADER in (pq.read_schema(file).metadata or {})
    except (pa.ArrowException, OSError):
        return False


def run_without_header(name: str, records: pd.DataFrame) -> Run:
    """Migrate records that name no task. Each of the three gradings of that time has its column."""
    grading = "numerals" if "pred_1" in records else "labels" if "pred" in records else "spans"
    return Run(name, grading, records)


def read_runs(files: Sequence[Path]) -> Runs:
    """Read a cell's run at each seed, or none unless every seed has been run."""
    if not all(file.is_file() for file in files):
        return []
    return [in_its_corpus(parse_run(file.read_bytes(), str(file)), file) for file in files]


def in_its_corpus(run: Run, file: Path) -> Run:
    """Add what the mask stage last recorded, if `file` lies where the pipeline stored it.

    That is the positive class, and the flags that scores are sliced by.
    """
    corpus = file.absolute().parent.parent
    run = replace(run, positive=read_record(corpus / "corpus.json").get("positive"))
    if not (corpus / "flags.parquet").is_file():
        return run
    flags = pq.ParquetFile(corpus / "flags.parquet").read().to_pandas().set_index("id")
    rows = flags.index.get_indexer(run.records["id"])
    if (rows < 0).any():
        return run
    return run.with_records(run.records.assign(**{x: flags[x].array[rows] for x in flags.columns}))

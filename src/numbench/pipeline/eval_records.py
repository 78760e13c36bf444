"""Where `numbench eval` writes each corpus's record, and how it spares the user's own files."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from filelock import FileLock

from numbench.io.cache import cache_folder
from numbench.io.errors import UserError
from numbench.io.files import digest_text, read_json, write_json
from numbench.io.outputs import check_output, guarded_output
from numbench.io.predictions import write_predictions


@dataclass(frozen=True)
class RecordFiles:
    """A table with a row for each example, and beside it a JSON file that says what made it."""

    table: Path
    inputs: list[str]

    @property
    def about(self) -> Path:
        return self.table.with_suffix(".json")

    def check(self) -> None:
        """Refuse a place that cannot be written to. Call this before the long work."""
        for name in self.inputs:
            if Path(name).is_dir() and self.table.resolve().is_relative_to(Path(name).resolve()):
                raise UserError(
                    f"{self.table} would lie in the input {name}, and be read as part of it. "
                    "Name another output."
                )
        self.table.parent.mkdir(parents=True, exist_ok=True)
        check_output(self.table, self.inputs, _is_record_table)
        check_output(self.about, self.inputs, _is_record_about)

    def write(
        self, examples: pa.Table, columns: Mapping[str, Any], about: dict[str, Any]
    ) -> pd.DataFrame:
        """Write both files, and return this run's rows: another run may replace them at once."""
        with (
            FileLock(cache_folder("locks") / digest_text(self.table.resolve())),
            guarded_output(self.table, self.inputs, _is_record_table) as table_draft,
            guarded_output(self.about, self.inputs, _is_record_about) as about_draft,
        ):
            write_predictions(table_draft, examples, columns)
            write_json(about_draft, about)
            return pq.ParquetFile(table_draft).read().to_pandas()


def named_tables(folder: Path, corpora: list[str]) -> list[Path]:
    """Each corpus's table in a folder that the user named. Two of one name get a number."""
    stems = list(map(_stem, corpora))
    while len({stem.casefold() for stem in stems}) < len(stems):
        taken = [stem.casefold() for stem in stems]
        stems = [x + f"-{at + 1}" * (taken.count(x.casefold()) > 1) for at, x in enumerate(stems)]
    return [folder / f"{stem}.parquet" for stem in stems]


def default_table(model: str, made_by: object, corpus: str, asked: str) -> Path:
    """A place in the cache that no run of another model, setting, file or question shares."""
    source = Path(corpus).resolve() if Path(corpus).exists() else corpus
    folder = cache_folder("records") / f"{_plain(model)}-{digest_text(made_by)[:8]}"
    return folder / f"{_stem(corpus)}-{digest_text(source, asked)}.parquet"


def _stem(corpus: str) -> str:
    return _plain(Path(corpus).resolve().name)


def _plain(name: str) -> str:
    return re.sub(r"[^\w-]+", "_", name)[-100:]


def _is_record_about(file: Path) -> bool:
    try:
        about = read_json(file)
        return "numbench" in about["versions"] and {"kind", "settings", "note"} <= about.keys()
    except (OSError, ValueError, TypeError, KeyError):
        return False


def _is_record_table(file: Path) -> bool:
    try:
        columns = pq.read_schema(file).names
    except (OSError, pa.ArrowException):
        return False
    return columns[-1:] == ["format_version"] and _is_record_about(file.with_suffix(".json"))

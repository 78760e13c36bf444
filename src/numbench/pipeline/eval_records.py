"""Where `numbench eval` writes each task's record, and how it spares the user's own files."""

import json
import re
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from filelock import FileLock

from numbench.evaluation.runner import Outcome
from numbench.io.cache import cache_folder
from numbench.io.errors import UserError
from numbench.io.files import digest_text, read_json, write_json, write_json_lines
from numbench.io.outputs import check_output, guarded_output
from numbench.io.runs import write_run
from numbench.tasks.registry import TASKS, original_of


@dataclass(frozen=True)
class RecordFiles:
    """A table with a row for each example, and beside it what made it and any transcript."""

    table: Path
    inputs: list[str]

    @property
    def about(self) -> Path:
        return self.table.with_suffix(".json")

    @property
    def transcript(self) -> Path:
        return self.table.with_suffix(".jsonl")

    def check(self, has_transcript: bool) -> None:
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
        if has_transcript:
            check_output(self.transcript, self.inputs, _is_transcript)

    def write(self, outcome: Outcome) -> None:
        """Write the files together, so that those of two runs are never mixed."""
        with (
            FileLock(cache_folder("locks") / digest_text(self.table.resolve())),
            guarded_output(self.table, self.inputs, _is_record_table) as table_draft,
            guarded_output(self.about, self.inputs, _is_record_about) as about_draft,
        ):
            write_run(table_draft, outcome.run)
            write_json(about_draft, outcome.run.provenance)
            if outcome.transcript:
                with guarded_output(self.transcript, self.inputs, _is_transcript) as draft:
                    write_json_lines(draft, outcome.transcript)
            elif self.transcript.is_file() and _is_transcript(self.transcript):
                self.transcript.unlink()  # It is of the run that this one replaces.


def named_tables(folder: Path, corpora: list[str]) -> list[Path]:
    """Each task's table in a folder that the user named. Two of one name get a number."""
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
    if original := original_of(corpus):
        return f"{_stem(original)}_{Path(corpus).name}"
    return _plain(corpus if corpus in TASKS else Path(corpus).resolve().name)


def _plain(name: str) -> str:
    return re.sub(r"[^\w-]+", "_", name)[-100:]


def _is_record_about(file: Path) -> bool:
    try:
        about = read_json(file)
        return "numbench" in about["versions"] and {"kind", "settings", "note"} <= about.keys()
    except (OSError, ValueError, TypeError, KeyError):
        return False


def _is_transcript(file: Path) -> bool:
    try:
        with file.open(encoding="utf-8") as stream:
            keys = json.loads(stream.readline()).keys()
    except (OSError, ValueError, AttributeError):
        return False
    return {"prompt", "reply", "read"} <= keys and _is_record_about(file.with_suffix(".json"))


def _is_record_table(file: Path) -> bool:
    try:
        columns = pq.read_schema(file).names
    except (OSError, pa.ArrowException):
        return False
    return columns[-1:] == ["format_version"] and _is_record_about(file.with_suffix(".json"))

"""The files that `numbench eval` writes, and how it spares the user's own."""

import hashlib
import json
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Self, TypedDict

import pyarrow as pa
import pyarrow.parquet as pq
from filelock import FileLock
from PIL import Image
from PIL.PngImagePlugin import PngInfo

from numbench.io.errors import UserError
from numbench.io.files import digest_text, read_json, write_json, write_json_lines, write_text
from numbench.io.outputs import check_output, guarded_output
from numbench.io.paths import cache_folder
from numbench.io.runs import Run, has_header, parse_run, write_run
from numbench.scoring.summary import Summary
from numbench.tasks.opening import PUBLISHED
from numbench.tasks.prompt import Style
from numbench.tasks.registry import TASKS, expand_names, original_of
from numbench.tasks.task import TranscriptRow
from numbench.tasks.transcripts import Exchange, GradingFacts

if TYPE_CHECKING:
    from numbench.report.figures import Grid

FACTS_VERSION = 1
_SIGNATURE = "numbench pixels"  # The key under which a heat map holds the digest of its pixels.


class Facts(TypedDict):
    """What scoring a task again needs besides its records and its transcript."""

    format_version: int
    date: str  # That of the run, which tells whether an earlier release has replaced it since.
    place: int  # Among the tasks of its command.
    original: str  # The task that this one is a variant of, or "".
    n_available: int
    baselines: dict[str, Summary]
    grading: GradingFacts
    trials: dict[Style, list[Exchange]]  # The replies that chose the style.


class Evaluated(NamedTuple):
    """All that is stored of one task."""

    run: Run
    transcript: list[TranscriptRow]
    facts: Facts

    def is_same_as(self, other: Self) -> bool:
        """Tell whether two gradings of the same replies would be stored alike."""
        return (
            self.run.records.equals(other.run.records)
            and self.run.provenance == other.run.provenance
            and all(
                (ours["read"], ours["correct"]) == (theirs["read"], theirs["correct"])
                for ours, theirs in zip(self.transcript, other.transcript, strict=True)
            )
        )


@dataclass(frozen=True)
class RecordFiles:
    """The files of one task: a table of its records, their provenance, facts and transcript."""

    table: Path
    inputs: Sequence[str] = ()  # The user's files and folders, which must not be written to.

    @property
    def about(self) -> Path:
        return self.table.with_suffix(".json")

    @property
    def transcript(self) -> Path:
        return self.table.with_suffix(".jsonl")

    @property
    def facts(self) -> Path:
        return self.table.with_suffix(".facts")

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
        check_output(self.facts, self.inputs, _is_facts)
        if has_transcript:
            check_output(self.transcript, self.inputs, _is_transcript)

    def write(self, evaluated: Evaluated) -> None:
        """Write the files together, so that those of two runs are never mixed."""
        with (
            self._lock(),
            guarded_output(self.table, self.inputs, _is_record_table) as table_draft,
            guarded_output(self.about, self.inputs, _is_record_about) as about_draft,
            guarded_output(self.facts, self.inputs, _is_facts) as facts_draft,
        ):
            write_run(table_draft, evaluated.run)
            write_json(about_draft, evaluated.run.provenance)
            write_text(facts_draft, json.dumps(evaluated.facts, default=str) + "\n")
            if evaluated.transcript:
                with guarded_output(self.transcript, self.inputs, _is_transcript) as draft:
                    write_json_lines(draft, evaluated.transcript)
            elif self.transcript.is_file() and _is_transcript(self.transcript):
                self.transcript.unlink()  # It is of the run that this one replaces.

    def read(self) -> Evaluated:
        """Read the files back. Refuse a transcript that is not of these records."""
        with self._lock():
            run = parse_run(self.table.read_bytes(), str(self.table))
            positive = PUBLISHED[run.task].positive if run.task in PUBLISHED else None
            run = replace(run, provenance=read_json(self.about), positive=positive)
            has_transcript = run.provenance["request"] == "generate" and self.transcript.is_file()
            transcript = self._read_transcript(run) if has_transcript else []
            return Evaluated(run, transcript, self._read_facts(run))

    def _lock(self) -> FileLock:
        return FileLock(cache_folder("locks") / digest_text(self.table.resolve()))

    def _read_transcript(self, run: Run) -> list[TranscriptRow]:
        try:
            rows = list(map(json.loads, self.transcript.read_bytes().splitlines()))
            is_whole = [row["id"] for row in rows] == run.records["id"].tolist() and all(
                isinstance(row["question"], str)
                and isinstance(row["reply"], str)
                and TranscriptRow.__required_keys__ <= row.keys()
                for row in rows
            )
        except (ValueError, KeyError, TypeError):
            is_whole = False
        if not is_whole:
            raise UserError(
                f"{self.transcript} does not have one row for each record of {self.table.name}, as "
                "`numbench eval` wrote it. Restore it, or score that file alone."
            )
        return rows

    def _read_facts(self, run: Run) -> Facts:
        """Read a task's facts, or work out what can be known of those that were not stored."""
        if _is_facts(self.facts):
            facts: Facts = read_json(self.facts)
            if facts["format_version"] > FACTS_VERSION:
                raise UserError(
                    f"{self.facts} was written by a newer numbench. Upgrade to read it."
                )
            if facts["date"] == run.provenance["date"]:
                trials = facts["trials"].items()
                facts["trials"] = {style: [Exchange(*x) for x in rows] for style, rows in trials}
                return facts
        elif self.facts.exists():
            raise UserError(f"{self.facts} is damaged. Restore it, or delete it.")
        built_in = expand_names(["svamp/all" if name == "svamp" else name for name in TASKS])
        return Facts(
            format_version=FACTS_VERSION,
            date=run.provenance["date"],
            place=built_in.index(run.task) if run.task in built_in else len(built_in),
            original=original_of(run.task),
            n_available=len(run.records),
            baselines={},
            grading={},
            trials={},
        )


def records_in(folder: Path) -> list[RecordFiles]:
    """Find the records that `numbench eval` wrote in a folder, since version 0.3."""
    tables = sorted(folder.glob("*.parquet"))
    return [RecordFiles(table) for table in tables if has_header(table) and _is_record_table(table)]


def record_with(file: Path) -> RecordFiles | None:
    """Return the record of which a file is the table or the transcript, if it is either."""
    record = RecordFiles(file.with_suffix(".parquet")) if file.is_file() else None
    if record and file in (record.table, record.transcript) and _is_record_table(record.table):
        return record
    return None


def named_tables(folder: Path, corpora: list[str]) -> list[Path]:
    """Return each task's table in a folder that the user named. Two of one name get a number."""
    stems = list(map(_stem, corpora))
    while len({stem.casefold() for stem in stems}) < len(stems):
        taken = Counter(stem.casefold() for stem in stems)
        stems = [f"{x}-{at}" if taken[x.casefold()] > 1 else x for at, x in enumerate(stems, 1)]
    return [folder / f"{stem}.parquet" for stem in stems]


def default_table(model: str, made_by: object, corpus: str, asked: str) -> Path:
    """Return a path in the cache that no other model, setting, file or question shares."""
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


def _is_facts(file: Path) -> bool:
    try:
        return Facts.__required_keys__ <= read_json(file).keys()
    except (OSError, ValueError, AttributeError):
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


def check_heat_map(target: Path, inputs: Sequence[str]) -> None:
    """Refuse to replace a user's own picture. Call this before the long work."""
    check_output(target, inputs, _is_unedited)


def write_heat_map(target: Path, inputs: Sequence[str], model: str, grid: "Grid") -> None:
    """Draw the skills, and sign the picture so that a later run can tell whether it was edited."""
    from numbench.report import figures  # matplotlib is slow to import, and only skills need it.

    with guarded_output(target, inputs, _is_unedited) as draft:
        figures.save(figures.heat_maps({model: grid}), draft)
        with Image.open(draft) as image:
            signed = PngInfo()
            signed.add_text(_SIGNATURE, _digest_pixels(image))
            image.save(draft, pnginfo=signed, optimize=True)


def _is_unedited(file: Path) -> bool:
    try:
        with Image.open(file) as image:
            return _SIGNATURE in image.info and image.info[_SIGNATURE] == _digest_pixels(image)
    except OSError:
        return False


def _digest_pixels(image: Image.Image) -> str:
    return hashlib.sha256(image.convert("RGB").tobytes()).hexdigest()

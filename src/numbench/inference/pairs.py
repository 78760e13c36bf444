"""What `numbench compare` can be given: cells, prediction files, folders or git revisions."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from operator import attrgetter
from pathlib import Path
from typing import Any

from numbench.config.base import parse_yaml
from numbench.corpora.files.predictions import FIRST_ROW_ID
from numbench.io.errors import UserError, say, suggest
from numbench.io.experiments import commit_of_experiment
from numbench.io.git import ask_git, read_at_revision
from numbench.io.paths import PARAMS
from numbench.io.predictions import LATER_FLAGS
from numbench.io.records import read_record
from numbench.io.runs import Run, Runs, has_header, read_runs
from numbench.report.old_reader import OLD_READER, is_by_old_reader
from numbench.runs.cell import Cell
from numbench.runs.store import read_runs_at
from numbench.scoring.summary import align_by_id, on_shared_examples

WORKSPACE = "workspace"  # As in `dvc metrics diff`: the files as they are now.
ReadFile = Callable[[Path], Run]
Side = str | Mapping[str, Mapping[str, Any]]  # A name, or the results that `evaluate` returned.
_Unaligned = dict[str, tuple[Runs, Runs]]  # A's runs and B's, by the name of their cell or task.


@dataclass(frozen=True, eq=False)
class Pair:
    """A's runs and B's on one task, with the same examples in the same order."""

    cell: str
    a: Runs
    b: Runs
    files: tuple[Path, ...] = ()  # A's and B's, where both were read from one.

    @property
    def models(self) -> dict[str, Runs]:
        return {"A": self.a, "B": self.b}

    @property
    def is_unchanged(self) -> bool:
        """Whether both gave the same answers. The flags of their examples may differ."""
        one, other = (
            [run.records.drop(columns=list(LATER_FLAGS), errors="ignore") for run in runs]
            for runs in (self.a, self.b)
        )
        return len(one) == len(other) and all(map(lambda a, b: a.equals(b), one, other))


@dataclass(frozen=True)
class Pairs:
    """All that two arguments have in common, and what they have not."""

    pairs: list[Pair]
    lacking: dict[str, str] = field(default_factory=dict)  # By task: the side that lacks it.
    are_revisions: bool = False


def find_pairs(a: Side, b: Side, read_file: ReadFile) -> Pairs:
    """Find the runs that two arguments name, and pair them."""
    first, second = name_of(a, "A"), name_of(b, "B")

    def aligned(runs: _Unaligned) -> list[Pair]:
        return [_align(x, *runs[x], f"{x} at {first}", f"{x} at {second}") for x in runs]

    folders = _records_in(a), _records_in(b)
    if all(folders):
        runs, lacking, files = _pair_records(*folders)
        if a is not b and not isinstance(b, str) and any(x == y for x, y in files.values()):
            raise UserError("B's record has replaced A's. Give each `evaluate` its own `output`.")
        return Pairs([replace(x, files=files[x.cell]) for x in aligned(runs)], lacking)
    if any(folders):
        folder, other = (first, second) if folders[0] else (second, first)
        raise UserError(
            f"{folder} is a folder of `eval`'s records, and {other} is not. Give two of a kind."
        )
    before, after = _resolve(first, read_file), _resolve(second, read_file)
    if isinstance(before, list) and isinstance(after, list):
        pair = _align(second, before, after, first, second)
        return Pairs([replace(pair, files=(Path(first), Path(second)))])
    if isinstance(before, list) or isinstance(after, list):
        raise UserError(f"of {first} and {second}, only one is a git revision. Give two of a kind.")
    runs, lacking = _pair_cells(before, after)
    if not runs:
        raise UserError(f"{first} and {second} have no cell in common. Commit predictions/.")
    return Pairs(aligned(runs), lacking, are_revisions=True)


def name_of(side: Side, letter: str) -> str:
    return side if isinstance(side, str) else f"the result {letter}"


def _align(cell: str, a: Runs, b: Runs, name_of_a: str, name_of_b: str) -> Pair:
    sides = {f"{name_of_a} (A)": a, f"{name_of_b} (B)": b}
    sides = {x: [replace(run, positive=b[0].positive) for run in sides[x]] for x in sides}
    of_a, of_b = align_by_id(_on_the_smaller(cell, sides)).values()
    return Pair(cell, of_a, of_b)


def _records_in(side: Side) -> dict[str, Path]:
    """Find the records of a folder or of results, by the names that `eval -o` gives them."""
    if isinstance(side, str):
        return {x.stem: x for x in sorted(Path(side).glob("*.parquet")) if has_header(x)}
    from numbench.inference.records import named_tables  # Two folders need no task.

    files = [Path(x.get("record", "") if isinstance(x, Mapping) else "") for x in side.values()]
    if not (files and all(file.is_file() for file in files)):
        raise UserError("these are no results of `evaluate`, or their records have been deleted.")
    tables = named_tables(Path(), list(side))
    return {table.stem: file for table, file in zip(tables, files, strict=True)}


def _pair_records(
    before: dict[str, Path], after: dict[str, Path]
) -> tuple[_Unaligned, dict[str, str], dict[str, tuple[Path, Path]]]:
    """Pair two folders' records. Return the runs, the side that lacks each other, and the files."""
    pairs: _Unaligned = {}
    lacking: dict[str, str] = {}
    files = {}
    for stem in after | before:
        old, new = (read_runs([x[stem]]) if stem in x else [] for x in (before, after))
        task = (new or old)[0].task
        name = stem if task in pairs or task in lacking else task
        if old and new:
            pairs[name], files[name] = (old, new), (before[stem], after[stem])
            made = (read_record(x[stem].with_suffix(".json")) for x in (before, after))
            if len(set(map(is_by_old_reader, made))) > 1:
                say(f"{name}: the {OLD_READER} graded one side. Run `eval` again for that one.")
        else:
            lacking[name] = "B" if old else "A"
    if not pairs:
        raise UserError("the two folders have no task in common. Run `eval` with the same --on.")
    return pairs, lacking, files


def _on_the_smaller(key: str, sides: dict[str, Runs]) -> dict[str, Runs]:
    """Cut both sides to the smaller's examples, if those are a part of the other's.

    Rows without ids are only numbered, so nothing says which part they would be.
    """
    part, whole = sorted((set(runs[0].records["id"]) for runs in sides.values()), key=len)
    if not part < whole or FIRST_ROW_ID in part:
        return sides
    say(f"{key}: compared on the {len(part):,} of {len(whole):,} examples that both have.")
    return on_shared_examples(sides)


def _pair_cells(
    before: dict[Cell, Runs], after: dict[Cell, Runs]
) -> tuple[_Unaligned, dict[str, str]]:
    """Pair two revisions' cells by encoder, or by short name where the encoder was replaced.

    The later lacks the cells that it has lost. One that it has gained is new, and no fault.
    """
    unpaired, pairs = dict(before), {}
    for key_of in (attrgetter("full_key"), attrgetter("key")):
        earlier = {key_of(cell): cell for cell in unpaired}
        for cell, model in after.items():
            if cell.key not in pairs and key_of(cell) in earlier:
                pairs[cell.key] = unpaired.pop(earlier[key_of(cell)]), model
    if added := [cell.key for cell in after if cell.key not in pairs]:
        say(f"New in B, and not compared: {', '.join(added)}.")
    in_order = {cell.key: pairs[cell.key] for cell in after if cell.key in pairs}
    return in_order, {cell.key: "B" for cell in unpaired}


def _resolve(name: str, read_file: ReadFile) -> Runs | dict[Cell, Runs]:
    """Read what an argument names: one model, or all the models of a revision or the workspace."""
    key = name.removeprefix("metrics/").removesuffix(".json")
    if Path(name).is_file() and not (name.startswith("metrics/") and PARAMS.exists()):
        return [read_file(Path(name))]
    if not PARAMS.exists():
        raise UserError(f"{name}: no such file. For a cell or a revision, go to a workspace.")
    from numbench.studies.registry import load_workspace  # Two files need no study.

    cells = load_workspace().cells
    if name == WORKSPACE:
        return {cell: model for cell in cells.values() if (model := read_runs(cell.files))}
    matches = [cell for cell in cells.values() if _is_named(cell, key)]
    if len(matches) > 1:
        raise UserError(f"'{name}' could be {' or '.join(cell.key for cell in matches)}. Name one.")
    if matches:
        if not (model := read_runs(matches[0].files)):
            raise UserError(f"{matches[0].key} has no predictions. Run `dvc repro`.")
        return model
    if ask_git("rev-parse", "--verify", "--end-of-options", f"{name}^{{commit}}"):
        return _models_at_revision(name)
    if commit := commit_of_experiment(name):
        return _models_at_revision(commit)
    hint = suggest(name, cells).partition(" Valid")[0]
    raise UserError(f"'{name}' is not a file, a cell, an experiment or a git revision. {hint}")


def _is_named(cell: Cell, name: str) -> bool:
    """Say whether `name` is the end of the cell's key, with or without its encoder."""
    return any(f"/{key}".endswith(f"/{name}") for key in (cell.key, cell.full_key))


def _models_at_revision(revision: str) -> dict[Cell, Runs]:
    """Read each cell that has predictions at a git revision."""
    from numbench.studies.registry import parse_workspace

    if (text := read_at_revision(revision, PARAMS)) is None:
        raise UserError(f"{revision} has no {PARAMS} here. Name a revision that has the workspace.")
    workspace = parse_workspace(parse_yaml(text, f"{PARAMS} at {revision}"), revision)
    cells = workspace.cells.values()
    return {cell: runs for cell in cells if (runs := read_runs_at(revision, cell))}

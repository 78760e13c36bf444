"""What `numbench compare` can be given: cells, prediction files, folders or git revisions."""

import json
from collections.abc import Callable
from dataclasses import replace
from operator import attrgetter
from pathlib import Path
from typing import Any

from numbench.config.base import parse_yaml
from numbench.config.cells import Cell, EncoderOrder, cells_of
from numbench.config.claims import Contrast
from numbench.config.decoder_cells import decoder_cells
from numbench.config.params import Params, load_params, parse_params
from numbench.corpora.files.predictions import FIRST_ROW_ID
from numbench.io import paths
from numbench.io.errors import UserError, say, suggest
from numbench.io.git import ask_git, read_at_revision
from numbench.io.paths import PARAMS
from numbench.io.predictions import LATER_FLAGS
from numbench.io.runs import Run, Runs, has_header, parse_run, read_runs
from numbench.scoring.bootstrap import ALPHA, DRAWS
from numbench.scoring.gradings import grading_of, metrics_of
from numbench.scoring.paired import differences, holm
from numbench.scoring.summary import align_by_id, on_shared_examples, round_for_json
from numbench.tasks.cells import asked_cells

WORKSPACE = "workspace"  # As in `dvc metrics diff`: the files as they are now.
ReadFile = Callable[[Path], Run]
Pairs = dict[str, tuple[Runs, Runs]]


def compare(
    first: str, second: str, metrics: list[str], read_file: ReadFile
) -> list[dict[str, Any]]:
    """One record for each cell and metric, of `second` against `first`."""
    pairs, are_revisions = _pair(first, second, read_file)
    known = {m for old, _ in pairs.values() for m in _testable(old)}
    if unknown := [metric for metric in metrics if metric not in known]:
        raise UserError(
            f"--metric: '{unknown[0]}' is not known. {suggest(unknown[0], sorted(known))}"
        )
    changed = {}
    for key, (old, new) in pairs.items():
        is_whole = key == second and not are_revisions
        names = (first, second) if is_whole else (f"{key} at {first}", f"{key} at {second}")
        sides = {f"{names[0]} (A)": old, f"{names[1]} (B)": new}
        sides = {x: [replace(run, positive=new[0].positive) for run in y] for x, y in sides.items()}
        models = align_by_id(_on_the_smaller(key, sides))
        if not are_revisions or not _are_equal(*models.values()):
            changed[key] = models
    draws = max(DRAWS, 200 * len(changed) * max(len(metrics), 2))  # For the correction.
    records = [
        record
        for key, models in changed.items()
        for record in _records(key, models, metrics, draws)
    ]
    for record, p in zip(records, holm([record["p"] for record in records]), strict=True):
        is_gain = record.pop("is_gain")
        record["p_adjusted"] = round_for_json(p)
        record["verdict"] = "noise" if p >= ALPHA else "better" if is_gain else "worse"
    return records


def _pair(first: str, second: str, read_file: ReadFile) -> tuple[Pairs, bool]:
    """The runs to compare, by name, and whether they are those of two revisions."""
    folders = _records_in(first), _records_in(second)
    if all(folders):
        return _pair_records(*folders), False
    if any(folders):
        folder, other = (first, second) if folders[0] else (second, first)
        raise UserError(
            f"{folder} is a folder of `eval`'s records, and {other} is not. Give two of a kind."
        )
    before, after = _resolve(first, read_file), _resolve(second, read_file)
    if isinstance(before, list) and isinstance(after, list):
        return {second: (before, after)}, False
    if isinstance(before, list) or isinstance(after, list):
        raise UserError(f"of {first} and {second}, only one is a git revision. Give two of a kind.")
    if not (pairs := _pair_cells(before, after)):
        raise UserError(f"{first} and {second} have no cell in common. Commit predictions/.")
    return pairs, True


def _records_in(folder: str) -> dict[str, Path]:
    """The records that `eval -o` wrote to a folder, by their names."""
    return {file.stem: file for file in sorted(Path(folder).glob("*.parquet")) if has_header(file)}


def _pair_records(before: dict[str, Path], after: dict[str, Path]) -> Pairs:
    pairs: Pairs = {}
    for stem in filter(before.__contains__, after):
        old, new = read_runs([before[stem]]), read_runs([after[stem]])
        pairs[stem if new[0].task in pairs else new[0].task] = old, new
    if not pairs:
        raise UserError("the two folders have no task in common. Run `eval` with the same --on.")
    if alone := sorted(before.keys() ^ after.keys()):
        say(f"In one folder only, and not compared: {', '.join(alone)}.")
    return pairs


def _on_the_smaller(key: str, sides: dict[str, Runs]) -> dict[str, Runs]:
    """Cut both sides to the smaller's examples, if those are a part of the other's.

    Rows without ids are only numbered, so nothing says which part they would be.
    """
    part, whole = sorted((set(runs[0].records["id"]) for runs in sides.values()), key=len)
    if not part < whole or FIRST_ROW_ID in part:
        return sides
    say(f"{key}: compared on the {len(part):,} of {len(whole):,} examples that both have.")
    return on_shared_examples(sides)


def _pair_cells(before: dict[Cell, Runs], after: dict[Cell, Runs]) -> Pairs:
    """Pair two revisions' cells by encoder, or by short name where the encoder was replaced."""
    unpaired, pairs = dict(before), {}
    for name_of in (attrgetter("full_key"), attrgetter("key")):
        earlier = {name_of(cell): cell for cell in unpaired}
        for cell, model in after.items():
            if cell.key not in pairs and name_of(cell) in earlier:
                pairs[cell.key] = unpaired.pop(earlier[name_of(cell)]), model
    if alone := sorted({cell.key for cell in unpaired} | {cell.key for cell in after} - {*pairs}):
        say(f"In one revision only, and not compared: {', '.join(alone)}.")
    return {cell.key: pairs[cell.key] for cell in after if cell.key in pairs}


def _records(
    key: str, models: dict[str, Runs], metrics: list[str], draws: int
) -> list[dict[str, Any]]:
    """Test the second of two models against the first, on each metric that their task has."""
    (old, runs), (new, new_runs) = models.items()
    shared = {*_testable(runs)} & {*_testable(new_runs)}
    chosen = [x for x in metrics or grading_of(runs[0]).compared if x in shared]
    found = differences(models, [Contrast(new, old, metric) for metric in chosen], draws)
    return [
        {
            "cell": key,
            "metric": difference.contrast.metric,
            "a": round_for_json(difference.reference_value),
            "b": round_for_json(difference.value),
            **{
                name: round_for_json(getattr(difference, name))
                for name in ("effect", "low", "high", "p")
            },
            "mcnemar_p": difference.mcnemar_p,
            "is_gain": difference.is_gain,
        }
        for difference in found
    ]


def _testable(runs: Runs) -> list[str]:
    return [name for name, metric in metrics_of(runs[0]).items() if metric.has_interval]


def _are_equal(first: Runs, second: Runs) -> bool:
    """Whether two models gave the same answers. The flags of their examples may differ."""
    one, other = (
        [run.records.drop(columns=list(LATER_FLAGS), errors="ignore") for run in runs]
        for runs in (first, second)
    )
    return len(one) == len(other) and all(map(lambda a, b: a.equals(b), one, other))


def _resolve(name: str, read_file: ReadFile) -> Runs | dict[Cell, Runs]:
    """What an argument names: one model, or all the models of a revision or the workspace."""
    key = name.removeprefix("metrics/").removesuffix(".json")
    if Path(name).is_file() and not (name.startswith("metrics/") and PARAMS.exists()):
        return [read_file(Path(name))]
    if not PARAMS.exists():
        raise UserError(f"{name}: no such file. For a cell or a revision, go to a workspace.")
    cells = {cell.key: cell for cell in _every_cell(load_params())}
    if name == WORKSPACE:
        return {cell: model for cell in cells.values() if (model := read_runs(cell.files))}
    matches = [cell for cell in cells.values() if _is_named(cell, key)]
    if len(matches) > 1:
        raise UserError(f"'{name}' could be {' or '.join(cell.key for cell in matches)}. Name one.")
    if matches:
        if not (model := read_runs(matches[0].files)):
            raise UserError(f"{matches[0].key} has no predictions. Run `dvc repro`.")
        return model
    if ask_git("rev-parse", "--verify", "--end-of-options", f"{name}^{{commit}}") is None:
        hint = suggest(name, cells).partition(" Valid")[0]
        raise UserError(f"'{name}' is not a file, a cell or a git revision. {hint}")
    return _models_at_revision(name)


def _every_cell(params: Params, order: EncoderOrder | None = None) -> list[Cell]:
    by_test = [*asked_cells(params).values(), *decoder_cells(params).values()]
    return [*cells_of(params, order), *(cell for cells in by_test for cell in cells)]


def _is_named(cell: Cell, name: str) -> bool:
    """Whether `name` is the end of the cell's key, with or without its encoder."""
    return any(f"/{key}".endswith(f"/{name}") for key in (cell.key, cell.full_key))


def _models_at_revision(revision: str) -> dict[Cell, Runs]:
    """Each cell that has predictions at a git revision."""

    def read_json_there(path: Path) -> Any:
        return json.loads(read_at_revision(revision, path) or "{}")

    if (text := read_at_revision(revision, PARAMS)) is None:
        raise UserError(f"{revision} has no {PARAMS} here. Name a revision that has the workspace.")
    params = parse_params(parse_yaml(text, f"{PARAMS} at {revision}"))
    models = {}
    for cell in _every_cell(params, read_json_there(paths.ENCODER_ORDER)):
        contents = [content for file in cell.files if (content := read_at_revision(revision, file))]
        if len(contents) == len(cell.files):
            about = read_json_there(paths.corpus_record(cell.study, cell.corpus))
            runs = [parse_run(content, f"{cell.key} at {revision}") for content in contents]
            models[cell] = [replace(run, positive=about.get("positive")) for run in runs]
    return models

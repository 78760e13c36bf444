"""What `numbench compare` can be given: cells, prediction files or git revisions."""

import json
from dataclasses import dataclass
from operator import attrgetter
from pathlib import Path
from typing import Any

from numbench.config.base import parse_yaml
from numbench.config.cells import Cell, cells_of
from numbench.config.claims import Contrast
from numbench.config.params import load_params, parse_params
from numbench.corpora.files.dialect import Dialect
from numbench.corpora.files.predictions import FIRST_ROW_ID, positive_beside, read_predictions
from numbench.io import paths
from numbench.io.errors import UserError, say, suggest
from numbench.io.git import ask_git, read_at_revision
from numbench.io.paths import PARAMS
from numbench.io.records import read_corpus_record
from numbench.io.stored import Runs, parse_run, read_runs
from numbench.scoring.bootstrap import ALPHA, DRAWS
from numbench.scoring.metrics import HEADLINE_METRICS, task_of
from numbench.scoring.paired import differences, holm
from numbench.scoring.summary import align_by_id, on_shared_examples, round_for_json

WORKSPACE = "workspace"  # As in `dvc metrics diff`: the files as they are now.


@dataclass
class Model:
    """One side of a comparison: its predictions at each seed, and its positive class."""

    runs: Runs
    positive: str | None = None


def compare(
    first: str, second: str, metrics: list[str], decimal: str | None
) -> list[dict[str, Any]]:
    """One record for each cell and metric, of `second` against `first`."""
    before, after = _resolve(first, decimal), _resolve(second, decimal)
    if isinstance(before, Model) and isinstance(after, Model):
        pairs = {second: (before, after)}
    elif isinstance(before, dict) and isinstance(after, dict):
        pairs = _pair_cells(before, after)
        if not pairs:
            raise UserError(f"{first} and {second} have no cell in common. Commit predictions/.")
    else:
        raise UserError(f"of {first} and {second}, only one is a git revision. Give two of a kind.")
    known = {m for old, _ in pairs.values() for m in HEADLINE_METRICS[task_of(old.runs[0])]}
    if unknown := [metric for metric in metrics if metric not in known]:
        raise UserError(
            f"--metric: '{unknown[0]}' is not known. {suggest(unknown[0], sorted(known))}"
        )
    changed = {}
    for key, (old, new) in pairs.items():
        names = (
            (f"{key} at {first}", f"{key} at {second}")
            if isinstance(after, dict)
            else (first, second)
        )
        sides = {f"{names[0]} (A)": old.runs, f"{names[1]} (B)": new.runs}
        models = align_by_id(_on_the_smaller(key, sides))
        if isinstance(after, Model) or not _are_equal(*models.values()):
            changed[key] = models, new.positive
    draws = max(DRAWS, 200 * len(changed) * max(len(metrics), 2))  # For the correction.
    records = [
        record
        for key, (models, positive) in changed.items()
        for record in _records(key, models, positive, metrics, draws)
    ]
    for record, p in zip(records, holm([record["p"] for record in records]), strict=True):
        is_gain = record.pop("is_gain")
        record["p_adjusted"] = round_for_json(p)
        record["verdict"] = "noise" if p >= ALPHA else "better" if is_gain else "worse"
    return records


def _on_the_smaller(key: str, sides: dict[str, Runs]) -> dict[str, Runs]:
    """Where one side answered a part of the other's examples, both on that part.

    Rows without ids are only numbered, so nothing says which part they would be.
    """
    part, whole = sorted((set(runs[0]["id"]) for runs in sides.values()), key=len)
    if not part < whole or FIRST_ROW_ID in part:
        return sides
    say(f"{key}: compared on the {len(part):,} of {len(whole):,} examples that both have.")
    return on_shared_examples(sides)


def _pair_cells(
    before: dict[Cell, Model], after: dict[Cell, Model]
) -> dict[str, tuple[Model, Model]]:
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
    key: str, models: dict[str, Runs], positive: str | None, metrics: list[str], draws: int
) -> list[dict[str, Any]]:
    """Test the second of two models against the first, on each metric that their task has."""
    (old, runs), (new, _) = models.items()
    task = task_of(runs[0])
    usual = {"numerals": ["hit@1", "lmae"], "labels": ["accuracy", "f1"], "questions": ["em", "f1"]}
    chosen = [metric for metric in metrics or usual[task] if metric in HEADLINE_METRICS[task]]
    found = differences(models, [Contrast(new, old, metric) for metric in chosen], positive, draws)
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


def _are_equal(first: Runs, second: Runs) -> bool:
    return len(first) == len(second) and all(map(lambda a, b: a.equals(b), first, second))


def _resolve(name: str, decimal: str | None) -> Model | dict[Cell, Model]:
    """What an argument names: one model, or all the models of a revision or the workspace."""
    key = name.removeprefix("metrics/").removesuffix(".json")
    if Path(name).is_file() and not (name.startswith("metrics/") and PARAMS.exists()):
        run = read_predictions(Path(name), Dialect(), decimal)
        return Model([run], positive_beside(Path(name)))
    if not PARAMS.exists():
        raise UserError(f"{name}: no such file. For a cell or a revision, go to a workspace.")
    cells = {cell.key: cell for cell in cells_of(load_params())}
    if name == WORKSPACE:
        return {cell: model for cell in cells.values() if (model := _stored_model(cell)).runs}
    matches = [cell for cell in cells.values() if _is_named(cell, key)]
    if len(matches) > 1:
        raise UserError(f"'{name}' could be {' or '.join(cell.key for cell in matches)}. Name one.")
    if matches:
        if not (model := _stored_model(matches[0])).runs:
            raise UserError(f"{matches[0].key} has no predictions. Run `dvc repro`.")
        return model
    if ask_git("rev-parse", "--verify", "--end-of-options", f"{name}^{{commit}}") is None:
        hint = suggest(name, cells).partition(" Valid")[0]
        raise UserError(f"'{name}' is not a file, a cell or a git revision. {hint}")
    return _models_at_revision(name)


def _is_named(cell: Cell, name: str) -> bool:
    """Whether `name` is the end of the cell's key, with or without its encoder."""
    return any(f"/{key}".endswith(f"/{name}") for key in (cell.key, cell.full_key))


def _stored_model(cell: Cell) -> Model:
    return Model(read_runs(cell.files), read_corpus_record(cell.study, cell.corpus).get("positive"))


def _models_at_revision(revision: str) -> dict[Cell, Model]:
    """Each cell that has predictions at a git revision."""

    def read_json_there(path: Path) -> Any:
        return json.loads(read_at_revision(revision, path) or "{}")

    if (text := read_at_revision(revision, PARAMS)) is None:
        raise UserError(f"{revision} has no {PARAMS} here. Name a revision that has the workspace.")
    params = parse_params(parse_yaml(text, f"{PARAMS} at {revision}"))
    models = {}
    for cell in cells_of(params, read_json_there(paths.ENCODER_ORDER)):
        contents = [content for file in cell.files if (content := read_at_revision(revision, file))]
        if len(contents) == len(cell.files):
            about = read_json_there(paths.corpus_record(cell.study, cell.corpus))
            runs = [parse_run(content, f"{cell.key} at {revision}") for content in contents]
            models[cell] = Model(runs, about.get("positive"))
    return models

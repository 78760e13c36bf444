"""What `numbench compare` can be given: cells, prediction files or git revisions."""

import json
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from numbench.common import layout
from numbench.common.errors import UserError, say, suggest
from numbench.common.settings import PARAMS
from numbench.reading.formats import Dialect
from numbench.reading.predictions import positive_beside, read_predictions
from numbench.scoring.bootstrap import ALPHA, DRAWS
from numbench.scoring.metrics import HEADLINES, task_of
from numbench.scoring.paired import Contrast, differences, holm
from numbench.scoring.stored import Runs, parse_run, read_about, read_runs
from numbench.scoring.summary import aligned, plain
from numbench.workspace.cells import Cell, cells_of
from numbench.workspace.params import load_params, parse_params

WORKSPACE = "workspace"  # As in `dvc metrics diff`: the files as they are now.


@dataclass
class Model:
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
        pairs = {key: (before[key], after[key]) for key in after if key in before}
        if alone := sorted(before.keys() ^ after.keys()):
            say(f"In one revision only, and not compared: {', '.join(alone)}.")
        if not pairs:
            raise UserError(f"{first} and {second} have no cell in common. Commit predictions/.")
    else:
        raise UserError(f"of {first} and {second}, only one is a git revision. Give two of a kind.")
    known = {m for old, _ in pairs.values() for m in HEADLINES[task_of(old.runs[0])]}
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
        models = aligned({f"{names[0]} (A)": old.runs, f"{names[1]} (B)": new.runs})
        if isinstance(after, Model) or not _are_equal(*models.values()):
            changed[key] = models, new.positive
    records = [
        record
        for key, (models, positive) in changed.items()
        for record in _records(key, models, positive, metrics, max(DRAWS, 400 * len(changed)))
    ]
    for record, p in zip(records, holm([record["p"] for record in records]), strict=True):
        is_gain = record.pop("is_gain")
        record["p_adjusted"] = plain(p)
        record["verdict"] = "noise" if p >= ALPHA else "better" if is_gain else "worse"
    return records


def _records(
    key: str, models: dict[str, Runs], positive: str | None, metrics: list[str], draws: int
) -> list[dict[str, Any]]:
    (old, runs), (new, _) = models.items()
    task = task_of(runs[0])
    usual = {"numerals": ["hit@1", "lmae"], "labels": ["accuracy", "f1"], "questions": ["em", "f1"]}
    chosen = [metric for metric in metrics or usual[task] if metric in HEADLINES[task]]
    found = differences(models, [Contrast(new, old, metric) for metric in chosen], positive, draws)
    return [
        {
            "cell": key,
            "metric": each.contrast.metric,
            "a": plain(each.reference_value),
            "b": plain(each.value),
            **{name: plain(getattr(each, name)) for name in ("effect", "low", "high", "p")},
            "mcnemar_p": each.mcnemar_p,
            "is_gain": each.is_gain,
        }
        for each in found
    ]


def _are_equal(first: Runs, second: Runs) -> bool:
    return len(first) == len(second) and all(map(lambda a, b: a.equals(b), first, second))


def _resolve(name: str, decimal: str | None) -> Model | dict[str, Model]:
    key = name.removeprefix("metrics/").removesuffix(".json")
    if Path(name).is_file() and not (name.startswith("metrics/") and PARAMS.exists()):
        run = read_predictions(Path(name), Dialect(), decimal)
        return Model([run], positive_beside(Path(name)))
    if not PARAMS.exists():
        raise UserError(f"{name}: no such file. For a cell or a revision, go to a workspace.")
    cells = {cell.key: cell for cell in cells_of(load_params())}
    if name == WORKSPACE:
        return {key: model for key, cell in cells.items() if (model := _stored(cell)).runs}
    matches = [cell for cell in cells.values() if f"/{cell.key}".endswith(f"/{key}")]
    if len(matches) > 1:
        raise UserError(f"'{name}' could be {' or '.join(x.key for x in matches)}. Name one.")
    if matches:
        if not (model := _stored(matches[0])).runs:
            raise UserError(f"{matches[0].key} has no predictions. Run `dvc repro`.")
        return model
    if _git("rev-parse", "--verify", "--end-of-options", f"{name}^{{commit}}") is None:
        hint = suggest(name, cells).partition(" Valid")[0]
        raise UserError(f"'{name}' is not a file, a cell or a git revision. {hint}")
    return _at_revision(name)


def _stored(cell: Cell) -> Model:
    return Model(read_runs(cell), read_about(cell.study, cell.corpus).get("positive"))


def _at_revision(revision: str) -> dict[str, Model]:
    def show(path: Path) -> bytes | None:
        return _git("cat-file", "blob", f"{revision}:./{path.as_posix()}")

    if (text := show(PARAMS)) is None:
        raise UserError(f"{revision} has no {PARAMS} here. Name a revision that has the workspace.")
    models = {}
    for cell in cells_of(parse_params(YAML(typ="safe", pure=True).load(text))):
        contents = [content for file in cell.files if (content := show(file))]
        if len(contents) == len(cell.files):
            about = json.loads(
                show(layout.results(cell.study, cell.corpus) / "corpus.json") or "{}"
            )
            runs = [parse_run(content, f"{cell.key} at {revision}") for content in contents]
            models[cell.key] = Model(runs, about.get("positive"))
    return models


def _git(*arguments: str) -> bytes | None:
    done = subprocess.run(["git", *arguments], capture_output=True)
    return None if done.returncode else done.stdout

"""The `outside` stage: the predictions of a model that was run elsewhere become a cell."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from numbench.config.params import Outside
from numbench.corpora.files.predictions import (
    distinct_ids,
    list_first_few,
    open_predictions,
    ranked_numbers,
)
from numbench.corpora.files.sheet import Dialect, Sheet
from numbench.io import paths
from numbench.io.errors import UserError, say
from numbench.io.examples import read_test_examples, summarise_examples
from numbench.io.files import atomic_folder
from numbench.io.provenance import provenance
from numbench.io.runs import Run, write_cell
from numbench.scoring.drop import score_answers
from numbench.steps.inputs import Inputs
from numbench.studies.encoders.settings import grading_name
from numbench.text.labels import label_key


def run(inputs: Inputs, name: str) -> None:
    entry = inputs.settings(Outside, "outside", name)
    tested_on = inputs.file(paths.examples_file(entry.study, entry.corpus, entry.arm))
    examples = every_example = read_test_examples(entry.study, entry.corpus, entry.arm)
    sheet = open_predictions(inputs.users_file(Path(entry.path)), Dialect())
    if entry.partial:
        examples = examples.filter(pc.field("id").isin(distinct_ids(sheet)))
    rows = _row_of_each(examples["id"].to_pylist(), sheet, entry.allow_missing)
    grading = grading_name(entry.study, entry.corpus)
    columns: dict[str, Any]
    if grading == "numerals":
        ranks = ranked_numbers(sheet, entry.decimal)
        columns = {rank: np.append(values, np.nan)[rows] for rank, values in ranks.items()}
    else:
        answers = [*map(str.strip, sheet.texts(sheet.require("pred"))), ""]
        given = [answers[row] for row in rows]
        if grading == "labels":
            columns = _labels(given, every_example, sheet)
        else:
            columns = score_answers(given, examples)
    answered = Run.of(entry.corpus, grading, examples, columns)
    record = provenance(settings=entry.model_dump(), tested_on=summarise_examples(tested_on))
    with atomic_folder(paths.results(entry.study, entry.corpus) / f"outside-{name}") as folder:
        write_cell(folder, entry.cell or name, replace(answered, provenance=record))


def _row_of_each(wanted: list[str], sheet: Sheet, allow_missing: bool) -> list[int]:
    """Find the sheet's row for each wanted id, or -1 where it has none."""
    row_of = {key: row for row, key in enumerate(distinct_ids(sheet))}
    known = set(wanted)
    unknown = [key for key in row_of if key not in known]
    missing = [key for key in wanted if key not in row_of]
    lacking = f"{len(missing)} of {len(wanted)} test ids are missing ({list_first_few(missing)})"
    if unknown:
        raise UserError(
            f"{sheet.place(row_of[unknown[0]])}: {len(unknown)} ids are unknown "
            f"({list_first_few(unknown)})"
            f"{f', and {lacking}' if missing else ''}. Use the ids that `numbench export` writes."
        )
    if missing and not allow_missing:
        raise UserError(
            f"{sheet.name}: {lacking}. Set `partial: true` to score only the others, as an export "
            "of one numeral a passage needs. Or add them, or set `allow_missing: true` to count "
            "them as wrong."
        )
    if missing:
        say(f"{sheet.name}: {lacking}, and count as wrong.")
    return [row_of.get(key, -1) for key in wanted]


def _labels(given: list[str], examples: pa.Table, sheet: Sheet) -> dict[str, pa.Array]:
    """Match each answer to a label. Any other is stored as none: it could hold corpus text."""
    labels = {label_key(label): label for label in examples["gold"].unique().to_pylist()}
    found = [labels.get(label_key(answer)) for answer in given]
    if None in found:
        say(f"{sheet.name}: {found.count(None)} answers are no label, and count as wrong.")
    return {"pred": pa.array(found, pa.string())}

"""A file of answers that a model gave elsewhere, graded as those that numbench asks for are."""

from fractions import Fraction
from pathlib import Path
from typing import cast, get_args

import pandas as pd

from numbench.corpora.files.answered import (
    ANSWER,
    QUESTION,
    Answered,
    answer_text,
    decimal_mark,
    find_column,
    read_rows,
)
from numbench.corpora.files.dialect import Dialect
from numbench.corpora.files.predictions import distinct_ids, open_predictions, read_rankings
from numbench.corpora.files.sheet import Sheet, as_text
from numbench.io.errors import UserError
from numbench.io.runs import Run, has_header, in_its_corpus, read_runs
from numbench.scoring.gradings.labels import LABELS
from numbench.tasks.labels import Labels
from numbench.tasks.problems.own import OwnQuestions, with_numbers
from numbench.tasks.problems.variants import Problem
from numbench.tasks.problems.word_problems import ProblemSet
from numbench.tasks.prompt import Reply
from numbench.tasks.task import TaskOptions
from numbench.tasks.written import Item
from numbench.text.accounts import read_quantity
from numbench.text.statements import Wanted

_REPLY = ("reply", "response", "pred", "prediction", "completion", "output")


def read_predictions(
    path: Path, dialect: Dialect, decimal: str | None = None, tolerance: Fraction = Fraction(0)
) -> Run:
    """Read a file that has its own answers: a stored run, ranked numerals, replies or labels."""
    if has_header(path):
        return _without_tolerance(read_runs([path])[0], tolerance)
    sheet = open_predictions(path, dialect)
    reply_at = find_column(sheet, _REPLY)
    if reply_at is None or find_column(sheet, ["pred_1", "format_version"]) is not None:
        run = in_its_corpus(read_rankings(path, sheet, decimal), path)
        return _without_tolerance(run, tolerance)
    if sheet.find("id") is not None:
        distinct_ids(sheet)
    answer_at = find_column(sheet, ("gold", *ANSWER))
    answer_at = sheet.require("gold") if answer_at is None else answer_at
    rows = read_rows(sheet, find_column(sheet, QUESTION), answer_at)
    replies = list(map(answer_text, sheet.column(reply_at)))
    decimal = decimal or decimal_mark(sheet.name, rows, None, "--decimal")
    if items := _items_of_skills(sheet, rows):
        return _graded(sheet, items, {}, replies, decimal, tolerance)
    if 2 * sum(read_quantity(row.answer, decimal) is not None for row in rows) >= len(rows):
        return _graded(sheet, *with_numbers(sheet, rows, decimal), replies, decimal, tolerance)
    return _without_tolerance(_labelled(sheet, rows, replies), tolerance)


def _without_tolerance(run: Run, tolerance: Fraction) -> Run:
    if tolerance:
        raise UserError(f"--tolerance is for a file of replies, and {run.task} is none.")
    return run


def _items_of_skills(sheet: Sheet, rows: list[Answered]) -> list[tuple[Answered, Item]]:
    """The items of a skill's transcript, which says what form each answer must have."""
    if (at := sheet.find("wanted")) is None:
        return []
    forms = [form or "number" for form in sheet.texts(at)]
    if not {*forms} <= {*get_args(Wanted)}:
        return []
    return [
        (row, Item(row.question, row.answer, wanted=cast(Wanted, form), id=row.id))
        for row, form in zip(rows, forms, strict=True)
    ]


def _graded(
    sheet: Sheet,
    pairs: list[tuple[Answered, Item]],
    left_out: dict[str, int],
    texts: list[str],
    decimal: str,
    tolerance: Fraction,
) -> Run:
    problems = ProblemSet([Problem(item) for _, item in pairs], decimal=decimal)
    task = OwnQuestions(sheet.name, TaskOptions(shots=0, tolerance=tolerance), problems)
    is_cut = [as_text(cell).lower() == "true" for cell in sheet.column(sheet.find("cut_short"))]
    replies = [Reply(texts[x.row], "cut_short" if is_cut[x.row] else "finished") for x, _ in pairs]
    run = task.run_of(task.grade("generate", replies))
    return Run(run.task, run.grading, run.records, {"left_out": left_out})


def _labelled(sheet: Sheet, rows: list[Answered], replies: list[str]) -> Run:
    """Grade answers that are mostly no numbers as labels, whatever their spelling."""
    if unlabelled := [row for row in rows if not row.answer]:
        raise UserError(f"{sheet.place(unlabelled[0].row)} has no right answer. Give it one.")
    labels = Labels((row.answer for row in rows), {})
    records = {
        "id": [row.id for row in rows],
        "group": [row.group or row.id for row in rows],
        "gold": [labels.names[labels.of_file(row.answer)] for row in rows],
        "pred": [labels.names[labels.of_file(reply)] for reply in replies],
    }
    return Run(sheet.name, LABELS.name, pd.DataFrame(records))

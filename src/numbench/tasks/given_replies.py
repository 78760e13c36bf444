"""A file of answers that a model gave elsewhere, graded as those that numbench asks for are."""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from pathlib import Path
from typing import TypedDict, cast, get_args

import pandas as pd

from numbench.corpora.files.answered import AnsweredQuestion, cell_text, decimal_mark, read_rows
from numbench.corpora.files.predictions import distinct_ids, open_predictions, read_rankings
from numbench.corpora.files.question_columns import (
    ANSWER,
    QUESTION,
    REPLY,
    NamedColumns,
    QuestionColumns,
    find_column,
)
from numbench.corpora.files.sheet import Dialect, Sheet, as_text
from numbench.io.errors import UserError, say
from numbench.io.files import write_json_lines
from numbench.io.outputs import check_output, guarded_output
from numbench.io.runs import Run, has_header, in_its_corpus, read_runs
from numbench.scoring.gradings.labels import LABELS
from numbench.scoring.summary import Summary, summarise
from numbench.tasks.item import Item
from numbench.tasks.labels import Labels
from numbench.tasks.problems.own import OwnQuestions, only_number, with_numbers
from numbench.tasks.problems.variants import Problem
from numbench.tasks.problems.word_problems import ProblemSet
from numbench.tasks.prompt import Reply
from numbench.tasks.task import TaskOptions
from numbench.tasks.written import GivenItems, WrittenTask
from numbench.text.asked import Wanted
from numbench.text.parsing import parse_number
from numbench.text.quantities import find_quantities

_NONE_NAMED = NamedColumns()


class GradedRow(TypedDict):
    """A row of the file that `numbench score --output` writes."""

    id: str
    answer: str | float
    read: str | float | None
    correct: bool


def score_file(
    file: Path,
    dialect: Dialect,
    columns: NamedColumns,
    decimal: str | None,
    tolerance: float,
    output: Path | None,
) -> Summary:
    """Return a file's metrics. What was read in each row, and its grade, go to `output`."""
    if output:
        if output.suffix.lower() != ".jsonl":
            raise UserError(f"--output: {output} must end in .jsonl.")
        check_output(output, [file])
    run = read_predictions(file, dialect, decimal, Fraction(str(tolerance)), columns)
    if output:
        with guarded_output(output, [file]) as draft:
            write_json_lines(draft, graded_rows(run))
        say(f"Wrote what was read in each row to {output}.")
    return {**summarise({"file": [run]})["file"], **run.provenance.get("left_out", {})}


def read_predictions(
    path: Path,
    dialect: Dialect,
    decimal: str | None = None,
    tolerance: Fraction = Fraction(0),
    named: NamedColumns = _NONE_NAMED,
) -> Run:
    """Read a file that has its own answers: a stored run, ranked numerals, replies or labels."""
    if has_header(path) and not any(named):
        return _without_tolerance(read_runs([path])[0], tolerance)
    sheet = open_predictions(path, dialect, named.keys)
    reply_at = find_column(sheet, REPLY, named.reply)
    is_ranked = reply_at is None or find_column(sheet, ["pred_1", "format_version"]) is not None
    if is_ranked and not any(named) and not _lacks_only_replies(sheet):
        run = in_its_corpus(read_rankings(path, sheet, decimal), path)
        return _without_tolerance(run, tolerance)
    answer_at = find_column(sheet, ("gold", *ANSWER), named.answer)
    if answer_at is None or reply_at is None:
        missing = "answer" if answer_at is None else "reply"
        raise UserError(
            f"{sheet.name} has no column '{missing}'. Its columns are {', '.join(sheet.columns)}. "
            f"Name one with --{missing}."
        )
    if sheet.find("id") is not None:
        distinct_ids(sheet)
    question_at = find_column(sheet, QUESTION, named.question)
    columns = QuestionColumns.around(sheet, question_at, answer_at, named)._replace(equation=None)
    say(f"{sheet.name}: {columns.in_words(sheet)}, reply column '{sheet.columns[reply_at]}'.")
    rows, replies = read_rows(sheet, columns), _replies(sheet, reply_at)
    decimal = decimal or decimal_mark(sheet.name, rows, "--decimal") or "point"
    options = TaskOptions(shots=0, tolerance=tolerance)
    if items := _items_of_skills(sheet, rows):
        run = _graded(GivenItems(sheet.name, options, items), replies, {})
        if (at := sheet.find("stretch")) is not None:  # A drill's longer items are scored apart.
            run.records["stretch"] = list(map(parse_number, sheet.column(at)))
        return run
    if _are_labels(rows, decimal):
        return _without_tolerance(_labelled(sheet, rows, replies), tolerance)
    pairs, left_out = with_numbers(sheet, rows, decimal)
    forms = sheet.texts(at) if (at := sheet.find("wanted")) is not None else []
    scaled = {row.row for row, form in zip(rows, forms, strict=False) if form == "scaled"}
    items = [replace(item, wanted="scaled") if row.row in scaled else item for row, item in pairs]
    task = OwnQuestions(sheet.name, options, ProblemSet(list(map(Problem, items))))
    return _graded(task, [replies[row.row] for row, _ in pairs], left_out)


def graded_rows(run: Run) -> Iterator[GradedRow]:
    """Yield each example's id, right answer, the answer that was read, and its grade."""
    records = run.records
    if not (given := [name for name in ("read", "pred_1", "pred") if name in records]):
        raise UserError(f"--output: {run.task} holds scores, and no answers. Leave it out.")
    read = records[given[0]]
    correct = records["correct"] if "correct" in records else read == records["gold"]
    rows = pd.DataFrame({"id": records["id"], "answer": records["gold"], "read": read})
    rows = rows.assign(correct=correct.astype(bool)).astype(object)
    yield from rows.where(rows.notna(), None).to_dict("records")


def _lacks_only_replies(sheet: Sheet) -> bool:
    """Tell whether a table has questions and answers, and lacks only a column of replies."""
    return find_column(sheet, ["gold", "pred_1"]) is None and find_column(sheet, ANSWER) is not None


def _without_tolerance(run: Run, tolerance: Fraction) -> Run:
    if tolerance:
        raise UserError(f"--tolerance is for a file of replies, and {run.task} is none.")
    return run


def _replies(sheet: Sheet, reply_at: int) -> list[Reply]:
    cells = zip(sheet.column(reply_at), sheet.column(sheet.find("cut_short")), strict=True)
    return [
        Reply(cell_text(text), "cut_short" if as_text(is_cut).lower() == "true" else "finished")
        for text, is_cut in cells
    ]


def _items_of_skills(sheet: Sheet, rows: list[AnsweredQuestion]) -> list[Item]:
    """Return the items of a skill's transcript, which says what form each answer must have."""
    if (at := sheet.find("wanted")) is None:
        return []
    forms = [form or "number" for form in sheet.texts(at)]
    if not {*forms} <= {*get_args(Wanted)} - {"scaled"}:
        return []
    return [
        Item(row.question, row.answer, wanted=cast(Wanted, form), id=row.id)
        for row, form in zip(rows, forms, strict=True)
    ]


def _graded(task: WrittenTask, replies: list[Reply], left_out: dict[str, int]) -> Run:
    run = task.run_of(task.grade("generate", replies))
    return Run(run.task, run.grading, run.records, {"left_out": left_out})


def _are_labels(rows: list[AnsweredQuestion], decimal: str) -> bool:
    """Tell whether most answers are classes: they hold no amount, or a few of them recur."""
    others = [row for row in rows if not only_number(row, decimal)]
    if 2 * len(others) <= len(rows):
        return False
    recur = 2 * len({row.answers for row in others}) <= len(others)
    with_amounts = sum(any(x.role != "name" for x in find_quantities(row.answer)) for row in others)
    return recur or 2 * with_amounts < len(others)


def _labelled(sheet: Sheet, rows: list[AnsweredQuestion], replies: list[Reply]) -> Run:
    """Grade answers that are mostly no numbers as labels, whatever their spelling."""
    if unclear := [row for row in rows if len(row.answers) != 1]:
        fault = "several right answers" if unclear[0].answers else "no right answer"
        raise UserError(f"{sheet.place(unclear[0].row)} has {fault}. Give it one.")
    say(f"{sheet.name}: most answers are no numbers, so they are compared as labels.")
    labels = Labels((row.answer for row in rows), {})
    records = {
        "id": [row.id for row in rows],
        "group": [row.group or row.id for row in rows],
        "gold": [labels.names[labels.of_file(row.answer)] for row in rows],
        "pred": [labels.names[labels.of_file(reply.text)] for reply in replies],
    }
    return Run(sheet.name, LABELS.name, pd.DataFrame(records))

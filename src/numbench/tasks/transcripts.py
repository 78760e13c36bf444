"""Grade a transcript's replies again, without the corpus, the file or the class of its task."""

from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple, TypedDict

import pyarrow as pa

from numbench.io.importing import is_import_path
from numbench.io.runs import Run
from numbench.scoring.gradings.numerals import NUMERALS
from numbench.tasks.hidden_numerals import grade_guesses, spell_guesses
from numbench.tasks.item import Item
from numbench.tasks.numersense import WORD_VALUES
from numbench.tasks.problems.word_problems import ProblemSet, WordProblems
from numbench.tasks.prompt import Reply
from numbench.tasks.registry import is_generated
from numbench.tasks.task import Columns, Task, TaskOptions, TranscriptRow
from numbench.tasks.written import GivenItems, WrittenTask, as_columns
from numbench.text.expected import read_gold_answer
from numbench.text.numerals import MASK
from numbench.text.question import Question

_GRADING_METHODS = ("grade", "grade_reply", "read", "is_correct")


class GradingFacts(TypedDict, total=False):
    """What grading needs of a task besides its transcript. Releases before 0.4 stored none."""

    has_own_grading: bool  # Whether a user's class reads replies in a way of its own.
    decimal: str
    instruction: str
    solved_answers: list[list[str]]


class Exchange(NamedTuple):
    """A row of a transcript, with the two facts of its record that it lacks."""

    row: TranscriptRow
    gold: str | float
    is_refused: bool

    @property
    def reply(self) -> Reply:
        if self.is_refused:
            return Reply(self.row["reply"], "refused")
        return Reply(self.row["reply"], "cut_short" if self.row["cut_short"] else "finished")


def grading_facts(task: Task) -> GradingFacts:
    """Return what must be stored beside a task's transcript so that it can be graded again."""
    has_own_grading = is_import_path(task.name) and any(
        getattr(type(task), name, None) is not getattr(WrittenTask, name)
        for name in _GRADING_METHODS
    )
    facts = GradingFacts(has_own_grading=has_own_grading)
    if isinstance(task, WrittenTask):
        facts["decimal"], facts["instruction"] = task.asked[0].decimal, task.instruction
        facts["solved_answers"] = [list(map(str, values)) for values in task.solved_answers]
    return facts


def exchanges_of(run: Run, transcript: Sequence[TranscriptRow]) -> list[Exchange]:
    """Pair each row of a transcript with its record."""
    records = run.records
    refused = records["refused"].tolist() if "refused" in records else [False] * len(records)
    return [Exchange(*x) for x in zip(transcript, records["gold"].tolist(), refused, strict=True)]


def grade_again(
    run: Run, transcript: Sequence[TranscriptRow], facts: GradingFacts, tolerance: Fraction
) -> tuple[Run, list[TranscriptRow]]:
    """Return a run and its transcript with every reply read and graded by today's rules."""
    columns, rows = grade_exchanges(run, exchanges_of(run, transcript), facts, tolerance)
    old, new = run.records, Run.of(run.task, run.grading, pa.table({}), columns).records
    if "solved_answers" not in facts and {"read", "echoed"} <= {*old}:
        # Only the old record knows whether a wrong answer was that of a solved example.
        new["echoed"] |= old["echoed"] & ~new["correct"] & (old["read"] == new["read"])
    return run.with_records(old.assign(**{name: new[name] for name in new})), rows


def grade_exchanges(
    run: Run, exchanges: Sequence[Exchange], facts: GradingFacts, tolerance: Fraction
) -> tuple[Columns, list[TranscriptRow]]:
    """Grade replies to the task of `run`. Return the columns of their records, and their rows."""
    if run.grading == NUMERALS.name:
        columns, reads, are_correct = _grade_guesses(run.task, exchanges)
    else:
        task = _grader(run, facts, tolerance)
        graded = [task.grade_reply(x.reply, _item(x, facts)) for x in exchanges]
        reads, are_correct = [x["read"] for x in graded], [x["correct"] for x in graded]
        columns = as_columns(graded)
    rows: list[TranscriptRow] = [
        {**exchange.row, "read": read, "correct": is_correct}
        for exchange, read, is_correct in zip(exchanges, reads, are_correct, strict=True)
    ]
    return columns, rows


def _grade_guesses(
    task: str, exchanges: Sequence[Exchange]
) -> tuple[Columns, list[str | None], list[bool]]:
    choices = WORD_VALUES if task == "numersense" else {}
    sides = [x.row["question"].partition(MASK) for x in exchanges]
    gaps = [Question(before, after, choices) for before, _, after in sides]
    replies, golds = [x.reply for x in exchanges], [float(x.gold) for x in exchanges]
    columns = grade_guesses(gaps, replies, golds)
    return columns, list(map(spell_guesses, gaps, replies)), (columns["pred_1"] == golds).tolist()


def _grader(run: Run, facts: GradingFacts, tolerance: Fraction) -> WrittenTask:
    """Return a task without items that grades a reply as the run's task does."""
    options = TaskOptions(shots=0, tolerance=tolerance)
    task: WrittenTask
    if is_generated(run.task) or is_import_path(run.task):
        task = GivenItems(run.task, options, [])
    else:
        task = WordProblems(run.task, options, ProblemSet([]))
        task.reports_slips = "wrong_sign" in run.records
    task.instruction = facts.get("instruction", task.instruction)
    task.solved_answers = [tuple(map(Fraction, x)) for x in facts.get("solved_answers", [])]
    if "chance" in run.records:
        task.chance = run.records["chance"].iloc[0]
    return task


def _item(exchange: Exchange, facts: GradingFacts) -> Item:
    row, decimal = exchange.row, facts.get("decimal", "point")
    written = str(row["answer"])  # As its file has it, such as `20%`.
    return Item(
        row["question"],
        str(exchange.gold),
        wanted=row.get("wanted", "number"),
        context=row.get("context", ""),
        scale=row.get("scale", ""),
        written=written if read_gold_answer(written, decimal) else "",
        decimal=decimal,
    )

"""A user's own questions, whose answers and replies are read as people mean them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from numbench.corpora.files.answered import AnsweredQuestion
from numbench.corpora.files.predictions import list_first_few
from numbench.corpora.files.sheet import Sheet
from numbench.io.errors import UserError, say
from numbench.tasks.item import Item
from numbench.tasks.problems.variants import Problem
from numbench.tasks.problems.word_problems import ProblemSet, WordProblems
from numbench.tasks.task import TaskOptions
from numbench.tasks.written import MOST_QUESTIONS
from numbench.text.asked import Asked
from numbench.text.equations import parse_equation
from numbench.text.expected import Expected, read_gold_answer, read_scale
from numbench.text.notation import to_plain
from numbench.text.numerals import format_exact
from numbench.text.quantities import Quantity
from numbench.text.replies import NOTATIONS

_SPARE = ("train", "validation")


class OwnQuestions(WordProblems):
    """The questions of a user's file."""


def own_questions(
    name: str, options: TaskOptions, sheet: Sheet, rows: Sequence[AnsweredQuestion], decimal: str
) -> OwnQuestions:
    """Score every row or, if the file has splits, those that are not for training."""
    if not options.limit and sum(row.split not in _SPARE for row in rows) > MOST_QUESTIONS:
        raise UserError(f"{name} has more than {MOST_QUESTIONS:,} questions. Set --limit.")
    if unasked := [row for row in rows if not row.question and row.answer]:
        raise UserError(f"{sheet.place(unasked[0].row)} has an answer and no question. Mend it.")
    pairs, left_out = with_numbers(sheet, [row for row in rows if row.question], decimal)
    splits = {row.split for row, _ in pairs}
    held_back = [x for x in _SPARE if x in splits and x != options.split and options.split != "all"]
    if not splits - {*held_back}:  # Then the last of them is what can be scored.
        held_back.pop()
    spare = {
        split: [_as_solved(x) for row, x in pairs if row.split == split] for split in held_back
    }
    scored = [pair for pair in pairs if pair[0].split not in held_back]
    if options.split == "validation":
        scored = [pair for pair in scored if pair[0].split == "validation"]
    if not scored:
        raise UserError(f"--split: {name} has no validation rows. Leave it out.")
    if held_back:
        say(f"{sheet.name}: the rows of its {' and '.join(held_back)} split are not scored.")
    problems = ProblemSet(list(_problems(sheet, scored)), spare, "", left_out)
    return OwnQuestions(name, replace(options, split=None), problems)


def with_numbers(
    sheet: Sheet, rows: Sequence[AnsweredQuestion], decimal: str
) -> tuple[list[tuple[AnsweredQuestion, Item]], dict[str, int]]:
    """Make an item of each row whose answer is a number. Name the others, and count them."""
    pairs, others = [], []
    for row in rows:
        if read_scale(row.scale) is None:
            raise UserError(
                f"{sheet.place(row.row)}: the scale is {row.scale[:30]!r}. Write thousand, "
                "million, billion, percent or nothing. If the column is no scale, rename it."
            )
        if (number := only_number(row, decimal)) is None:
            others.append(row)
        else:
            pairs.append((row, _item(row, number, decimal)))
    named = list_first_few([f"{sheet.place(x.row)} ({x.answer[:30]!r})" for x in others[:6]])
    if not pairs:
        raise UserError(
            f"{sheet.name} has no answer that is a number, and only one. It has: {named}. Name "
            "another column with --answer, or hide the numerals of one with --text."
        )
    if others:
        say(
            f"{len(others):,} of {len(rows):,} answers are not one number, and are not scored: "
            f"{named}."
        )
    return pairs, {"n_not_a_number": len(others)}


def only_number(row: AnsweredQuestion, decimal: str) -> Quantity | None:
    """Return a row's answer, if it is a number. Those of a list must all be the same one."""
    numbers = [read_gold_answer(answer, decimal) for answer in row.answers]
    if not (numbers and (first := numbers[0])):
        return None
    return first if all(x and x.value == first.value for x in numbers[1:]) else None


def _item(row: AnsweredQuestion, number: Quantity, decimal: str) -> Item:
    value = Expected.of(number, Asked(), scale=row.scale).value
    return Item(
        row.question,
        format_exact(value),
        id=row.id,
        group=row.group or row.context or row.question or row.id,
        context=row.context,
        scale=row.scale,
        written=row.answers[0],
        decimal=decimal,
    )


def _as_solved(item: Item) -> Item:
    """Show a percentage as one, and a decimal comma as the file has it."""
    written = item.written_like(item.values[0])
    return item if written == item.answer else replace(item, working=written)


def _problems(sheet: Sheet, pairs: Sequence[tuple[AnsweredQuestion, Item]]) -> Iterator[Problem]:
    unusable = []
    for row, item in pairs:
        written = to_plain(row.equation, NOTATIONS[item.decimal]) if row.equation else ""
        equation = parse_equation(written) if written else None
        if written and not (equation and (equation.answer,) == item.values):
            unusable.append(row.row)
        yield Problem(item, equation)
    if unusable:
        say(
            f"{len(unusable):,} equations cannot be read, or do not give their row's answer, so "
            f"those rows are not redrawn: {list_first_few(list(map(sheet.place, unusable[:6])))}."
        )

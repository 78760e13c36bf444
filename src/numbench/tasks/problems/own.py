"""A user's own questions, whose answers and replies are read as people mean them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction

from numbench.corpora.files.answered import Answered
from numbench.corpora.files.predictions import list_first_few
from numbench.corpora.files.sheet import Sheet
from numbench.io.errors import UserError, say
from numbench.tasks.problems.variants import Problem
from numbench.tasks.problems.word_problems import ProblemSet, WordProblems
from numbench.tasks.prompt import Reply
from numbench.tasks.task import TaskOptions
from numbench.tasks.written import MOST_QUESTIONS, Item
from numbench.text.accounts import as_plain_numbers, is_percentage, read_quantity
from numbench.text.equations import parse_equation
from numbench.text.exact import format_exact

_SPARE = ("train", "validation")


class OwnQuestions(WordProblems):
    """Where only one of an answer and a reply is a percentage, 20% is both 0.2 and 20."""

    def read(self, reply: Reply, item: Item) -> str | None:
        if item.wanted != "number":  # It is from the transcript of a skill.
            return super().read(reply, item)
        text = as_plain_numbers(reply.text, self._problems.decimal)
        if (read := super().read(reply._replace(text=text), item)) is None:
            return None
        number = Fraction(read)
        are_percent = is_percentage(number, text), bool(item.details.get("percent"))
        readings = [number / 100] * any(are_percent) + [number] * (not all(are_percent))
        return format_exact(min(readings, key=lambda value: abs(value - item.values[0])))


def own_questions(
    name: str, options: TaskOptions, sheet: Sheet, rows: Sequence[Answered], decimal: str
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
    spare = {split: [_as_solved(*x) for x in pairs if x[0].split == split] for split in held_back}
    scored = [pair for pair in pairs if pair[0].split not in held_back]
    if options.split == "validation":
        scored = [pair for pair in scored if pair[0].split == "validation"]
    if not scored:
        raise UserError(f"--split: {name} has no validation rows. Leave it out.")
    if held_back:
        say(f"{sheet.name}: the rows of its {' and '.join(held_back)} split are not scored.")
    problems = ProblemSet(list(_problems(sheet, scored, decimal)), spare, "", left_out, decimal)
    return OwnQuestions(name, replace(options, split=None), problems)


def with_numbers(
    sheet: Sheet, rows: Sequence[Answered], decimal: str
) -> tuple[list[tuple[Answered, Item]], dict[str, int]]:
    """Make an item of each row whose answer is a number. Name the others, and count them."""
    pairs, others = [], []
    for row in rows:
        if (quantity := read_quantity(row.answer, decimal)) is None:
            others.append(row)
            continue
        question = "\n".join(filter(None, [row.context, row.question]))
        details = {"percent": True} if quantity.is_percent else {}
        answer, group = format_exact(quantity.value), row.group or row.context or question or row.id
        pairs.append((row, Item(question, answer, details, id=row.id, group=group)))
    named = list_first_few([f"{sheet.place(x.row)} ({x.answer[:30]!r})" for x in others[:6]])
    if not pairs:
        raise UserError(
            f"{sheet.name} has no answer that is a number. It has: {named}. Name another column "
            "with --answer, or hide the numerals of one with --text."
        )
    if others:
        say(f"{len(others):,} of {len(rows):,} answers are no number, and are not scored: {named}.")
    return pairs, {"n_not_a_number": len(others)}


def _as_solved(row: Answered, item: Item) -> Item:
    """Show a percentage as the file writes it."""
    return replace(item, working=row.answer) if item.details else item


def _problems(
    sheet: Sheet, pairs: Sequence[tuple[Answered, Item]], decimal: str
) -> Iterator[Problem]:
    unusable = []
    for row, item in pairs:
        written = row.equation.replace(",", ".") if decimal == "comma" else row.equation
        equation = parse_equation(written)
        if written and not (equation and (equation.answer,) == item.values):
            unusable.append(row.row)
        yield Problem(item, equation)
    if unusable:
        say(
            f"{len(unusable):,} equations cannot be read, or do not give their row's answer, so "
            f"those rows are not redrawn: {list_first_few(list(map(sheet.place, unusable[:6])))}."
        )

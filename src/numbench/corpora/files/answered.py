"""A user's table of questions whose answers are numbers."""

from collections.abc import Iterator, Sequence
from itertools import repeat
from typing import Any, NamedTuple

from numbench.corpora.files.columns import Columns
from numbench.corpora.files.predictions import ROW_ID
from numbench.corpora.files.questions import FLAT, nested_questions, question_layout
from numbench.corpora.files.sheet import Sheet, as_text, column_key
from numbench.corpora.notations import find_notation
from numbench.corpora.splits import split_named
from numbench.io.errors import UserError
from numbench.text.written import decimal_marks

# The names that each column can have, the likeliest first.
QUESTION = ("question", "questions", "problem")
ANSWER = ("answer", "answers", "answers.text", "final_answer", "gold", "solution")
_CONTEXT = ("context", "passage", "body")
KNOWN = {column_key(name) for name in (*QUESTION, *ANSWER, *_CONTEXT, "equation")}


class Answered(NamedTuple):
    """A row, with its answer as it is written."""

    id: str
    question: str
    answer: str
    context: str = ""
    equation: str = ""
    group: str = ""
    split: str = ""
    row: int = 0  # Of the sheet.


def find_column(sheet: Sheet, names: Sequence[str], wanted: str | None = None) -> int | None:
    """The index of the column that is `wanted`, or else of the first of `names` that there is."""
    if wanted is not None:
        return sheet.require(wanted)
    return next((at for at in map(sheet.find, names) if at is not None), None)


def read_answered(sheet: Sheet, question: str | None, answer: str | None) -> list[Answered] | None:
    """Read a table's questions, from the columns named or found. It is None if it has none."""
    if question_layout(sheet, is_text_named=False) not in (None, FLAT):
        return [
            Answered(ROW_ID.format(place), asked, right, context, row=row)
            for place, (row, context, asked, right) in enumerate(nested_questions(sheet))
        ]
    asked_at, answer_at = find_column(sheet, QUESTION, question), find_column(sheet, ANSWER, answer)
    if asked_at is None or answer_at is None:
        if question or answer:
            missing = "question" if asked_at is None else "answer"
            raise UserError(f"{sheet.name} has no column '{missing}'. Name it with --{missing}.")
        return None
    return read_rows(sheet, asked_at, answer_at)


def read_rows(sheet: Sheet, asked_at: int | None, answer_at: int) -> list[Answered]:
    """Read every row. Its id is its own if each row has another, and otherwise its place."""

    def texts(at: int | None) -> Iterator[str]:
        return repeat("") if at is None else (as_text(x).strip() for x in sheet.column(at))

    sheet.refuse_spill()
    places = range(len(sheet.records))
    ids = [key for key, _ in zip(texts(sheet.find("id")), places, strict=False)]
    return list(
        map(
            Answered,
            ids if all(ids) and len({*ids}) == len(ids) else map(ROW_ID.format, places),
            texts(asked_at),
            map(answer_text, sheet.column(answer_at)),
            texts(find_column(sheet, _CONTEXT)),
            texts(sheet.find("equation")),
            texts(sheet.find("group")),
            (split_named(column_key(name)) for name in texts(Columns(sheet).split(None))),
            places,
        )
    )


def answer_text(cell: Any) -> str:
    """A cell as text: a list's first item, and a float to the 15 digits of a spreadsheet."""
    if isinstance(cell, dict) and "text" in cell:
        return answer_text(cell["text"])
    if isinstance(cell, list):
        return answer_text(cell[0]) if cell else ""
    if isinstance(cell, float) and as_text(cell) and not cell.is_integer():
        return f"{cell:.15g}"
    return as_text(cell).strip()


def decimal_mark(name: str, rows: Sequence[Answered], locale: str | None, flag: str) -> str:
    """Tell `point` or `comma`, by a locale or else by the answers. A mixture is refused."""
    if locale:
        return "comma" if find_notation([], name, locale).decimal == "," else "point"
    marks = decimal_marks(row.answer.strip("()") for row in rows)
    if len(marks) > 1:
        raise UserError(
            f"{name} has both {marks['point']!r} and {marks['comma']!r} as answers. Write them "
            f"with one decimal mark, or set {flag}."
        )
    return next(iter(marks), "point")

"""Read a user's table of questions whose answers are numbers."""

from collections.abc import Iterator, Sequence
from itertools import repeat
from typing import Any, NamedTuple

from numbench.corpora.files.columns import ColumnChooser
from numbench.corpora.files.predictions import ROW_ID
from numbench.corpora.files.question_columns import NamedColumns, QuestionColumns, choose_columns
from numbench.corpora.files.questions import FLAT, nested_questions, question_layout
from numbench.corpora.files.sheet import Sheet, as_list, as_text, column_key
from numbench.corpora.notations import find_notation
from numbench.corpora.splits import split_named
from numbench.io.errors import UserError, say
from numbench.text.parsing import decimal_marks


class AnsweredQuestion(NamedTuple):
    """A question with its gold answers as they are written. Most have one."""

    id: str
    question: str
    answers: tuple[str, ...]
    context: str = ""
    scale: str = ""
    equation: str = ""
    group: str = ""
    split: str = ""
    row: int = 0  # Of the sheet.

    @property
    def answer(self) -> str:
        """All of its answers, for a message."""
        return "; ".join(self.answers)


def read_answered(sheet: Sheet, named: NamedColumns) -> list[AnsweredQuestion] | None:
    """Read a table's questions, from the columns named or found. Return None if it has none."""
    if (layout := question_layout(sheet, is_text_named=False)) not in (None, FLAT):
        say(f"{sheet.name} is asked as questions, which are in {layout}.")
        return [
            AnsweredQuestion(ROW_ID.format(place), asked, answers_in(right), context, row=row)
            for place, (row, context, asked, right) in enumerate(nested_questions(sheet))
        ]
    if (columns := choose_columns(sheet, named)) is None:
        return None
    say(f"{sheet.name} is asked as questions: {columns.in_words(sheet)}.")
    return read_rows(sheet, columns)


def read_rows(sheet: Sheet, columns: QuestionColumns) -> list[AnsweredQuestion]:
    """Read each row as a question. Use its `id` if all ids differ, and otherwise its position."""

    def texts(at: int | None) -> Iterator[str]:
        return repeat("") if at is None else (as_text(x).strip() for x in sheet.column(at))

    sheet.refuse_spill()
    places = range(len(sheet.records))
    ids = [key for key, _ in zip(texts(sheet.find("id")), places, strict=False)]
    parts = zip(*(map(_context_text, sheet.column(at)) for at in columns.context), strict=True)
    return list(
        map(
            AnsweredQuestion,
            ids if all(ids) and len({*ids}) == len(ids) else map(ROW_ID.format, places),
            texts(columns.question),
            map(answers_in, sheet.column(columns.answer)),
            ("\n\n".join(filter(None, x)) for x in parts) if columns.context else repeat(""),
            texts(columns.scale),
            texts(columns.equation),
            texts(sheet.find("group")),
            (split_named(column_key(name)) for name in texts(ColumnChooser(sheet).split(None))),
            places,
        )
    )


def answers_in(cell: Any) -> tuple[str, ...]:
    """Return a cell's distinct answers, of which a list can have several."""
    if isinstance(cell, dict) and "text" in cell:
        return answers_in(cell["text"])
    # `[1,250]` is more likely one number than two.
    is_one_number = isinstance(cell, str) and not any(sign in cell for sign in " '\"")
    if not is_one_number and (listed := as_list(cell)) is not None:
        return tuple(dict.fromkeys(answer for part in listed for answer in answers_in(part)))
    return (text,) if (text := cell_text(cell)) else ()


def cell_text(cell: Any) -> str:
    """Return a cell as text: a float to a spreadsheet's 15 digits, a list one item a line."""
    if isinstance(cell, dict) and "text" in cell:
        return cell_text(cell["text"])
    if isinstance(cell, list):
        return "\n".join(map(cell_text, cell))
    if isinstance(cell, float) and as_text(cell) and not cell.is_integer():
        return f"{cell:.15g}"
    return as_text(cell).strip()


def decimal_mark(name: str, rows: Sequence[AnsweredQuestion], flag: str) -> str | None:
    """Return `point` or `comma` if the answers show which is the decimal mark. Refuse both."""
    marks = decimal_marks(answer.strip("()") for row in rows for answer in row.answers)
    if len(marks) > 1:
        raise UserError(
            f"{name} has both {marks['point']!r} and {marks['comma']!r} as answers. Write them "
            f"with one decimal mark, or set {flag}."
        )
    return next(iter(marks), None)


def decimal_mark_of_questions(
    name: str, rows: Sequence[AnsweredQuestion], locale: str | None
) -> str:
    """Return `point` or `comma`, by a locale, or else the answers, or else the questions."""
    if not locale and (mark := decimal_mark(name, rows, "--locale")):
        return mark
    texts = [] if locale else {text for row in rows for text in (row.context, row.question)}
    return "comma" if find_notation(sorted(texts), name, locale).decimal == "," else "point"


def _context_text(cell: Any) -> str:
    """Return a context as text. A table that is a list of rows gets a line for each."""
    if isinstance(cell, list) and cell and all(isinstance(row, list) for row in cell):
        return "\n".join(f"| {' | '.join(map(cell_text, row))} |" for row in cell)
    return cell_text(cell)

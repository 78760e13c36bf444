"""Choose the question, answer and context columns of a user's table."""

import re
from collections.abc import Callable, Sequence
from itertools import islice
from typing import NamedTuple, Self

from numbench.corpora.files.columns import NO_COLUMN
from numbench.corpora.files.sheet import Sheet, as_text, column_key
from numbench.io.errors import UserError
from numbench.text.expected import read_gold_answer

# The names that each column can have, the likeliest first.
QUESTION = ("question", "questions", "problem")
ANSWER = ("answer", "answers", "answers.text", "final_answer", "gold", "solution")
REPLY = ("reply", "response", "pred", "prediction", "completion", "output")
_CONTEXT = {"context", "passage", "body"}
# A column of such a name is a context if it has text, and not just a file's name or a number.
_LIKELY_CONTEXT = {"document", "table", "paragraph", "paragraphs", "pretext", "posttext"}
KNOWN = {*map(column_key, (*QUESTION, *ANSWER, "equation")), *_CONTEXT}
# Long text that gives the answer away, or that some model wrote or was shown.
_NEVER_SHOWN = re.compile(
    "answer|solution|rationale|explanation|reasoning|justification|derivation|working|steps|"
    f"equation|formula|program|prompt|{'|'.join(REPLY)}"
)
_ROWS_SAMPLED = 200
_MOST_CLASSES = 5


class NamedColumns(NamedTuple):
    """The columns that a user has named."""

    question: str | None = None
    answer: str | None = None
    context: Sequence[str] = ()
    reply: str | None = None

    @property
    def keys(self) -> set[str]:
        """The named columns' keys, by which a header is recognised. Column numbers are left out."""
        names = [self.question, self.answer, self.reply, *self.context]
        return {column_key(x) for x in names if x and not x.isdigit() and x != NO_COLUMN}


class QuestionColumns(NamedTuple):
    """The index of each column that is read."""

    question: int | None
    answer: int
    context: Sequence[int]
    scale: int | None
    equation: int | None

    @classmethod
    def around(cls, sheet: Sheet, question: int | None, answer: int, named: NamedColumns) -> Self:
        """Find the context, scale and equation columns that go with a question and an answer."""
        context = [at for at in _context(sheet, named.context) if at not in (question, answer)]
        return cls(question, answer, context, sheet.find("scale"), sheet.find("equation"))

    def in_words(self, sheet: Sheet) -> str:
        roles = [("context", at) for at in self.context]
        roles += [
            (role, getattr(self, role)) for role in ("question", "answer", "scale", "equation")
        ]
        return ", ".join(
            f"{role} column '{sheet.columns[at]}'" for role, at in roles if at is not None
        )


def find_column(sheet: Sheet, names: Sequence[str], wanted: str | None = None) -> int | None:
    """Return the index of the `wanted` column, or else of the first of `names` that exists."""
    if wanted is not None:
        return sheet.require(wanted)
    return next((at for at in map(sheet.find, names) if at is not None), None)


def choose_columns(sheet: Sheet, named: NamedColumns) -> QuestionColumns | None:
    """Choose the columns by name or else by content. Return None if there are no questions."""
    question = find_column(sheet, QUESTION, named.question)
    answer = find_column(sheet, ANSWER, named.answer)
    if not any(named) and (question is None or answer is None):
        question, answer = _by_content(sheet, question, answer)
        if question is None or answer is None:
            return None
    if question is None or answer is None:
        missing = "question" if question is None else "answer"
        raise UserError(f"{sheet.name} has no column '{missing}'. Name it with --{missing}.")
    columns = QuestionColumns.around(sheet, question, answer, named)
    if not named.context:
        _refuse_unread_text(sheet, columns)
    return columns


def _context(sheet: Sheet, named: Sequence[str]) -> list[int]:
    if list(named) == [NO_COLUMN] and sheet.find(NO_COLUMN) is None:
        return []
    if named:
        return list(dict.fromkeys(map(sheet.require, named)))
    return [
        at
        for at, key in enumerate(map(column_key, sheet.columns))
        if key in _CONTEXT or (key in _LIKELY_CONTEXT and _mostly_holds(sheet, at, _has_words))
    ]


def _by_content(
    sheet: Sheet, question: int | None, answer: int | None
) -> tuple[int | None, int | None]:
    """Find a column of questions and one of numbers. Refuse a table where that is unclear."""
    places = range(len(sheet.columns))
    asking = [at for at in places if _mostly_holds(sheet, at, _is_question)]
    questions = asking if question is None else [question]
    answers = [at for at in places if _holds_answers(sheet, at)] if answer is None else [answer]
    is_pair = len(places) == 2 and len(answers) == 1
    if is_pair and len(questions) == 1 and questions != answers:
        return questions[0], answers[0]
    is_nested = question is not None and isinstance(next(sheet.column(question)), list)
    if (questions and answers) or (is_pair and sheet.columns == ["1", "2"]) or is_nested:
        raise UserError(
            f"{sheet.name} may hold questions and their answers. Its columns are "
            f"{', '.join(sheet.columns)}. To ask them, give each a row, and name the columns with "
            "--question and --answer. To hide the numerals of one, name it with --text."
        )
    return None, None


def _holds_answers(sheet: Sheet, at: int) -> bool:
    """Return whether a column has numbers that are no ids, and no labels such as 0 and 1."""
    if re.search(r"(?i)(?:\b|_)(?:id|index|idx|label)\b", sheet.columns[at]):
        return False
    if not _mostly_holds(sheet, at, lambda text: read_gold_answer(text) is not None):
        return False
    cells = _sample(sheet, at)
    counts_rows = any(cells == [str(x + first) for x in range(len(cells))] for first in (0, 1))
    is_labels = {*cells} <= {*map(str, range(-1, _MOST_CLASSES + 1))} and len({*cells}) < len(cells)
    return not (counts_rows or is_labels)


def _refuse_unread_text(sheet: Sheet, columns: QuestionColumns) -> None:
    """Refuse to ask the questions without a text that they may be about."""
    for at, name in enumerate(sheet.columns):
        is_read = at in (columns.question, columns.answer, *columns.context)
        if not (is_read or _NEVER_SHOWN.search(column_key(name))) and _mostly_holds(
            sheet, at, _is_long
        ):
            raise UserError(
                f"{sheet.name}: the column '{name}' has long text, which the model would not be "
                f"shown. To show it, set --context '{name}', or rename it to 'context'. To leave "
                f"it out, delete it, or give --context the other columns, or {NO_COLUMN}."
            )


def _is_question(text: str) -> bool:
    return "?" in text or "？" in text


def _has_words(text: str) -> bool:
    return len(text.split(maxsplit=2)) > 2 or _is_long(text)


def _is_long(text: str) -> bool:
    """Return whether a text is a passage, or a few words with a number, unlike a title or id."""
    words = re.split(r"[\s|,]+", text, maxsplit=12)
    has_number = any(re.fullmatch(r"\W*[\d.]+\W*", word) for word in words)
    return len(words) > (3 if has_number else 10) or (len(text) > 40 and not text.isascii())


def _mostly_holds(sheet: Sheet, at: int, holds: Callable[[str], bool]) -> bool:
    """Return whether a test holds for most of a column's first filled cells."""
    cells = _sample(sheet, at)
    return 2 * sum(map(holds, cells)) > len(cells)


def _sample(sheet: Sheet, at: int) -> list[str]:
    return list(islice(filter(None, (as_text(x).strip() for x in sheet.column(at))), _ROWS_SAMPLED))

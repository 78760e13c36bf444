"""Read a user's file for an audit: the columns that the model takes, and the right answers."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from numbench.config.corpora import CorpusFile
from numbench.corpora.files.answered import answers_in
from numbench.corpora.files.columns import LABEL_NAMES, NO_COLUMN, ColumnChooser
from numbench.corpora.files.corpus import open_corpus, read_texts
from numbench.corpora.files.labels import read_labels
from numbench.corpora.files.question_columns import ANSWER, find_column
from numbench.corpora.files.questions import FLAT, nested_questions, question_layout
from numbench.corpora.files.sheet import Sheet, as_list, as_text, column_key
from numbench.corpora.notations import find_notation
from numbench.corpora.splits import split_named
from numbench.io.errors import UserError, say
from numbench.tasks.inputs import Input, Prediction, fields_named, texts_of
from numbench.text.notation import Notation

# Pairs of text columns that are found without being named.
_PAIRS = (
    ("question", "context"),
    ("premise", "hypothesis"),
    ("sentence1", "sentence2"),
    ("text", "text_pair"),
)


class AuditedFile(NamedTuple):
    """A file's rows, their right answers if it has any, and the way that it writes numbers."""

    rows: list[Input]
    gold: list[Prediction] | None
    notation: Notation


def open_with_texts(file: CorpusFile, named: Sequence[str]) -> Sheet:
    """Open a file, whose header has the `named` columns or those of a known pair."""
    names = [*named, *(name for pair in _PAIRS for name in pair)]
    return open_corpus(file, {column_key(name) for name in names if not name.isdigit()})


def text_columns(
    sheet: Sheet, columns: ColumnChooser, named: Sequence[str], label: str | None
) -> list[int]:
    """Return the `named` columns, or else a known pair, or else the one that looks like text."""
    pairs = (pair for pair in _PAIRS if all(sheet.find(name) is not None for name in pair))
    if not (names := named or next(pairs, ())):
        return [columns.text(None, label)]
    if len(found := [*dict.fromkeys(map(sheet.require, names))]) < len(names):
        raise UserError("--text names one column twice. Name each once.")
    return found


def columns_of_prompt(prompt: Path, fields: Sequence[str], sheet: Sheet) -> list[str]:
    """Return those fields of a prompt that name columns.

    A name that could be a column must be one. Other braces, such as JSON's, are text.
    """
    columns = [name for name in fields if name.isidentifier() or sheet.find(name) is not None]
    if not columns:
        raise UserError(f"{prompt} names no column. Write one as {{{sheet.columns[0]}}}.")
    return columns


def read_audited(
    file: CorpusFile, sheet: Sheet, named: Sequence[str], needed: Sequence[str] = ()
) -> AuditedFile:
    """Read the texts as they are written, since that is how the model will meet them.

    `needed` are the columns of a model that takes a table, or the fields of a prompt.
    """
    if question_layout(sheet, is_text_named=False) in (None, FLAT):
        rows, gold = _read_table(file, sheet, named, needed)
    else:
        make = fields_named(_PAIRS[0], _PAIRS[0])
        found = list(nested_questions(sheet))
        rows = [make((question, context)) for _, context, question, _ in found]
        gold = None if file.label == NO_COLUMN else [answer or None for *_, answer in found]
    faults = [_fault(row, bool(gold and gold[at] is None)) for at, row in enumerate(rows)]
    if dropped := Counter(filter(None, faults)):
        say(f"{file.path}: rows left out: {dict(dropped)}.")
    if not (kept := [at for at, fault in enumerate(faults) if not fault]):
        raise UserError(
            f"{file.path} has no text to audit. Check the columns, with --text and --label."
        )
    rows = [rows[at] for at in kept]
    notation = find_notation((x for row in rows for x in texts_of(row)), file.path, file.locale)
    return AuditedFile(rows, gold and [gold[at] for at in kept], notation)


def _fault(row: Input, lacks_label: bool) -> str:
    """Return the reason why a row is left out, or "" if it is kept."""
    if not any(texts_of(row)):
        return "no text"
    return "no label" if lacks_label else ""


def _read_table(
    file: CorpusFile, sheet: Sheet, named: Sequence[str], needed: Sequence[str]
) -> tuple[list[Input], list[Any] | None]:
    """Return a table's rows and their right answers, and say which columns were taken."""
    columns = ColumnChooser(sheet)
    others = {name: sheet.require(name) for name in needed}
    wordy = [name for name, at in others.items() if columns.has_words(at)]
    texts = text_columns(sheet, columns, named or wordy, file.label)
    if others and not {*texts} <= {*others.values()}:
        raise UserError(f"--text must name columns that the model takes: {', '.join(needed)}.")
    sheet.refuse_spill(texts[-1])
    taken = others or {sheet.columns[at]: at for at in texts}
    cells = [read_texts(sheet, x) if x in texts else _values(sheet, x) for x in taken.values()]
    make = fields_named(tuple(taken), tuple(name for name, at in taken.items() if at in texts))
    is_plain = len(texts) == 1 and not others
    rows: list[Input] = list(cells[0] if is_plain else map(make, zip(*cells, strict=True)))
    label = _label_column(sheet, columns, file.label, [*taken.values()])
    said = ", ".join(f"'{sheet.columns[at]}'" for at in texts)
    labels = "no labels" if label is None else f"label column '{sheet.columns[label]}'"
    say(f"{sheet.name}: text column{'s' if len(texts) > 1 else ''} {said}, {labels}.")
    return rows, None if label is None else _gold(sheet, columns, label, file.label)


def _label_column(
    sheet: Sheet, columns: ColumnChooser, wanted: str | None, taken: list[int]
) -> int | None:
    """Find the column of labels or, in a file that names none, that of answers to questions."""
    is_named = any(column_key(name) in LABEL_NAMES for name in sheet.columns)
    answer = None if wanted or is_named else find_column(sheet, ANSWER)
    if answer is not None and answer not in taken:
        return answer
    return columns.label(wanted, [*taken, columns.split(wanted), columns.group(None, wanted)])


def _gold(sheet: Sheet, columns: ColumnChooser, at: int, wanted: str | None) -> list[Any]:
    """Return each row's label, its several labels, or the answer to its question."""
    if sheet.columns[at].casefold() in ANSWER:
        return [next(iter(answers_in(cell)), None) for cell in sheet.column(at)]
    lists = list(map(as_list, sheet.column(at)))
    if any(listed is not None and len(listed) > 1 for listed in lists):
        singly = ([as_text(cell)] if as_text(cell) else [] for cell in sheet.column(at))
        return [
            y if x is None else list(map(as_text, x)) for x, y in zip(lists, singly, strict=True)
        ]
    splits = [split_named(as_text(cell)) or None for cell in sheet.column(columns.split(wanted))]
    return list(read_labels(sheet, at, splits))


def _values(sheet: Sheet, at: int) -> list[Any]:
    """Return the cells of a column that is not rewritten, as numbers if they all are numbers."""
    cells = [None if as_text(cell) == "" else cell for cell in sheet.column(at)]
    cells = [tuple(cell) if isinstance(cell, list) else cell for cell in cells]
    for kind in (int, float):
        try:
            return [kind(cell) if isinstance(cell, str) else cell for cell in cells]
        except ValueError:
            continue
    return cells

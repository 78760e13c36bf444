"""Read a user's file as a corpus of passages, labelled texts or questions."""

import re
import sys
from collections.abc import Iterator, Set
from dataclasses import dataclass, field
from itertools import repeat
from pathlib import Path

from numbench.config.corpora import CorpusFile
from numbench.corpora.files.columns import LABEL_NAMES, TEXT_NAMES, ColumnChooser
from numbench.corpora.files.formats import open_sheet
from numbench.corpora.files.labels import read_labels
from numbench.corpora.files.questions import question_layout, read_questions
from numbench.corpora.files.sheet import Dialect, Sheet, as_list, as_text, column_key
from numbench.corpora.notations import find_notation, plain_rows, texts_of
from numbench.corpora.rows import Dropped, Row, with_progress
from numbench.corpora.splits import split_named
from numbench.io.errors import UserError, say
from numbench.io.spool import Spool
from numbench.text.notation import PLAIN, Notation

_ESCAPED_LINE_END = re.compile(r"_x000D_\n?")  # It outlives the workbook in what pandas saves.


@dataclass
class UserCorpus:
    """The rows of a user's file. `content` is passages, labels or questions."""

    content: str
    rows: Spool[Row | Dropped]
    columns: dict[str, str] = field(default_factory=dict)  # The chosen columns' names, by role.
    notation: Notation = PLAIN  # How the file writes its numbers.


def open_corpus(file: CorpusFile, also_known: Set[str] = frozenset()) -> Sheet:
    """Open a file as a table. Column names that are `also_known` mark a header too."""
    named = {column_key(name) for name in (file.text, file.label) if name and not name.isdigit()}
    dialect = Dialect(file.encoding, file.separator, file.sheet, file.header)
    return open_sheet(
        Path(file.path), {*TEXT_NAMES, *LABEL_NAMES, *named, *also_known}, dialect, True
    )


def read_user_corpus(
    file: CorpusFile, as_written: bool = False, sheet: Sheet | None = None
) -> UserCorpus:
    """Read a file's rows, with their numbers in the papers' grammar unless `as_written`."""
    corpus = _read_as_written(file, sheet or open_corpus(file))
    texts = texts_of(with_progress(corpus.rows, "finding the notation", len(corpus.rows)))
    corpus.notation = find_notation(texts, file.path, file.locale)
    if not as_written:
        rows = plain_rows(corpus.rows, corpus.notation, file.entities == "escaped")
        corpus.rows = Spool(with_progress(rows, "reading the numbers", len(corpus.rows)))
    return corpus


def _read_as_written(file: CorpusFile, sheet: Sheet) -> UserCorpus:
    """Read a file as questions if it has one of their layouts, and otherwise as texts."""
    columns = ColumnChooser(sheet)
    split, group = columns.split(file.label), columns.group(file.group, file.label)
    if split is None and file.split == "given":
        split = sheet.require("split")
    splits = [_split_named(as_text(cell)) for cell in sheet.column(split)]
    groups = (as_text(cell).strip() or None for cell in sheet.column(group))
    if layout := question_layout(sheet, is_text_named=file.text is not None):
        say(f"{sheet.name}: questions in {layout}.")
        rows = Spool(read_questions(sheet, layout, splits, groups))
        corpus = UserCorpus("questions", rows, _names(sheet, group=group))
    else:
        text = columns.text(file.text, file.label)
        label = columns.label(file.label, taken=(text, split, group))
        corpus = _texts(sheet, text, label, splits, groups)
        corpus.columns = _names(sheet, text=text, label=label, group=group)
        chosen = _names(sheet, text=text, label=label, group=group, split=split)
        said = ", ".join(f"{role} column '{name}'" for role, name in chosen.items())
        if label is None:
            said += ", no labels"
        say(f"{sheet.name}: {said}.")
    return corpus


def _names(sheet: Sheet, **roles: int | None) -> dict[str, str]:
    return {role: sheet.columns[at] for role, at in roles.items() if at is not None}


def _split_named(cell: str) -> str | None:
    return sys.intern(split_named(column_key(cell))) if cell else None


def _texts(
    sheet: Sheet,
    text: int,
    label: int | None,
    splits: list[str | None],
    groups: Iterator[str | None],
) -> UserCorpus:
    sheet.refuse_spill(text)
    if sheet.spilled:
        say(f"{sheet.name}: {len(sheet.spilled)} texts spill into unnamed columns; joined again.")
    labels = repeat(None) if label is None else read_labels(sheet, label, splits)
    rows = map(Row, read_texts(sheet, text), labels, groups, splits)
    shown = with_progress(rows, "reading", len(splits))
    return UserCorpus("passages" if label is None else "labels", Spool(shown))


def read_texts(sheet: Sheet, column: int) -> Iterator[str]:
    """Yield each row's text. A list of tokens is joined by spaces."""
    for row, cell in enumerate(sheet.column(column)):
        tokens = as_list(cell)
        if isinstance(cell, str) and not (tokens and isinstance(tokens[0], str)):
            tokens = None  # Such as a note's `[1]`.
        parts = [cell] if tokens is None else tokens
        if any(isinstance(part, dict | list) for part in parts):
            raise UserError(
                f"{sheet.place(row)}: '{sheet.columns[column]}' holds nested data, and not a text "
                "or its tokens. Flatten it, or set --text (`text` in params.yaml)."
            )
        yield _ESCAPED_LINE_END.sub("\n", " ".join(map(as_text, parts))).strip()

"""A user's corpus: passages, labelled texts, or questions in SQuAD's or DROP's JSON."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from numbench.config.corpora import CorpusFile
from numbench.corpora.files.columns import LABEL_NAMES, TEXT_NAMES, label_column, text_column
from numbench.corpora.files.formats import Dialect, Document, as_sheet, open_file
from numbench.corpora.files.sheet import Sheet, column_key, label_key
from numbench.corpora.questions import drop_questions, squad_questions
from numbench.corpora.rows import Dropped, Row
from numbench.corpora.splits import split_named
from numbench.io.errors import UserError, say


@dataclass
class UserCorpus:
    """The rows of a user's file. `content` is passages, labels or questions."""

    content: str
    rows: list[Row | Dropped]
    columns: dict[str, str] = field(default_factory=dict)  # Those chosen, by role.


def read_user_corpus(file: CorpusFile) -> UserCorpus:
    """Read a file as questions if it has their JSON, and otherwise as a table."""
    named = {column_key(name) for name in (file.text, file.label) if name and not name.isdigit()}
    dialect = Dialect(file.encoding, file.separator, file.sheet)
    opened = open_file(Path(file.path), TEXT_NAMES | LABEL_NAMES | named, dialect, True)
    if isinstance(opened, Document) and (questions := _questions(opened)) is not None:
        return UserCorpus("questions", questions)
    return _from_sheet(as_sheet(opened), file)


def _from_sheet(sheet: Sheet, file: CorpusFile) -> UserCorpus:
    """Choose the text and label columns, say which, and make a row of each record."""
    text = text_column(sheet, file.text, file.label)
    label = label_column(sheet, file.label, text)
    if text != len(sheet.columns) - 1:
        sheet.refuse_spill()
    elif sheet.spilled:
        say(f"{sheet.name}: {len(sheet.spilled)} texts spill into unnamed columns; joined again.")
    columns = {"text": sheet.columns[text]} | (
        {} if label is None else {"label": sheet.columns[label]}
    )
    chosen = ", ".join(f"{role} column '{name}'" for role, name in columns.items())
    say(f"{sheet.name}: {chosen}{'' if 'label' in columns else ', no labels'}.")
    nothing = [""] * len(sheet.records)
    labels = nothing if label is None else _unify_spellings(sheet.name, sheet.texts(label))
    splits = sheet.texts(sheet.require("split")) if file.split == "given" else nothing
    splits = [split_named(column_key(split)) for split in splits]
    rows: list[Row | Dropped] = [
        Row(passage.strip(), its_label or None, split=split or None)
        for passage, its_label, split in zip(sheet.texts(text), labels, splits, strict=True)
    ]
    return UserCorpus("passages" if label is None else "labels", rows, columns)


def _unify_spellings(name: str, labels: list[str]) -> list[str]:
    """Each class under its commonest spelling."""
    labels = [label.strip() for label in labels]
    spelling: dict[str, str] = {}
    for label, _ in Counter(labels).most_common():
        if (usual := spelling.setdefault(label_key(label), label)) != label:
            say(f"{name}: the label '{label}' is read as '{usual}'.")
    return [spelling[label_key(label)] for label in labels]


def _questions(document: Document) -> list[Row | Dropped] | None:
    """The questions of a JSON document, or None if it has neither schema."""
    content = document.content
    if not isinstance(content, dict):
        return None
    articles = content.get("data")
    if isinstance(articles, list) and _any_has_key(articles, "paragraphs"):
        schema, rows = "SQuAD", squad_questions(content, document.name)
    elif _any_has_key(list(content.values()), "qa_pairs"):
        schema, rows = "DROP", drop_questions(content)
    else:
        return None
    try:
        found = list(rows)
    except (KeyError, TypeError, AttributeError, IndexError) as error:
        reason = f"an entry has no {error}" if isinstance(error, KeyError) else error
        raise UserError(
            f"{document.name} departs from {schema}'s JSON: {reason}. Mend it."
        ) from None
    kept = [row for row in found if isinstance(row, Row)]
    if not all(isinstance(row.text, str) and isinstance(row.question, str) for row in kept):
        raise UserError(f"{document.name}: a passage or a question is not a string. Mend it.")
    say(f"{document.name}: questions in {schema}'s JSON.")
    return found


def _any_has_key(entries: list[Any], key: str) -> bool:
    return any(isinstance(entry, dict) and key in entry for entry in entries)

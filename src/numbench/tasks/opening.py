"""Make a task of a published corpus or of a user's file, with no workspace."""

from collections.abc import Collection

import pyarrow as pa

from numbench.config.corpora import Corpus, CorpusFile, read_sources
from numbench.corpora.download import fetch_published
from numbench.corpora.files.answered import decimal_mark_of_questions, read_answered
from numbench.corpora.files.corpus import open_corpus, read_user_corpus
from numbench.corpora.files.question_columns import KNOWN, NamedColumns
from numbench.corpora.prepare import read_source_rows, tabulate_rows, with_best_split
from numbench.corpora.splits import SPLITS
from numbench.io.errors import UserError, say
from numbench.io.paths import template
from numbench.tasks.hidden_numerals import Gaps, HiddenNumerals
from numbench.tasks.labelled_texts import LabelledTexts
from numbench.tasks.numerals import against_training, examples_in, passages_in
from numbench.tasks.problems.own import own_questions
from numbench.tasks.prompt import Request
from numbench.tasks.task import Task, TaskOptions

# No params.yaml has a say in these, so that a score means the same everywhere.
PUBLISHED = {
    "wp": Corpus(
        sources=["drop_sample"], note="a sample, the passages of a fifth of DROP", marks=["sample"]
    ),
    "sp": Corpus(
        sources=["scigen", "numericnlg"],
        note="a stand-in, SciGen and numericNLG paragraphs",
        marks=["stand-in"],
    ),
    "ft": Corpus(sources=["finnum"], split="given", entities="decoded"),
    "at": Corpus(
        sources=["clickbait", "examiner"],
        note="a stand-in, Clickbait and Examiner headlines",
        marks=["stand-in"],
    ),
    "sms": Corpus(sources=["sms"], content="labels", split="ordered", positive="spam"),
}
WHOLE = "all"
_FEW = 100  # With fewer test numerals, a file is asked whole.


def open_published_numerals(name: str, options: TaskOptions) -> Task:
    """Open the task of guessing the hidden numerals of a published corpus."""
    corpus = PUBLISHED[name]
    gaps = _gaps(name, _published_rows(name), corpus.content, corpus.note, options)
    return HiddenNumerals(name, options, gaps)


def open_published_labels(name: str, options: TaskOptions) -> Task:
    """Open the task of labelling the texts of a published corpus."""
    split = options.split or "test"
    return _labelled(name, options, _published_rows(name), split, PUBLISHED[name].positive)


def open_file(name: str, options: TaskOptions, requests: Collection[Request]) -> Task:
    """Open a user's file as a task of questions, labels or hidden numerals.

    Which of them depends on what the file holds, and on the `requests` that the model answers.
    """
    reading = dict(options.reading)
    named = NamedColumns(
        **{role: reading.pop(role) for role in NamedColumns._fields if role in reading}
    )
    file = CorpusFile(path=name, **reading)
    sheet = open_corpus(file, KNOWN | named.keys)
    is_for_labels = set(requests) == {"predict"}
    may_be_questions = any(named) or ("generate" in requests and not file.text)
    if may_be_questions and (questions := read_answered(sheet, named)) is not None:
        decimal = decimal_mark_of_questions(sheet.name, questions, file.locale)
        return own_questions(name, options, sheet, questions, decimal)
    if not is_for_labels:
        say(f"{name} is asked as a text whose numerals are hidden, and not as questions.")
    corpus = read_user_corpus(file, is_for_labels, sheet)
    if is_for_labels and corpus.content != "labels":
        raise UserError(f"{name} has no labels to score a classifier by. Name them with --label.")
    file = with_best_split(file, corpus.rows, corpus.content)
    rows, dropped = tabulate_rows(name, corpus.rows, corpus.content, file)
    if dropped:
        say(f"{name}: rows left out: {dict(dropped)}.")
    if is_for_labels:  # Nothing is learnt from the file, so only its own splits hold rows back.
        split = options.split or ("test" if file.split == "given" else WHOLE)
        return _labelled(name, options, rows, split, None)
    is_small = len(_examples(rows, corpus.content, "test", options.window)) < _FEW
    gaps = _gaps(name, rows, corpus.content, "", options, usual=WHOLE if is_small else "test")
    return HiddenNumerals(name, options, gaps)


def _published_rows(name: str) -> pa.Table:
    corpus, catalogue = PUBLISHED[name], read_sources(template("corpora.yaml"))
    sources = {source: catalogue[source].model_dump() for source in corpus.sources}
    return tabulate_rows(
        name, read_source_rows(sources, corpus.content, fetch_published), corpus.content, corpus
    )[0]


def _labelled(
    name: str, options: TaskOptions, rows: pa.Table, split: str, positive: str | None
) -> Task:
    rows = passages_in(rows, "labels", *_splits(split)).rename_columns({"label": "gold"})
    if not len(rows):
        raise UserError(f"{_part(split)} of {name} has no text. Choose another, with --split.")
    task = LabelledTexts(name, options, rows, positive)
    task.note = _part(split)
    return task


def _gaps(
    name: str, rows: pa.Table, content: str, note: str, options: TaskOptions, usual: str = "test"
) -> Gaps:
    """Find a split's numerals. With the whole corpus asked, none is left for training."""
    split = options.split or usual
    examples = _examples(rows, content, split, options.window)
    if not len(examples):
        where = name if split == WHOLE else f"{_part(split)} of {name}"
        raise UserError(f"{where} has no numeral to predict. Check the text column, with --text.")
    train = examples[:0] if split == WHOLE else _examples(rows, content, "train", options.window)
    if len(train):
        examples = against_training(examples, rows, train, split)
    return Gaps(examples, train, rows, "; ".join(filter(None, [note, _part(split)])))


def _examples(rows: pa.Table, content: str, split: str, window: int) -> pa.Table:
    return examples_in(passages_in(rows, content, *_splits(split)), split, window)


def _splits(split: str) -> tuple[str, ...]:
    return tuple(SPLITS) if split == WHOLE else (split,)


def _part(split: str) -> str:
    return "every split" if split == WHOLE else f"the {split} split"

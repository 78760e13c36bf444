"""Examples with each model's answer, for a page to sort and filter. They are of the first seed."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import chain, islice, zip_longest
from typing import Any, NamedTuple, TypedDict

import pandas as pd

from numbench.io import paths
from numbench.io.files import digest_text, write_json, write_text
from numbench.io.records import read_record
from numbench.io.runs import Run, read_runs
from numbench.report.example_texts import GENERATED, Texts
from numbench.report.templates import render_html
from numbench.runs.cell import Cell
from numbench.scoring.metric import of_trained_lengths
from numbench.text.numerals import format_numeral

MOST_SHOWN = 20_000  # Of one test set.
_QUOTED_OF_OURS, _QUOTED_OF_OTHERS = 16, 4

Replies = Mapping[str, Mapping[str, str]]  # By a cell's key, and then by an example's id.


def _no_replies(_: Cell) -> list[str]:
    return []


class AnsweredSet(NamedTuple):
    """A test set, and the cells that answered it, by their names in words."""

    key: str
    title: str
    cells: dict[str, Cell]
    credit: str  # It is empty unless the texts may be committed.
    read_texts: Callable[[], Texts]  # They are empty if the corpus has not been prepared here.
    read_replies: Callable[[Cell], list[str]] = _no_replies  # In the order of a cell's records.
    is_longer: bool = False  # It has the numbers that are longer than in training, and no others.

    def first_run(self, cell: Cell) -> Run:
        """Read a cell's records of this set, at its first seed."""
        run = read_runs(cell.files[:1])[0]
        if (is_trained := of_trained_lengths(run)) is None:
            return run
        return run.with_records(run.records[is_trained != self.is_longer])


class _ShownModel(TypedDict):
    key: str
    name: str
    guesses: list[str | None]  # What was read from each reply. None where the model was not asked.
    replies: list[str | None]  # None where the guess is all that is known, or all that it wrote.
    right: str  # A 1 or a 0 for each example.
    mistakes: int  # On the whole test set.


class ShownSet(TypedDict):
    """A test set as page.js reads it: in columns."""

    title: str
    credit: str
    of: int
    texts: list[str]
    answers: list[str]
    models: list[_ShownModel]


class _Graded(NamedTuple):
    answer: str
    guess: str
    is_right: bool


def by_length(answered: AnsweredSet) -> Iterator[AnsweredSet]:
    """Part a test set as its score is: the trained lengths, and then any longer numbers."""
    yield answered
    key, title = f"{answered.key}/longer", f"{answered.title}, longer than in training"
    is_trained = of_trained_lengths(read_runs(next(iter(answered.cells.values())).files[:1])[0])
    if is_trained is not None and not is_trained.all():
        yield answered._replace(key=key, title=title, is_longer=True)


def write_examples_page(title: str, sets: Iterable[tuple[AnsweredSet, Texts]]) -> None:
    """Write the page that has every example. It quotes the corpora, so git must not hold it."""
    shown = [_as_shown(each, texts, _replies_to(each, texts)) for each, texts in sets if texts]
    write_text(paths.EXAMPLES_PAGE, render_html("examples.html", title=title, examples=shown))


def write_quoted(sets: Iterable[tuple[AnsweredSet, Texts]]) -> None:
    """Store the few texts that report.html may quote, so that it can be made without a corpus."""
    quoted = {
        answered.key: {"credit": answered.credit, "texts": _few_to_quote(answered, texts)}
        for answered, texts in sets
        if answered.credit
    }
    write_json(paths.QUOTED, quoted)


def quoted_examples(sets: Iterable[AnsweredSet]) -> list[ShownSet]:
    """Return the stored few of each test set, with the models' answers."""
    quoted = read_record(paths.QUOTED)
    with_texts = ((x, quoted[x.key]["texts"]) for x in sets if x.credit and x.key in quoted)
    shown = (_as_shown(each, texts, _replies_to(each, texts)) for each, texts in with_texts)
    return [each for each in shown if each["texts"]]


def _replies_to(answered: AnsweredSet, texts: Texts) -> Replies:
    replies = {}
    for cell in answered.cells.values():
        if written := answered.read_replies(cell):
            ids = read_runs(cell.files[:1])[0].records["id"]
            if len(ids) == len(written):  # Otherwise they have not been graded yet.
                replies[cell.key] = {x: y for x, y in zip(ids, written, strict=True) if x in texts}
    return replies


def _as_shown(answered: AnsweredSet, texts: Texts, replies: Replies) -> ShownSet:
    runs = {name: answered.first_run(cell) for name, cell in answered.cells.items()}
    samples_first = sorted(runs.values(), key=lambda run: len(run.records))
    every = dict.fromkeys(key for run in samples_first for key in run.records["id"])
    ids = list(islice(filter(texts.__contains__, every), MOST_SHOWN))
    answers: dict[str, str] = {}
    models: list[_ShownModel] = []
    for name, run in runs.items():
        cell, graded = answered.cells[name], _graded(run, texts)
        answers |= {key: row.answer for key, row in graded.items()}
        rows = [graded.get(key) for key in ids]
        guesses = [row.guess if row else None for row in rows]
        written = map(replies.get(cell.key, {}).get, ids)
        models.append(
            {
                "key": cell.key,
                "name": name,
                "guesses": guesses,
                "replies": [x if x != y else None for x, y in zip(written, guesses, strict=True)],
                "right": "".join("1" if row and row.is_right else "0" for row in rows),
                "mistakes": int((~_are_right(run)).sum()),
            }
        )
    return {
        "title": answered.title,
        "credit": answered.credit,
        "of": len(every),
        "texts": [texts[key][0] for key in ids],
        "answers": [answers[key] for key in ids],
        "models": models,
    }


def _few_to_quote(answered: AnsweredSet, texts: Texts) -> Texts:
    """Draw a few texts: in turn one at random, and one of a model's mistakes."""

    def shuffled(ids: Iterable[str]) -> list[str]:
        return sorted(ids, key=digest_text)

    graded = [_graded(answered.first_run(cell), texts) for cell in answered.cells.values()]
    mistakes = zip_longest(*(shuffled(x for x in rows if not rows[x].is_right) for rows in graded))
    in_turn = zip_longest(shuffled(graded[0]), filter(None, chain.from_iterable(mistakes)))
    drawn = dict.fromkeys(filter(None, chain.from_iterable(in_turn)))
    most = _QUOTED_OF_OURS if answered.credit == GENERATED else _QUOTED_OF_OTHERS
    return {key: texts[key] for key in islice(drawn, most)}


def _graded(run: Run, texts: Texts) -> dict[str, _Graded]:
    """Give the right answer and the model's for each example that has a text."""
    records = run.records.assign(is_right=_are_right(run))
    rows = records[records["id"].isin(texts)].to_dict("records")
    read = _READERS[run.grading]
    return {row["id"]: _Graded(*read(row, texts[row["id"]]), row["is_right"]) for row in rows}


def _are_right(run: Run) -> pd.Series:
    records = run.records
    if run.grading == "written":
        return records["correct"].astype(bool)
    if run.grading == "spans":
        return records["em"] == 1
    guesses = records["pred_1" if run.grading == "numerals" else "pred"]
    return (guesses == records["gold"]).fillna(False).astype(bool)


def _of_numerals(row: dict[str, Any], _: list[str]) -> tuple[str, str]:
    guess = "" if pd.isna(row["pred_1"]) else format_numeral(row["pred_1"])
    return format_numeral(row["gold"]), guess


def _of_labels(row: dict[str, Any], _: list[str]) -> tuple[str, str]:
    return row["gold"], "" if pd.isna(row["pred"]) else row["pred"]


def _of_spans(row: dict[str, Any], text: list[str]) -> tuple[str, str]:
    _, answer, passage = text
    # An answer that was given elsewhere is stored without its text.
    return answer, passage[row["start"] : row["end"]][:200] if "start" in row else "(not stored)"


def _of_written(row: dict[str, Any], _: list[str]) -> tuple[str, str]:
    return row["gold"], "" if pd.isna(row["read"]) else row["read"]


# By grading: the right answer and the model's, from a record and its text.
_READERS = {
    "numerals": _of_numerals,
    "labels": _of_labels,
    "spans": _of_spans,
    "written": _of_written,
}

"""Examples with each model's answer, for a page to sort and filter. They are of the first seed."""

from collections.abc import Callable, Iterable
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import Any, NamedTuple, TypedDict

import pandas as pd

from numbench.io import paths
from numbench.io.files import digest_text, write_json, write_text
from numbench.io.records import read_record
from numbench.io.runs import Run, read_runs
from numbench.report.example_texts import GENERATED, Texts
from numbench.report.templates import render_html
from numbench.runs.cell import Cell
from numbench.text.numerals import format_numeral

MOST_SHOWN = 20_000  # Of one test set.
_QUOTED_OF_OURS, _QUOTED_OF_OTHERS = 16, 4


class AnsweredSet(NamedTuple):
    """A test set, and the cells that answered it, by their names in words."""

    key: str
    title: str
    cells: dict[str, Cell]
    credit: str  # It is empty unless the texts may be committed.
    read_texts: Callable[[], Texts]  # They are empty if the corpus has not been prepared here.


class _ShownModel(TypedDict):
    key: str
    name: str
    guesses: list[str | None]  # None where the model was not asked.
    right: str  # A 1 or a 0 for each example.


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


def write_examples_page(title: str, sets: Iterable[tuple[AnsweredSet, Texts]]) -> None:
    """Write the page that has every example. It quotes the corpora, so git must not hold it."""
    shown = [_as_shown(each, texts) for each, texts in sets if texts]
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
    shown = (_as_shown(x, quoted[x.key]["texts"]) for x in sets if x.credit and x.key in quoted)
    return [each for each in shown if each["texts"]]


def _as_shown(answered: AnsweredSet, texts: Texts) -> ShownSet:
    runs = {name: _first_run(cell.files) for name, cell in answered.cells.items()}
    samples_first = sorted(runs.values(), key=lambda run: len(run.records))
    every = dict.fromkeys(key for run in samples_first for key in run.records["id"])
    ids = list(islice(filter(texts.__contains__, every), MOST_SHOWN))
    answers: dict[str, str] = {}
    models: list[_ShownModel] = []
    for name, run in runs.items():
        graded = _graded(run, texts)
        answers |= {key: row.answer for key, row in graded.items()}
        rows = [graded.get(key) for key in ids]
        models.append(
            {
                "key": answered.cells[name].key,
                "name": name,
                "guesses": [row.guess if row else None for row in rows],
                "right": "".join("1" if row and row.is_right else "0" for row in rows),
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

    graded = [_graded(_first_run(cell.files), texts) for cell in answered.cells.values()]
    mistakes = zip_longest(*(shuffled(x for x in rows if not rows[x].is_right) for rows in graded))
    in_turn = zip_longest(shuffled(graded[0]), filter(None, chain.from_iterable(mistakes)))
    drawn = dict.fromkeys(filter(None, chain.from_iterable(in_turn)))
    most = _QUOTED_OF_OURS if answered.credit == GENERATED else _QUOTED_OF_OTHERS
    return {key: texts[key] for key in islice(drawn, most)}


def _first_run(files: list[Path]) -> Run:
    return read_runs(files[:1])[0]


def _graded(run: Run, texts: Texts) -> dict[str, _Graded]:
    """Give the right answer and the model's for each example that has a text."""
    rows = run.records[run.records["id"].isin(texts)].to_dict("records")
    return {row["id"]: _READERS[run.grading](row, texts[row["id"]]) for row in rows}


def _of_numerals(row: dict[str, Any], _: list[str]) -> _Graded:
    guess = "" if pd.isna(row["pred_1"]) else format_numeral(row["pred_1"])
    return _Graded(format_numeral(row["gold"]), guess, guess != "" and row["pred_1"] == row["gold"])


def _of_labels(row: dict[str, Any], _: list[str]) -> _Graded:
    guess = "" if pd.isna(row["pred"]) else row["pred"]
    return _Graded(row["gold"], guess, guess == row["gold"])


def _of_spans(row: dict[str, Any], text: list[str]) -> _Graded:
    _, answer, passage = text
    # An answer that was given elsewhere is stored without its text.
    guess = passage[row["start"] : row["end"]][:200] if "start" in row else "(not stored)"
    return _Graded(answer, guess, row["em"] == 1)


def _of_written(row: dict[str, Any], _: list[str]) -> _Graded:
    return _Graded(row["gold"], "" if pd.isna(row["read"]) else row["read"], row["correct"])


_READERS = {
    "numerals": _of_numerals,
    "labels": _of_labels,
    "spans": _of_spans,
    "written": _of_written,
}

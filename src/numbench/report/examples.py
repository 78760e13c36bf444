"""Examples with each model's answer, for a page to sort and filter. They are of the first seed."""

from collections.abc import Iterable
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import Any

import pandas as pd

from numbench.io import paths
from numbench.io.files import digest_text, write_text
from numbench.io.runs import Run, read_runs
from numbench.report.example_texts import GENERATED, AnsweredSet, Texts
from numbench.report.templates import render_html
from numbench.text.numerals import format_numeral

MOST_SHOWN = 20_000  # Of one test set.
_QUOTED_OF_OURS, _QUOTED_OF_OTHERS = 16, 4


def write_examples_page(title: str, sets: Iterable[tuple[AnsweredSet, Texts]]) -> None:
    """Write the page that has every example. It quotes the corpora, so git must not hold it."""
    shown = [examples_of(each, texts) for each, texts in sets if texts]
    write_text(paths.EXAMPLES_PAGE, render_html("examples.html", title=title, examples=shown))


def examples_of(answered: AnsweredSet, texts: Texts) -> dict[str, Any]:
    """A test set as page.js reads it: columns, with null where a model was not asked."""
    runs = {name: _first_run(cell.files) for name, cell in answered.cells.items()}
    samples_first = sorted(runs.values(), key=lambda run: len(run.records))
    every = dict.fromkeys(key for run in samples_first for key in run.records["id"])
    ids = list(islice(filter(texts.__contains__, every), MOST_SHOWN))
    answers: dict[str, str] = {}
    models = []
    for name, run in runs.items():
        graded = _graded(run, texts)
        answers |= {key: answer for key, (answer, _, _) in graded.items()}
        rows = [graded.get(key) for key in ids]
        models.append(
            {
                "key": answered.cells[name].key,
                "name": name,
                "guesses": [row and row[1] for row in rows],
                "right": "".join("1" if row and row[2] else "0" for row in rows),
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


def few_to_quote(answered: AnsweredSet, texts: Texts) -> Texts:
    """Draw a few texts: in turn one at random, and one of a model's mistakes."""

    def shuffled(ids: Iterable[str]) -> list[str]:
        return sorted(ids, key=digest_text)

    graded = [_graded(_first_run(cell.files), texts) for cell in answered.cells.values()]
    mistakes = zip_longest(*(shuffled(x for x in rows if not rows[x][2]) for rows in graded))
    in_turn = zip_longest(shuffled(graded[0]), filter(None, chain.from_iterable(mistakes)))
    drawn = dict.fromkeys(filter(None, chain.from_iterable(in_turn)))
    most = _QUOTED_OF_OURS if answered.credit == GENERATED else _QUOTED_OF_OTHERS
    return {key: texts[key] for key in islice(drawn, most)}


def _first_run(files: list[Path]) -> Run:
    return read_runs(files[:1])[0]


def _graded(run: Run, texts: Texts) -> dict[str, tuple[str, str, bool]]:
    """The right answer, the model's, and whether that counts, for each example that has a text."""
    rows = run.records[run.records["id"].isin(texts)].to_dict("records")
    return {row["id"]: _READERS[run.grading](row, texts[row["id"]]) for row in rows}


def _of_numerals(row: dict[str, Any], _: list[str]) -> tuple[str, str, bool]:
    guess = "" if pd.isna(row["pred_1"]) else format_numeral(row["pred_1"])
    return format_numeral(row["gold"]), guess, guess != "" and row["pred_1"] == row["gold"]


def _of_labels(row: dict[str, Any], _: list[str]) -> tuple[str, str, bool]:
    guess = "" if pd.isna(row["pred"]) else row["pred"]
    return row["gold"], guess, guess == row["gold"]


def _of_spans(row: dict[str, Any], text: list[str]) -> tuple[str, str, bool]:
    """An answer that was given elsewhere is stored without its text."""
    _, answer, passage = text
    guess = passage[row["start"] : row["end"]][:200] if "start" in row else "(not stored)"
    return answer, guess, row["em"] == 1


def _of_written(row: dict[str, Any], _: list[str]) -> tuple[str, str, bool]:
    return row["gold"], "" if pd.isna(row["read"]) else row["read"], row["correct"]


_READERS = {
    "numerals": _of_numerals,
    "labels": _of_labels,
    "spans": _of_spans,
    "written": _of_written,
}

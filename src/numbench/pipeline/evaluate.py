"""`numbench eval`: a model on corpora, with no workspace. It asks what the pipeline would."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from numbench.config.evaluated import ModelEntry, evaluation_settings
from numbench.config.training import Training
from numbench.evaluation.asking import answer_columns, ask
from numbench.evaluation.journal import Journal
from numbench.evaluation.loading import LIBRARIES, find_model
from numbench.io.errors import say
from numbench.io.files import digest_text
from numbench.io.predictions import pad_rankings, ranking_columns
from numbench.io.provenance import provenance
from numbench.pipeline.eval_records import RecordFiles, default_table, named_tables
from numbench.pipeline.fingerprints import Code
from numbench.pipeline.question_sets import NamedSet
from numbench.pipeline.workspaces.template import template
from numbench.report.published import numersense_figure
from numbench.scoring.summary import as_single_guess, summarise
from numbench.tasks.baselines.numerals import BASELINES
from numbench.tasks.question import Question


def evaluate(
    entry: ModelEntry,
    corpora: list[NamedSet],
    window: int,
    output: Path | None,
    typed_key_variable: str | None = None,
) -> dict[str, dict[str, Any]]:
    """Each corpus's metrics, with those of the baselines. The records are written to `output`."""
    training = Training(window=window)
    model = find_model(entry, training, typed_key_variable=typed_key_variable)
    model = model._replace(load=cache(model.load))
    settings = evaluation_settings(entry, training)
    samples = [_sample(corpus, entry.limit, window) for corpus in corpora]
    names = [corpus.name for corpus in corpora]
    tables = (
        named_tables(output, names)
        if output
        else [
            default_table(model.about["model"], [model.about, settings], name, sample.digest())
            for name, sample in zip(names, samples, strict=True)
        ]
    )
    records = [RecordFiles(table, names) for table in tables]
    for record in records:
        record.check()
    code = Code(scripts=template("stages")).of_step("predict_model")
    results, journals = {}, []
    for (corpus, rows, questions), record in zip(samples, records, strict=True):
        journals.append(Journal([model.about, settings, code, corpus.name], questions))
        answers = ask(model, questions, journals[-1], corpus.name)
        examples = corpus.asked.examples.take(rows)
        about = provenance(*LIBRARIES, **model.about, settings=settings, note=corpus.note)
        run = record.write(examples, answer_columns(answers, examples["gold"].to_pylist()), about)
        say(f"{corpus.name}: wrote a record of each example to {record.table}")
        results[corpus.name] = _score(corpus, rows, run, record.table, entry.model)
    for journal in journals:  # Only now, so that a stop in one corpus loses none of the earlier.
        journal.remove()
    return results


class _Sample(NamedTuple):
    """The rows of a corpus that are asked, and their questions."""

    corpus: NamedSet
    rows: np.ndarray
    questions: list[Question]

    def digest(self) -> str:
        examples = self.corpus.asked.examples.take(self.rows).to_pylist()
        return digest_text(self.corpus.note, *map(digest_text, self.questions, examples))


def _sample(corpus: NamedSet, limit: int | None, window: int) -> _Sample:
    rows = corpus.asked.sample(limit)
    return _Sample(corpus, rows, corpus.asked.questions(rows, window))


def _score(
    corpus: NamedSet, rows: np.ndarray, run: pd.DataFrame, file: Path, model: str
) -> dict[str, Any]:
    scores = summarise({"": [run]} | dict(_baseline_runs(corpus, rows, run)))
    if "median" in scores:
        scores["median"] = as_single_guess(scores["median"])
    result: dict[str, Any] = scores.pop("")
    result |= {"n_groups": run["group"].nunique(), "n_available": len(corpus.asked.examples)}
    if corpus.asked.is_probes and (theirs := numersense_figure(model)) is not None:
        result["hit@1_authors"] = theirs
    return result | {"note": corpus.note, "record": str(file), "baselines": scores}


def _baseline_runs(
    corpus: NamedSet, rows: np.ndarray, run: pd.DataFrame
) -> Iterator[tuple[str, list[pd.DataFrame]]]:
    """Only `copy` does without a training split, and a probe has no other numeral to copy."""
    asked = corpus.asked
    names = ["mode", "median"] * bool(len(asked.train)) + ["copy"] * (not asked.is_probes)
    examples = run[[name for name in run if name in asked.examples.column_names]]
    for name in names:
        rankings = pad_rankings(BASELINES[name](asked.train, asked.examples))[rows]
        yield name, [examples.assign(**ranking_columns(rankings))]

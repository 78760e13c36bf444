"""`numbench eval`: a model on corpora, with no workspace. It asks what the pipeline would."""

import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from numbench.config.evaluated import ModelEntry, evaluation_settings
from numbench.config.training import Training
from numbench.evaluation.asking import answer_columns, ask
from numbench.evaluation.journal import Journal
from numbench.evaluation.loading import LIBRARIES, FoundModel, find_model
from numbench.io.cache import cache_folder
from numbench.io.errors import say
from numbench.io.files import digest_text, write_json
from numbench.io.predictions import pad_rankings, ranking_columns, write_predictions
from numbench.io.provenance import provenance
from numbench.io.stored import read_runs
from numbench.pipeline.fingerprints import Code
from numbench.pipeline.question_sets import NamedSet
from numbench.pipeline.workspaces.template import template
from numbench.report.published import numersense_figure
from numbench.scoring.summary import as_single_guess, summarise
from numbench.tasks.baselines.numerals import BASELINES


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
    folder = output or _default_folder(model, settings)
    folder.mkdir(parents=True, exist_ok=True)  # If that fails, it is before the long work.
    code = Code(scripts=template("stages")).of_step("predict_model")
    results = {}
    for corpus, stem in zip(corpora, _file_stems(corpora), strict=True):
        rows = corpus.asked.sample(entry.limit)
        questions = corpus.asked.questions(rows, window)
        examples, file = corpus.asked.examples.take(rows), folder / f"{stem}.parquet"
        journal = Journal([model.about, settings, code], questions)
        answers = ask(model, questions, journal, corpus.name)
        write_predictions(file, examples, answer_columns(answers, examples["gold"].to_pylist()))
        record = provenance(*LIBRARIES, **model.about, settings=settings, note=corpus.note)
        write_json(file.with_suffix(".json"), record)
        journal.remove()
        say(f"{corpus.name}: wrote a record of each example to {file}")
        results[corpus.name] = _score(corpus, rows, file, entry.model)
    return results


def _score(corpus: NamedSet, rows: np.ndarray, file: Path, model: str) -> dict[str, Any]:
    (run,) = read_runs([file])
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


def _default_folder(model: FoundModel, settings: dict[str, Any]) -> Path:
    """A folder in the cache, which a run with other settings leaves alone."""
    name = f"{_plain(model.about['model'])}-{digest_text(model.about, settings)[:8]}"
    return cache_folder("records") / name


def _file_stems(corpora: list[NamedSet]) -> list[str]:
    """A name for each corpus's files. Two files of one name, in two folders, get a number."""
    stems = [_plain(Path(corpus.name).resolve().name) for corpus in corpora]
    return [stem + f"-{at + 1}" * (stems.count(stem) > 1) for at, stem in enumerate(stems)]


def _plain(name: str) -> str:
    return re.sub(r"[^\w-]+", "_", name)[-100:]

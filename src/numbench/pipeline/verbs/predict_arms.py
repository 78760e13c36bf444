"""The `predict` stages of the studies with arms: one training arm's models, on every test arm."""

from typing import Any

import pyarrow as pa

from numbench.config.encodings import with_encoding
from numbench.config.training import Training
from numbench.evaluation.audit.trial import Trial
from numbench.io import paths
from numbench.io.examples import read_split
from numbench.io.files import atomic_folder
from numbench.io.predictions import AUDIT
from numbench.io.runs import Run, write_run
from numbench.pipeline.default_encoding import skip_if_default
from numbench.pipeline.inputs import Inputs
from numbench.pipeline.model_records import record_model
from numbench.scoring.answers import score_spans
from numbench.scoring.gradings import LABELS, SPANS
from numbench.tasks.audit_answers import ClassAnswers, Original
from numbench.tasks.audit_arms import DECIDING_ARMS, Rewriter
from numbench.training.device import configure_process
from numbench.training.models.build import load_arm_model
from numbench.training.models.classifier import Classifier
from numbench.training.models.reader import SpanReader
from numbench.training.models.store import read_description


def run(inputs: Inputs, study: str, corpus: str, arm: str, alias: str, encoding: str = "") -> None:
    """Write the predictions at each seed. A transfer is tested with its source's models."""
    source = inputs.parameter(study, "transfers", corpus, "source") or corpus
    arms = inputs.parameter(study, "test_arms")
    name = with_encoding(arm, encoding)
    output = paths.model_results(study, corpus, name, alias)
    if skip_if_default(study, encoding, output):
        return
    inputs.encoding_code(encoding)
    with atomic_folder(output) as results:
        for seed in inputs.parameter("seeds"):
            folder = inputs.file(paths.model(study, source, name, alias, seed))
            configure_process(Training(**read_description(folder)["training"]))
            model = load_arm_model(folder)
            for test_arm in arms:
                file = inputs.file(paths.examples_file(study, corpus, test_arm, seed))
                table = read_split(file, "test")
                run = _predict(corpus, model, table)
                cell = with_encoding(f"{arm}_on_{test_arm}", encoding)
                write_run(paths.predictions_file(results, cell, seed), run)
                is_audited = (study, corpus, name, test_arm) == ("masking", source, arm, "num")
                if is_audited and isinstance(model, Classifier):
                    rewritten = _answers_to_rewrites(model, table, list(run.records["pred"]), seed)
                    audited = run.with_records(run.records.assign(**rewritten))
                    write_run(paths.predictions_file(results, AUDIT, seed), audited)
            record_model(folder, paths.examples_file(study, corpus, arms[0]), results, seed)


def _answers_to_rewrites(
    model: Classifier, table: pa.Table, first: list[str], seed: int
) -> dict[str, Any]:
    """Label each text's rewrites, and return the columns that the audit's verdict needs."""
    texts = table["text"].to_pylist()
    rewriter, known = Rewriter(texts, seed=seed), dict(zip(texts, first, strict=True))
    reading = ClassAnswers([], {}, model.labels)
    reading.require_match(model.labels)
    originals = [Original(known[row]) for row in rewriter.rows]

    def ask(rows: list[Any]) -> list[Any]:
        return model.label_texts(rows, [[]] * len(rows))

    trial = Trial(rewriter, DECIDING_ARMS, originals, reading, ask)
    with trial.progress:
        trial.extend(DECIDING_ARMS, trial.size)
    is_shuffled = dict(zip(rewriter.rows, trial.is_rewritten["shuffle"].sum(axis=0), strict=True))
    columns: dict[str, Any] = {
        "has_number": rewriter.has_number,
        "is_shuffled": [bool(is_shuffled.get(text)) for text in texts],
    }
    for arm in DECIDING_ARMS:
        for at, codes in enumerate(trial.codes[arm], 1):
            given = known | {x: reading.names[y] for x, y in zip(rewriter.rows, codes, strict=True)}
            columns[f"{arm}_{at}"] = [given[text] for text in texts]
    return columns


def _predict(corpus: str, model: Classifier | SpanReader, table: pa.Table) -> Run:
    """Answer the examples. Spans are scored now, since no text is kept to score them by later."""
    columns = model.predict(table)
    if isinstance(model, Classifier):
        return Run.of(corpus, LABELS.name, table, columns)
    scores = score_spans(columns["start"], columns["end"], table)
    return Run.of(corpus, SPANS.name, table, columns | scores)

"""The `predict` stages of the studies with arms: one training arm's models, on every test arm."""

from pathlib import Path
from typing import Any

import pyarrow as pa

from numbench.config.training import Training
from numbench.io import paths
from numbench.io.examples import read_split
from numbench.io.files import atomic_folder
from numbench.io.predictions import write_predictions
from numbench.pipeline.inputs import Inputs
from numbench.pipeline.model_records import record_model
from numbench.scoring.answers import score_answers
from numbench.training.device import configure_process
from numbench.training.models.build import build_model
from numbench.training.models.classifier import Classifier
from numbench.training.models.reader import SpanReader
from numbench.training.models.store import load_weights, read_description


def run(inputs: Inputs, study: str, corpus: str, arm: str, alias: str) -> None:
    """`corpus` can be a transfer, whose models are those of its source."""
    source = inputs.parameter(study, "transfers", corpus, "source") or corpus
    files = {
        test_arm: inputs.file(paths.examples_file(study, corpus, test_arm))
        for test_arm in inputs.parameter(study, "test_arms")
    }
    with atomic_folder(paths.model_results(study, corpus, arm, alias)) as results:
        for seed in inputs.parameter("seeds"):
            folder = inputs.file(paths.model(study, source, arm, alias, seed))
            model = _load(folder)
            for test_arm, file in files.items():
                table = read_split(file, "test")
                path = paths.predictions_file(results, f"{arm}_on_{test_arm}", seed)
                write_predictions(path, table, _predict(model, table))
            record_model(folder, next(iter(files.values())), results, seed)


def _load(folder: Path) -> Classifier | SpanReader:
    description = read_description(folder)
    training = Training(**description["training"])
    configure_process(training)
    model = build_model(folder, description, training.window, weights=False)
    model.precision = training.precision
    load_weights(model, folder)
    return model


def _predict(model: Classifier | SpanReader, table: pa.Table) -> dict[str, Any]:
    """The columns to store. Spans are scored now, since no text is kept to score them by later."""
    columns = model.predict(table)
    if isinstance(model, Classifier):
        return columns
    spans = zip(table["original"].to_pylist(), columns["start"], columns["end"], strict=True)
    return columns | score_answers([text[start:end] for text, start, end in spans], table)

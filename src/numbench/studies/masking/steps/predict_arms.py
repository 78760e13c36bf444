"""The `predict` stages of the studies with arms: one training arm's models, on every test arm."""

import pyarrow as pa

from numbench.audit.driver import AuditedModel
from numbench.audit.stored import with_audit_columns
from numbench.backends.device import configure_process
from numbench.backends.trained.build import load_arm_model
from numbench.backends.trained.classifier import Classifier
from numbench.backends.trained.reader import SpanReader
from numbench.backends.trained.store import read_description
from numbench.config.training import Training
from numbench.io import paths
from numbench.io.examples import read_split
from numbench.io.files import atomic_folder
from numbench.io.predictions import AUDIT
from numbench.io.runs import Run, write_run
from numbench.scoring.drop import score_spans
from numbench.steps.inputs import Inputs
from numbench.studies.encoders.models import record_model
from numbench.studies.encoders.seeds import seeds_of
from numbench.studies.encoders.settings import skip_if_default, with_encoding
from numbench.studies.masking.samples import sample_rows
from numbench.tasks.inputs import Input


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
        for seed in seeds_of(inputs, study, source):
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
                    most = inputs.parameter(study, "corpora", corpus, "sample", "audit")
                    audited = _audit(model, sample_rows(table, most, "gold"), run, seed)
                    write_run(paths.predictions_file(results, AUDIT, seed), audited)
            record_model(folder, paths.examples_file(study, corpus, arms[0]), results, seed)


def _audit(model: Classifier, table: pa.Table, run: Run, seed: int) -> Run:
    """Return a classifier's records of the texts in `table`, with its answers to their rewrites."""

    def ask(rows: list[Input]) -> list[str]:
        return model.label_texts(list(map(str, rows)), [[]] * len(rows))

    classifier = AuditedModel(ask, labels=model.labels, gives="label")
    texts = table["text"].to_pylist()
    records = run.records[run.records["id"].isin(table["id"].to_pylist())]
    return run.with_records(with_audit_columns(records, texts, classifier, seed))


def _predict(corpus: str, model: Classifier | SpanReader, table: pa.Table) -> Run:
    """Answer the examples. Spans are scored now, since no text is kept to score them by later."""
    columns = model.predict(table)
    if isinstance(model, Classifier):
        return Run.of(corpus, "labels", table, columns)
    scores = score_spans(columns["start"], columns["end"], table)
    return Run.of(corpus, "spans", table, columns | scores)

"""Audit three real classifiers on SMS's test split, and time the audit with and without --full."""

import argparse
import json
import time
from dataclasses import asdict
from pathlib import Path
from typing import Any

from numbench.backends.model import Model
from numbench.config.evaluated import ModelEntry
from numbench.evaluation.audit.auditing import AuditOptions, run_audit
from numbench.evaluation.loading import find_model
from numbench.evaluation.own import passed_model
from numbench.evaluation.runner import Runner
from numbench.io import paths
from numbench.io.errors import UserError, errors_as_messages
from numbench.io.examples import read_split
from numbench.report.audit import aspects_sentence, findings
from numbench.tasks.baselines.labels import tfidf_pipeline

SENTIMENT = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
_BATCH_SIZE = 256


def timed_audit(model: Model, texts: list[str], labels: list[str] | None) -> dict[str, Any]:
    """An audit's findings and its cost, stopping early and in full. No text is kept."""
    model.load("predict")
    records = {}
    for name, options in (("default", AuditOptions()), ("full", AuditOptions(full=True))):
        started = time.perf_counter()
        found = asdict(run_audit(Runner(model), texts, labels, options))
        kept = ("verdict", "cause", "n_with_numbers", "n_classified", "effect", "low", "high")
        records[name] = {key: found[key] for key in kept} | {
            "seconds": round(time.perf_counter() - started, 2),
            "matters": aspects_sentence(found),
            "effects": {cause: each["effect"] for cause, each in findings(found).items()},
        }
    return records


def named(name: str) -> Model:
    return find_model(ModelEntry(model=name, batch_size=_BATCH_SIZE))


def main() -> None:
    argparse.ArgumentParser(description=f"{__doc__} Run it in the root workspace.").parse_args()
    ours = paths.model("masking", "sms", "num", "tiny", 0)
    if not Path(ours).is_dir():
        raise UserError(f"{ours} has not been made. Run `dvc repro predict_arm@sms-num-tiny`.")
    train, test = (read_split(paths.examples_file("masking", "sms"), x) for x in ("train", "test"))
    texts, labels = test["text"].to_pylist(), test["gold"].to_pylist()
    tfidf = tfidf_pipeline().fit(train["text"].to_pylist(), train["gold"].to_pylist())
    results = {
        "sms/num": timed_audit(named(str(ours)), texts, labels),
        "tfidf": timed_audit(passed_model(tfidf, _BATCH_SIZE, None, False), texts, labels),
        SENTIMENT: timed_audit(named(SENTIMENT), texts, None),
    }
    print(json.dumps(results, indent=1))


if __name__ == "__main__":
    with errors_as_messages():
        main()

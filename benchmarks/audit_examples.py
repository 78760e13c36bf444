"""Audit three real classifiers on SMS's test split, and time the audit with and without --full."""

import argparse
import json
import time
from pathlib import Path
from typing import TypedDict

from numbench.audit.auditing import AuditOptions, run_audit
from numbench.audit.results import results_by_cause
from numbench.audit.wording import aspects_sentence
from numbench.backends.loading import find_model
from numbench.backends.model import Model
from numbench.backends.own import passed_model
from numbench.config.evaluated import ModelEntry
from numbench.io import paths
from numbench.io.errors import UserError, errors_as_messages
from numbench.io.examples import read_split
from numbench.runs.runner import Runner
from numbench.tasks.baselines.labels import tfidf_pipeline

SENTIMENT = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
_BATCH_SIZE = 256


class TimedAudit(TypedDict):
    """The main results of an audit, and its cost. It holds no text of the corpus."""

    verdict: str
    cause: str | None
    n_with_numbers: int
    n_classified: int
    effect: float | None
    low: float | None
    high: float | None
    seconds: float
    matters: str
    effects: dict[str, float | None]


def timed_audit(model: Model, texts: list[str], labels: list[str] | None) -> dict[str, TimedAudit]:
    """Audit a model twice: stopping early, as by default, and in full."""
    model.load("predict")
    records = {}
    for name, options in (("default", AuditOptions()), ("full", AuditOptions(full=True))):
        started = time.perf_counter()
        found = run_audit(Runner(model), texts, labels, options)
        records[name] = TimedAudit(
            verdict=found.verdict,
            cause=found.cause,
            n_with_numbers=found.n_with_numbers,
            n_classified=found.n_classified,
            effect=found.effect,
            low=found.low,
            high=found.high,
            seconds=round(time.perf_counter() - started, 2),
            matters=aspects_sentence(found),
            effects={cause: each["effect"] for cause, each in results_by_cause(found).items()},
        )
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

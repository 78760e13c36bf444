"""Audit three real classifiers on SMS's test split, and time the audit beside their own work."""

import argparse
import json
import time
from dataclasses import asdict
from pathlib import Path
from typing import Any

from numbench.backends.classifying import Classify
from numbench.config.evaluated import ModelEntry
from numbench.evaluation.loading import find_model
from numbench.inference import audit
from numbench.io import paths
from numbench.io.errors import UserError, errors_as_messages
from numbench.io.examples import read_split
from numbench.report.audit import aspects_sentence, findings
from numbench.tasks.baselines.labels import tfidf_pipeline

SENTIMENT = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"


def load(name: str) -> Classify:
    return find_model(ModelEntry(model=name)).load("predict")


def timed_audit(classify: Classify, texts: list[str], labels: list[str] | None) -> dict[str, Any]:
    """An audit's findings and its cost. Nothing of the texts is kept."""
    asked: list[str] = []
    calls = []

    def watched(batch: list[str]) -> list[Any]:
        started = time.perf_counter()
        answers = list(classify(batch))
        calls.append(time.perf_counter() - started)
        asked.extend(batch)
        return answers

    started = time.perf_counter()
    found = asdict(audit(watched, texts, labels))
    seconds = time.perf_counter() - started
    kept = ("verdict", "cause", "n", "n_with_numbers", "effect", "low", "high", "accuracy")
    return {key: found[key] for key in kept} | {
        "matters": aspects_sentence(found),
        "aspects": {name: each["effect"] for name, each in findings(found).items()},
        "classified": len(asked),
        "distinct": len(set(asked)),
        "calls": len(calls),
        "seconds": round(seconds, 2),
        "seconds_in_the_model": round(sum(calls), 2),
    }


def main() -> None:
    argparse.ArgumentParser(description=f"{__doc__} Run it in the root workspace.").parse_args()
    ours = paths.model("masking", "sms", "num", "tiny", 0)
    if not Path(ours).is_dir():
        raise UserError(f"{ours} has not been made. Run `dvc repro predict_arm@sms-num-tiny`.")
    train, test = (read_split(paths.examples_file("masking", "sms"), x) for x in ("train", "test"))
    texts, labels = test["text"].to_pylist(), test["gold"].to_pylist()
    tfidf = tfidf_pipeline().fit(train["text"].to_pylist(), train["gold"].to_pylist())
    results = {
        "sms/num": timed_audit(load(str(ours)), texts, labels),
        "tfidf": timed_audit(tfidf.predict, texts, labels),
        SENTIMENT: timed_audit(load(SENTIMENT), texts, None),
    }
    print(json.dumps(results, indent=1))


if __name__ == "__main__":
    with errors_as_messages():
        main()

"""Train with the pipeline's code and other settings, and score on validation. Never on test.

Run it in a workspace, after `dvc repro vocab` or the study's `mask` stages:
    python analyses/tune.py hybrid --corpora ft wp --set '{"options": {"pointing": false}}'
    python analyses/tune.py num --study masking --corpora sms --set '{"encoding": "fone"}'
"""

import argparse
import json
import tempfile
from pathlib import Path
from typing import Any, cast

import numpy as np

from numbench.backends.descriptions import JobSettings
from numbench.backends.device import configure_process
from numbench.backends.trained.numerals import NumeralModel
from numbench.config.base import read_yaml
from numbench.io import paths
from numbench.io.errors import errors_as_messages
from numbench.io.examples import read_split
from numbench.io.files import read_json
from numbench.studies.encoders.settings import (
    has_arms,
    method_entries,
    model_settings,
    read_content,
)
from numbench.training.checkpoints import Checkpoints
from numbench.training.search import train_once
from numbench.training.trainable import Job
from numbench.training.trainables.arms import ArmTrainable
from numbench.training.trainables.numerals import NumeralTrainable


def trial(study: str, corpus: str, name: str, changes: dict[str, Any], seed: int) -> dict[str, Any]:
    """Train one model with `changes` to its settings, and return its validation scores.

    `changes` can hold an `encoding` and its `encoding_options` too.
    """
    params, entry = read_yaml(), dict(changes)
    encoding, section = entry.pop("encoding", ""), params[study]
    section["encodings"] = {encoding: {"options": entry.pop("encoding_options", {})}}
    alias = section["encoders"][0]
    if has_arms(study):
        section["train_arms"][name] |= entry
        read = {"task": read_content(study, corpus)}
    else:
        section["own_methods"] = {name: {**method_entries(section).get(name, {}), **entry}}
        section["corpora"][corpus]["train_on_validation"] = False
        read = {"vocabulary": read_json(paths.vocabulary(corpus, alias))}
    kind = ArmTrainable if has_arms(study) else NumeralTrainable
    settings = model_settings(params, study, corpus, name, encoding) | read
    examples = paths.examples_file(study, corpus, name)
    job = Job(paths.encoder(alias), examples, cast(JobSettings, settings), seed)
    configure_process(job.training)
    with tempfile.TemporaryDirectory() as scratch:
        trainable, history = train_once(kind, job, Checkpoints(Path(scratch)))
    model = trainable.model
    result = {"corpus": corpus, "method": name, "set": changes, "seconds": round(history.seconds)}
    result |= {"seed": seed, "epochs": [round(score, 1) for score in history.scores.values()]}
    return result | (ranking_scores(model, corpus) if isinstance(model, NumeralModel) else {})


def ranking_scores(model: NumeralModel, corpus: str) -> dict[str, float]:
    folder, result = paths.examples("prediction", corpus), {}
    gold = read_split(folder / "examples.parquet", "validation")["gold"].to_numpy()
    rankings = model.rank(model.examples(folder, "validation"), model.method.gives_distribution())
    for suffix, ranking in rankings.items():
        errors = np.abs(np.log10(1 + ranking[:, 0]) - np.log10(1 + gold))
        for rank in (1, 10):
            hits = (ranking[:, :rank] == gold[:, None]).any(axis=1)
            result[f"hit@{rank}{suffix}"] = round(100 * float(hits.mean()), 1)
        result[f"lmae{suffix}"] = round(float(errors.mean()), 3)
    return result


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("methods", nargs="+", help="or training arms")
    parser.add_argument("--study", default="prediction")
    parser.add_argument("--corpora", nargs="+", required=True)
    parser.add_argument("--set", nargs="+", type=json.loads, default=[{}], help="a trial for each")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    for changes in arguments.set:
        for corpus in arguments.corpora:
            for method in arguments.methods:
                found = trial(arguments.study, corpus, method, changes, arguments.seed)
                print(json.dumps(found), flush=True)


if __name__ == "__main__":
    with errors_as_messages():
        main()

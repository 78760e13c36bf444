"""Train with the pipeline's code and other settings, and score on validation. Never on test.

Run it in a workspace, after `dvc repro vocab`:
    python benchmarks/tune.py hybrid --corpora ft wp --set '{"options": {"pointing": false}}'
"""

import argparse
import json
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from numbench.config.base import read_yaml
from numbench.config.models import method_entries, model_settings
from numbench.io import paths
from numbench.io.errors import errors_as_messages
from numbench.io.examples import read_split
from numbench.io.files import read_json
from numbench.pipeline.verbs.train_numerals import train_method
from numbench.training.checkpoints import Checkpoints
from numbench.training.device import configure_process, seed_generators
from numbench.training.jobs import Job
from numbench.training.models.numerals import NumeralModel


def trial(corpus: str, method: str, changes: dict[str, Any], seed: int) -> dict[str, Any]:
    study = read_yaml()["prediction"]
    entry, alias = method_entries(study).get(method, {}) | changes, study["encoders"][0]
    study |= {"own_methods": {method: entry}, "train_on_validation": False}
    settings = model_settings({"prediction": study}, "prediction", corpus, method)
    folder = paths.examples("prediction", corpus)
    job = Job(paths.encoder(alias), paths.examples_file("prediction", corpus), settings, seed)
    vocabulary = read_json(paths.vocabulary(corpus, alias))
    configure_process(job.training)
    seed_generators(seed)
    with tempfile.TemporaryDirectory() as scratch:
        model, _, history = train_method(vocabulary, job, Checkpoints(Path(scratch)))
    assert isinstance(model, NumeralModel)
    gold = read_split(folder / "examples.parquet", "validation")["gold"].to_numpy()
    result = {"corpus": corpus, "method": method, "set": changes, "seconds": round(history.seconds)}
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
    parser.add_argument("methods", nargs="+")
    parser.add_argument("--corpora", nargs="+", required=True)
    parser.add_argument("--set", nargs="+", type=json.loads, default=[{}], help="a trial for each")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    for changes in arguments.set:
        for corpus in arguments.corpora:
            for method in arguments.methods:
                print(json.dumps(trial(corpus, method, changes, arguments.seed)), flush=True)


if __name__ == "__main__":
    with errors_as_messages():
        main()

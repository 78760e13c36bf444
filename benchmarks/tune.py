"""Train with the pipeline's code and other settings, and score on validation. Never on test.

Run it in a workspace, after `dvc repro vocab`:
    python benchmarks/tune.py hybrid --corpora ft wp --set '{"options": {"pointing": false}}'
"""

import argparse
import json
import os
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from numbench.common import layout
from numbench.common.errors import plain_errors
from numbench.common.records import read_split
from numbench.common.settings import read_yaml
from numbench.common.training import training_for
from numbench.models.core.checkpoints import Checkpoints
from numbench.models.core.device import configure, seed_generators
from numbench.models.core.stage import Job
from numbench.models.prediction.model import NumeralModel
from numbench.models.prediction.predict import rank_split
from numbench.models.prediction.registry import import_path
from numbench.models.prediction.train import train_job


def trial(corpus: str, method: str, changes: dict[str, Any], seed: int) -> dict[str, Any]:
    study = read_yaml()["prediction"]
    methods = study["methods"] | study.get("further", {}).get("methods", {}) | study["own_methods"]
    entry, alias = methods.get(method, {}) | changes, study["encoders"][0]
    folder = layout.examples("prediction", corpus)
    choices = {"class": import_path(method, entry), "options": entry.get("options", {})}
    job = Job(
        output=Path(),
        encoder=layout.encoder(alias),
        inputs=[folder, layout.vocabulary(corpus, alias)],
        training=training_for(study, corpus, entry),
        seed=seed,
        choices=choices | {"train_on_validation": False},
    )
    configure(job.training)
    seed_generators(seed)
    with tempfile.TemporaryDirectory() as scratch:
        model, _, history = train_job(job, Checkpoints(Path(scratch)))
    assert isinstance(model, NumeralModel)
    gold = read_split(folder / "examples.parquet", "validation")["gold"].to_numpy()
    result = {"corpus": corpus, "method": method, "set": changes, "seconds": round(history.seconds)}
    rankings = rank_split(model, folder, "validation", model.method.gives_distribution())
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
    os.environ["USE_HUB_KERNELS"] = "NO"  # As in stages/run.sh.
    for changes in arguments.set:
        for corpus in arguments.corpora:
            for method in arguments.methods:
                print(json.dumps(trial(corpus, method, changes, arguments.seed)), flush=True)


if __name__ == "__main__":
    with plain_errors():
        main()

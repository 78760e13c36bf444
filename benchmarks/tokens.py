"""Count the tokens that a workspace trains on and predicts, which is what its time goes by.

Run it in the workspace, after `dvc repro encoder mask mask_arms`. It counts with each study's
first encoder and, in the masking study, on the original text. Name corpora to count only those.
"""

import json
import sys
from typing import Any

from numbench.backends.descriptions import ModelDescription
from numbench.backends.trained.build import build_model
from numbench.backends.trained.numerals import untuned_model
from numbench.config.base import read_yaml
from numbench.config.training import training_for
from numbench.corpora.splits import SPLITS
from numbench.io import paths
from numbench.io.errors import errors_as_messages
from numbench.io.examples import read_split
from numbench.runs.store import read_corpus_record
from numbench.studies.encoders.settings import trains_on_validation


def prediction_tokens(study: dict[str, Any], corpus: str) -> dict[str, int]:
    training = training_for(study, corpus, {})
    model = untuned_model(paths.encoder(study["encoders"][0]), training.window)

    def count(split: str, masks: int = 1) -> int:
        return int(model.examples(paths.examples("prediction", corpus), split, masks).lengths.sum())

    tokens = {"train": count("train", training.masks_per_pass)}
    if trains_on_validation(study["train_on_validation"], study["corpora"][corpus]):
        tokens["train"] += count("validation", training.masks_per_pass)
    return tokens | {split: count(split) for split in ("validation", "test")}


def masking_tokens(study: dict[str, Any], corpus: str) -> dict[str, int]:
    about, window = read_corpus_record("masking", corpus), training_for(study, corpus, {}).window
    task: ModelDescription = {
        "task": about["content"],
        "token": study["token"],
        "labels": [*about.get("labels", [])],
    }
    model = build_model(paths.encoder(study["encoders"][0]), task, window, weights=True)
    tokens = {}
    for split in SPLITS:
        table = read_split(paths.examples("masking", corpus) / "num.parquet", split)
        tokens[split] = int(model.examples(table, for_training=split == "train").lengths.sum())
    return tokens


def main() -> None:
    params = read_yaml()
    for name, count in (("prediction", prediction_tokens), ("masking", masking_tokens)):
        for corpus in params[name]["corpora"]:
            if sys.argv[1:] and corpus not in sys.argv[1:]:
                continue
            record = {
                "corpus": corpus,
                "epochs": training_for(params[name], corpus, {}).epochs,
                "examples": read_corpus_record(name, corpus)["examples"],
                "tokens_in_one_pass": count(params[name], corpus),
            }
            print(json.dumps(record), flush=True)


if __name__ == "__main__":
    with errors_as_messages():
        main()

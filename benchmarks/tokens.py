"""Count the tokens that a workspace trains on and predicts, which is what its time goes by.

Run it in the workspace, after `dvc repro encoder mask mask_arms`. It counts with each study's
first encoder and, in the masking study, on the original text.
"""

import json
from collections.abc import Iterator
from typing import Any

from numbench.config.base import read_yaml
from numbench.config.training import training_for
from numbench.corpora.splits import SPLITS
from numbench.io import paths
from numbench.io.errors import errors_as_messages
from numbench.io.examples import read_split
from numbench.io.records import read_corpus_record
from numbench.training.models.build import build_model
from numbench.training.models.numerals import untuned_model


def prediction_tokens(study: dict[str, Any], corpus: str) -> Iterator[int]:
    training = training_for(study, corpus, {})
    model = untuned_model(paths.encoder(study["encoders"][0]), training.window)
    for split in SPLITS:
        masks = training.masks_per_pass if split == "train" else 1
        yield int(model.examples(paths.examples("prediction", corpus), split, masks).lengths.sum())


def masking_tokens(study: dict[str, Any], corpus: str) -> Iterator[int]:
    about, window = read_corpus_record("masking", corpus), training_for(study, corpus, {}).window
    task = {"task": about["content"], "token": study["token"], "labels": [*about.get("labels", [])]}
    model = build_model(paths.encoder(study["encoders"][0]), task, window, weights=True)
    for split in SPLITS:
        table = read_split(paths.examples("masking", corpus) / "num.parquet", split)
        yield int(model.examples(table, for_training=split == "train").lengths.sum())


def main() -> None:
    params = read_yaml()
    for name, count in (("prediction", prediction_tokens), ("masking", masking_tokens)):
        for corpus in params[name]["corpora"]:
            record = {
                "corpus": corpus,
                "epochs": training_for(params[name], corpus, {}).epochs,
                "examples": read_corpus_record(name, corpus)["examples"],
                "tokens_in_one_pass": dict(zip(SPLITS, count(params[name], corpus), strict=True)),
            }
            print(json.dumps(record), flush=True)


if __name__ == "__main__":
    with errors_as_messages():
        main()

"""Count the tokens that a workspace trains on and predicts, which is what its time goes by.

Run it in the workspace, after `dvc repro encoder mask mask_arms`. It counts with each study's
first encoder and, in the masking study, on the original text.
"""

import json
from collections.abc import Iterator
from typing import Any

from numbench.common import layout
from numbench.common.errors import plain_errors
from numbench.common.records import read_split
from numbench.common.settings import read_yaml
from numbench.common.training import training_for
from numbench.corpora.splits import SPLITS
from numbench.models.masking.build import build_model
from numbench.models.prediction.model import untuned_model
from numbench.scoring.stored import read_about


def prediction_tokens(study: dict[str, Any], corpus: str) -> Iterator[int]:
    training = training_for(study, corpus, {})
    model = untuned_model(layout.encoder(study["encoders"][0]), training.window)
    for split in SPLITS:
        masks = training.masks_per_pass if split == "train" else 1
        yield int(model.examples(layout.examples("prediction", corpus), split, masks).lengths.sum())


def masking_tokens(study: dict[str, Any], corpus: str) -> Iterator[int]:
    about, window = read_about("masking", corpus), training_for(study, corpus, {}).window
    task = {"task": about["content"], "token": study["token"], "labels": [*about.get("labels", [])]}
    model = build_model(layout.encoder(study["encoders"][0]), task, window, weights=True)
    for split in SPLITS:
        table = read_split(layout.examples("masking", corpus) / "num.parquet", split)
        yield int(model.examples(table, for_training=split == "train").lengths.sum())


def main() -> None:
    params = read_yaml()
    for name, count in (("prediction", prediction_tokens), ("masking", masking_tokens)):
        for corpus in params[name]["corpora"]:
            record = {
                "corpus": corpus,
                "epochs": training_for(params[name], corpus, {}).epochs,
                "examples": read_about(name, corpus)["examples"],
                "tokens_in_one_pass": dict(zip(SPLITS, count(params[name], corpus), strict=True)),
            }
            print(json.dumps(record), flush=True)


if __name__ == "__main__":
    with plain_errors():
        main()

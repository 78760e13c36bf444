"""Train with each reading of Loss_NUM, and hold it against cross-entropy on validation.

Run it in a workspace, after `dvc repro vocab`. Each finished model is kept in .scratch/readings,
so delete that folder after changing code.
    python analyses/loss_num_readings.py --corpus ft --epochs 12
"""

import argparse
import json
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, cast

import numpy as np
from torch import Tensor
from torch.nn.functional import cross_entropy

from numbench import methods
from numbench.backends.descriptions import ModelDescription
from numbench.backends.device import configure_process, seed_generators
from numbench.backends.masked.batch import Contents
from numbench.backends.masked.passages import NumeralExamples
from numbench.backends.trained.numerals import NumeralModel
from numbench.config.base import read_yaml
from numbench.config.training import Training
from numbench.io import paths
from numbench.io.errors import errors_as_messages
from numbench.io.examples import read_split, summarise_examples
from numbench.io.files import digest_text, read_json, write_json
from numbench.io.predictions import ranking_columns
from numbench.io.provenance import StoredSettings
from numbench.io.runs import Run, read_runs, write_run
from numbench.methods import Answers, Masks, VocabularyMethod
from numbench.scoring.paired import Contrast, differences
from numbench.studies.encoders.settings import model_settings
from numbench.training.checkpoints import Checkpoints
from numbench.training.fit import fit
from numbench.training.trainables.encoder import EncoderTrainable

# An example's weight, from the squared log errors of the model now and before it was trained.
READINGS: dict[str, Callable[[Tensor, Tensor], Tensor | float]] = {
    "cel": lambda _now, _before: 1.0,
    "literal": lambda now, _before: now,
    "batch": lambda now, _before: now.mean(),
    "untuned": lambda _now, before: before,
    "floor": lambda now, _before: 1 + now,
}
METRICS = ("hit@1", "hit@10", "mdae", "mdape", "lmae")


class Reading(VocabularyMethod):
    class Options(methods.Options):
        weight: str

    def squared_errors(self, logits: Tensor, answers: Answers) -> Tensor:
        return (self.log_values[answers.rows] - self.log_values[logits.argmax(dim=-1)]).square()

    def loss(self, masks: Masks, answers: Answers) -> Tensor:
        logits = self.logits(masks)
        now, before = self.squared_errors(logits, answers), answers.features["untuned"]
        weight = READINGS[self.options.weight](now, before)
        return weight * cross_entropy(logits, answers.rows, reduction="none")


def attach_untuned_errors(model: NumeralModel, examples: NumeralExamples) -> None:
    """Have each batch carry the errors that the model makes now. A sequence has one mask."""
    method, plain = model.method, examples.contents
    assert isinstance(method, Reading)
    errors = model.to_device().map_masks(
        examples,
        lambda masks, answers: method.squared_errors(method.logits(masks), answers).tolist(),
    )

    def with_errors(indices: np.ndarray, fixed: bool = False) -> Contents:
        contents = plain(indices, fixed)
        contents.for_device["answer.untuned"] = np.array([errors[at] for at in indices], "float32")
        return contents

    examples.contents = with_errors  # type: ignore[method-assign]


def train(corpus: str, alias: str, settings: StoredSettings, seed: int, file: Path) -> None:
    """Write the answers on validation, and beside them each epoch's hit@1."""
    training, folder = Training(**settings["training"]), paths.examples("prediction", corpus)
    configure_process(training)
    seed_generators(seed)
    description = settings | {"vocabulary": read_json(paths.vocabulary(corpus, alias))}
    model = NumeralModel(paths.encoder(alias), cast(ModelDescription, description), training.window)
    examples, validation = (model.examples(folder, split) for split in ("train", "validation"))
    attach_untuned_errors(model, examples)
    with tempfile.TemporaryDirectory() as scratch:
        trainable = EncoderTrainable(model, examples, validation)
        history = fit(trainable, training, seed, Checkpoints(Path(scratch)))
    write_json(file.with_suffix(".json"), list(history.scores.values()))
    asked = read_split(folder / "examples.parquet", "validation")
    columns = ranking_columns(model.rank(validation, False)[""])
    write_run(file, Run.of("validation", "numerals", asked, columns))


def compare(corpus: str, epochs: int, seeds: list[int]) -> dict[str, Any]:
    """Return each reading's figures, paired differences from `cel`, and mean learning curve."""
    params = read_yaml()
    params["prediction"]["methods"] = {"cel": {"epochs": epochs, "masks_per_pass": 1}}
    alias = params["prediction"]["encoders"][0]
    common = model_settings(params, "prediction", corpus, "cel")
    examples = summarise_examples(paths.examples_file("prediction", corpus))
    folder = paths.SCRATCH / "readings" / digest_text(examples, alias, common)
    files = {name: [folder / f"{name}-{seed}.parquet" for seed in seeds] for name in READINGS}
    for at, seed in enumerate(seeds):
        for name in READINGS:
            if not files[name][at].is_file():
                reading = {"class": f"{__name__}:Reading", "options": {"weight": name}}
                train(corpus, alias, common | reading, seed, files[name][at])
    runs = {name: read_runs(own) for name, own in files.items()}
    found: dict[str, Any] = {}
    for name, own in files.items():
        curves = [read_json(file.with_suffix(".json")) for file in own]
        found[name] = {"hit@1_by_epoch": np.mean(curves, axis=0).round(1).tolist()}
        gaps = differences(runs, [Contrast(name, "cel", metric) for metric in METRICS])
        for metric, gap in zip(METRICS, gaps, strict=True):
            figures = {key: getattr(gap, key) for key in ("value", "effect", "low", "high")}
            found[name][metric] = {key: round(x, 3) for key, x in figures.items()}
    encoder = params["encoder_folders"].get(alias) or params["encoders"][alias]["model"]
    about = {"corpus": corpus, "encoder": encoder, "seeds": seeds}
    return about | {
        "training": common["training"],
        "n": len(runs["cel"][0].records),
        "readings": found,
    }


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--corpus", required=True)
    parser.add_argument("--epochs", type=int, required=True)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    arguments = parser.parse_args()
    print(json.dumps(compare(arguments.corpus, arguments.epochs, arguments.seeds)))


if __name__ == "__main__":
    with errors_as_messages():
        main()

"""The train stage of the prediction study: one corpus, method, encoder and seed."""

import time
from pathlib import Path

import torch

from numbench.common import layout
from numbench.common.files import read_json
from numbench.common.settings import read_yaml
from numbench.common.training import training_for
from numbench.models.core.checkpoints import Checkpoints
from numbench.models.core.fit import fit
from numbench.models.core.stage import Job, Trained, run_training
from numbench.models.prediction.model import NumeralModel
from numbench.models.prediction.registry import import_path


def train_method(corpus: str, method: str, alias: str, seed: int) -> None:
    def read_job() -> Job:
        study = read_yaml()["prediction"]
        further = study.get("further", {}).get("methods", {})
        entry = {**study["methods"], **further, **study["own_methods"]}[method]
        code = Path(entry.get("code", layout.PACKAGE / "methods" / f"{method}.py"))
        data = [layout.examples("prediction", corpus), layout.vocabulary(corpus, alias)]
        return Job(
            output=layout.model("prediction", corpus, method, alias, seed),
            encoder=layout.encoder(alias),
            inputs=[*data, code, layout.PACKAGE / "models/prediction"],
            training=training_for(study, corpus, entry),
            seed=seed,
            choices={
                "class": import_path(method, entry),
                "options": entry.get("options", {}),
                "train_on_validation": study["train_on_validation"],
            },
        )

    run_training(read_job, train_job)


def train_job(job: Job, checkpoints: Checkpoints) -> Trained:
    folder, vocabulary = job.inputs[:2]
    description = {"task": "numerals", **job.choices, "vocabulary": read_json(vocabulary)}
    model = NumeralModel(job.encoder, description, job.training.window)
    train = model.examples(folder, "train", job.training.masks_per_pass)
    validation = model.examples(folder, "validation")
    further = job.choices["train_on_validation"]
    history = fit(model, train, validation, job.training, job.seed, checkpoints, further)
    started = time.monotonic()
    with torch.no_grad():
        model.method.after_training(lambda: model.encoded(train), lambda: model.encoded(validation))
    history.seconds += time.monotonic() - started
    return model, description, history

"""The train stage of the masking study: one corpus, arm, encoder and seed."""

from numbench.common import layout
from numbench.common.records import read_split
from numbench.common.settings import read_yaml
from numbench.common.training import training_for
from numbench.models.core.checkpoints import Checkpoints
from numbench.models.core.fit import fit
from numbench.models.core.stage import Job, Trained, run_training
from numbench.models.masking.build import build_model


def train_arm(study: str, corpus: str, arm: str, alias: str, seed: int) -> None:
    def read_job() -> Job:
        settings = read_yaml()[study]
        examples = layout.examples(study, corpus) / f"{arm}.parquet"
        return Job(
            output=layout.model(study, corpus, arm, alias, seed),
            encoder=layout.encoder(alias),
            inputs=[examples, layout.PACKAGE / "models/masking"],
            training=training_for(settings, corpus, settings["train_arms"][arm]),
            seed=seed,
            choices={"token": settings["token"]},
        )

    run_training(read_job, _train)


def _train(job: Job, checkpoints: Checkpoints) -> Trained:
    train, validation = (read_split(job.inputs[0], split) for split in ("train", "validation"))
    description = {"task": "questions", **job.choices}
    if "gold" in train.column_names:
        description |= {"task": "labels", "labels": sorted(set(train["gold"].to_pylist()))}
    model = build_model(job.encoder, description, job.training.window, weights=True)
    examples = model.examples(train, for_training=True), model.examples(validation)
    return model, description, fit(model, *examples, job.training, job.seed, checkpoints)

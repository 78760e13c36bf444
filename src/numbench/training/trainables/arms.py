"""Train a classifier or a span reader on one arm of a corpus."""

from typing import Self

from numbench.backends.descriptions import ModelDescription
from numbench.backends.trained.build import build_model
from numbench.backends.trained.encoded import fit_encoding
from numbench.io.examples import read_split
from numbench.training.trainable import Job
from numbench.training.trainables.encoder import EncoderTrainable


class ArmTrainable(EncoderTrainable):
    """A model of a study with arms. The job's settings hold its `task`: the corpus's content."""

    @classmethod
    def build(cls, job: Job) -> Self:
        train, validation = (read_split(job.examples, split) for split in ("train", "validation"))
        is_classifier = job.settings["task"] == "labels"
        columns = ["text"] if is_classifier else ["text", "question"]
        texts = (text.as_py() for column in columns for text in train[column])
        description: ModelDescription = {**job.settings, **fit_encoding(job.settings, texts)}
        if is_classifier:
            description["labels"] = sorted(set(train["gold"].to_pylist()))
        model = build_model(job.pretrained, description, job.training.window, weights=True)
        examples = model.examples(train, for_training=True), model.examples(validation)
        return cls(model, *examples, description)

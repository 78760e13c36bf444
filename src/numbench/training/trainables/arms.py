"""Train a classifier or a span reader on one arm of a corpus."""

from typing import Self

from numbench.config.studies import ARM_CONTENTS
from numbench.io.examples import read_split
from numbench.training.jobs import Job
from numbench.training.models.build import build_model
from numbench.training.models.encoded import fit_encoding
from numbench.training.trainables.encoder import EncoderTrainable


class ArmTrainable(EncoderTrainable):
    """A model of a study with arms. The job's settings hold its `task`: the corpus's content."""

    @classmethod
    def build(cls, job: Job) -> Self:
        train, validation = (read_split(job.examples, split) for split in ("train", "validation"))
        content = ARM_CONTENTS[job.settings["task"]]
        texts = (text.as_py() for column in content.text_columns for text in train[column])
        description = job.settings | fit_encoding(job.settings, texts)
        if content.has_labels:
            description["labels"] = sorted(set(train["gold"].to_pylist()))
        model = build_model(job.pretrained, description, job.training.window, weights=True)
        examples = model.examples(train, for_training=True), model.examples(validation)
        return cls(model, *examples, description)

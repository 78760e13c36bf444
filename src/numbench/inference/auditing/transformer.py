"""Classifiers that run in this process: transformers' own, and those that the pipeline trained."""

import re
from pathlib import Path

import torch

from numbench.backends import pretrained
from numbench.backends.masked.rows_forward import first_position
from numbench.config.training import EncoderSettings
from numbench.io.errors import UserError
from numbench.text.arms import TOKEN
from numbench.training.device import choose_device
from numbench.training.models.build import load_arm_model
from numbench.training.models.classifier import Classifier
from numbench.training.models.store import read_description

_UNLIMITED = 100_000
_TOKENS_AT_ONCE = {"cpu": 2048}


class HubClassifier:
    """A sequence classifier from the Hub or a folder. A long text keeps its beginning."""

    def __init__(self, name: str, revision: str | None) -> None:
        pretrained.quieten_transformers()
        source = EncoderSettings(model=name, revision=revision)
        with pretrained.explaining_failure(name):
            config = pretrained.load("AutoConfig", source)
        if not any("ForSequenceClassification" in kind for kind in config.architectures or []):
            raise UserError(
                f"{name} is not a sequence classifier. Name one, or wrap it in a function and "
                "name that as module:function."
            )
        if config.num_labels < 2 or config.problem_type not in (
            None,
            "single_label_classification",
        ):
            raise UserError(
                f"{name} gives a score or several labels, and not one label. Write a function that "
                "makes one of them, and name it as module:function."
            )
        auto_class = "AutoModelForSequenceClassification"
        model, self._tokenizer = pretrained.load_whole(auto_class, source, torch.float32)
        self._model = model.to(choose_device())
        self._all_labels = [config.id2label[index] for index in range(config.num_labels)]
        positions = getattr(config, "max_position_embeddings", None) or _UNLIMITED
        self._longest = min(
            positions - first_position(model.base_model), self._tokenizer.model_max_length
        )
        self._pads = None not in (self._tokenizer.pad_token_id, config.pad_token_id)

    @torch.inference_mode()
    def __call__(self, texts: list[str]) -> list[str]:
        """The audit sends texts of like length, so there is little padding."""
        encoded = self._tokenizer(texts, truncation=True, max_length=self._longest)
        device, width = self._model.device, max(map(len, encoded["input_ids"]))
        size = max(1, _TOKENS_AT_ONCE.get(device.type, 16384) // max(width, 1)) if self._pads else 1
        answers = []
        for first in range(0, len(texts), size):
            part = {key: rows[first : first + size] for key, rows in encoded.items()}
            if not all(part["input_ids"]):  # All was deleted, and no special token was added.
                part = self._tokenizer([text or " " for text in texts[first : first + size]])
            batch = self._tokenizer.pad(part, padding=self._pads, return_tensors="pt").to(device)
            answers += self._model(**batch).logits.argmax(-1).tolist()
        return [self._all_labels[index] for index in answers]


class TrainedClassifier:
    """A model of the masking study, to which `<NUM>` is one token."""

    def __init__(self, folder: Path) -> None:
        description = read_description(folder)
        if description["task"] != "labels":
            raise UserError(f"{folder} is no classifier. Name one of a corpus with labels.")
        model = load_arm_model(folder)
        assert isinstance(model, Classifier)
        self._model, self._token, self._all_labels = model, description["token"], model.labels

    def __call__(self, texts: list[str]) -> list[str]:
        texts = [text.replace(TOKEN, self._token) for text in texts]
        token = re.compile(re.escape(self._token))
        slots = [[match.span() for match in token.finditer(text)] for text in texts]
        return self._model.label_texts(texts, slots)

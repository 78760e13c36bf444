"""Classifiers that run in this process: transformers' own, and those that the pipeline trained."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import torch

from numbench.backends import pretrained
from numbench.backends.masked.rows_forward import first_position
from numbench.backends.memory import explaining_full_memory
from numbench.config.training import EncoderSettings
from numbench.io.errors import UserError
from numbench.text.arms import TOKEN
from numbench.training.device import choose_device
from numbench.training.models.build import load_arm_model
from numbench.training.models.classifier import Classifier
from numbench.training.models.store import read_description

_UNLIMITED = 100_000
_TOKENS_AT_ONCE = {"cpu": 2048}
_TOO_LARGE = "a batch of texts does not fit in memory beside the model. Lower --batch-size."


class HubClassifier:
    """A sequence classifier from the Hub or a folder. A long text is cut to what the model takes.

    Nothing is padded, so each text gets the label that it gets alone: architectures differ in the
    side and the token that they expect of padding, and tokenizers often disagree with them.
    """

    @staticmethod
    def labels_of(source: EncoderSettings, config: Any) -> list[str]:
        """List a classifier's labels. One that gives no single label is refused."""
        if config.num_labels < 2 or config.problem_type not in (
            None,
            "single_label_classification",
        ):
            raise UserError(
                f"{source.model} gives a score or several labels, and not one label. Write a "
                "function that makes one of them, and name it as module:function."
            )
        return [config.id2label[index] for index in range(config.num_labels)]

    def __init__(self, source: EncoderSettings, config: Any) -> None:
        auto_class = "AutoModelForSequenceClassification"
        model, self._tokenizer = pretrained.load_whole(auto_class, source, torch.float32)
        with explaining_full_memory():
            self._model = model.to(choose_device())
        self._labels = self.labels_of(source, config)
        of_text = config.get_text_config()
        positions = getattr(of_text, "max_position_embeddings", None) or 0  # XLNet's is -1.
        room = positions - first_position(model.base_model) if positions > 0 else _UNLIMITED
        self._longest = min(room, self._tokenizer.model_max_length)
        # Without a padding token a decoder refuses a batch, even one that needs none.
        self._takes_batches = getattr(of_text, "pad_token_id", None) is not None
        self._end: Any = getattr(of_text, "eos_token_id", None)

    @torch.inference_mode()
    @explaining_full_memory(_TOO_LARGE)
    def __call__(self, texts: list[str]) -> list[str]:
        encoded = self._tokenizer(texts, truncation=True, max_length=self._longest)
        for at, ids in enumerate(encoded["input_ids"]):
            if not ids:  # All was deleted, and the tokenizer adds no special token.
                for key, row in self._blank().items():
                    encoded[key][at] = row
        answers: dict[int, int] = {}
        for places in self._batches(encoded["input_ids"]):
            batch = {
                key: torch.tensor([rows[at] for at in places], device=self._model.device)
                for key, rows in encoded.items()
            }
            answers.update(
                zip(places, self._model(**batch).logits.argmax(-1).tolist(), strict=True)
            )
        return [self._labels[answers[at]] for at in range(len(texts))]

    def _blank(self) -> Any:
        """What stands for an empty text: a space or, where that is no token, a special one."""
        space = self._tokenizer(" ")
        special = self._tokenizer.eos_token or self._tokenizer.unk_token
        return space if space["input_ids"] else self._tokenizer(special)

    def _batches(self, sequences: list[list[int]]) -> Iterator[list[int]]:
        """The places of texts of one length. BART and T5 also need as many end tokens in each."""
        alike = defaultdict(list)
        for at, ids in enumerate(sequences):
            alike[len(ids), ids.count(self._end)].append(at)
        budget = _TOKENS_AT_ONCE.get(self._model.device.type, 16384)
        for (length, _), places in alike.items():
            size = max(1, budget // length) if self._takes_batches else 1
            yield from (places[first : first + size] for first in range(0, len(places), size))


class TrainedClassifier:
    """A model of the masking study, to which `<NUM>` is one token."""

    def __init__(self, folder: Path) -> None:
        model = load_arm_model(folder)
        assert isinstance(model, Classifier)
        self._model, self._token = model, read_description(folder)["token"]

    def __call__(self, texts: list[str]) -> list[str]:
        texts = [text.replace(TOKEN, self._token) for text in texts]
        token = re.compile(re.escape(self._token))
        slots = [[match.span() for match in token.finditer(text)] for text in texts]
        return self._model.label_texts(texts, slots)

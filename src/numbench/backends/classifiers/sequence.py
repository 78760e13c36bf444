"""Sequence classifiers that run in this process: transformers' own, and the masking study's."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from numbench.backends.classifiers.answers import Classify, classify_in_batches
from numbench.backends.masked.rows import first_position
from numbench.backends.memory import explaining_full_memory, is_out_of_memory
from numbench.backends.model import Model
from numbench.backends.trained.build import load_arm_model
from numbench.backends.trained.classifier import Classifier
from numbench.backends.trained.store import read_description
from numbench.io.errors import UserError
from numbench.io.importing import reporting_failure
from numbench.io.provenance import Provenance
from numbench.tasks.inputs import Gives, Input, texts_of
from numbench.text.arms import TOKEN

_UNLIMITED = 100_000
_SEVERAL = "multi_label_classification"
_LIKE_LENGTH = 1.2  # The longest text of a padded batch is at most so many times the shortest.
_PROBES = ("The dog has 4 legs", "The crab has 10 legs , and the dog has 4 legs , and the bird 2")
_TOKENS_AT_ONCE = {"cpu": 2048}
_TOO_LARGE = "a batch of texts does not fit in memory beside the model. Lower --batch-size."


def predicting_model(
    about: Provenance,
    make: Callable[[], Classify],
    batch_size: int,
    gives: Gives,
    labels: Sequence[str] | None = None,
) -> Model:
    """Return a `Model` that answers `predict`. `make` loads its classifier at first use."""
    load = cache(reporting_failure(about["model"])(lambda request: make()))
    classify = reporting_failure(about["model"])(lambda rows: load("predict")(rows))
    predict = partial(classify_in_batches, classify, batch_size=batch_size)
    return Model(about, {"predict": predict}, load, labels=labels, gives=gives, is_steady=True)


def model_of_pipeline(
    pipeline: Any, about: Provenance, batch_size: int, gives: Gives | None
) -> Model:
    """Return a `Model` for a text-classification pipeline of transformers.

    The pipeline's model is called directly, so that long texts, pairs and scores are handled as
    they are for the same model in a folder.
    """
    make = partial(HubClassifier, pipeline.model, pipeline.tokenizer, gives == "score")
    return predicting_model(
        about, make, batch_size, *outputs_of(pipeline.model.config, gives == "score")
    )


def outputs_of(config: Any, as_scores: bool) -> tuple[Gives, list[str] | None]:
    """Return whether a classifier gives labels or scores, and its labels if it picks just one."""
    if as_scores or _is_regressor(config):
        return "score", None
    labels = [config.id2label[index] for index in range(config.num_labels)]
    return "label", None if config.problem_type == _SEVERAL else labels


def _is_regressor(config: Any) -> bool:
    return config.num_labels < 2 or config.problem_type == "regression"


class HubClassifier:
    """A sequence classifier of transformers. A long text is cut to what the model takes.

    Each text gets the answer that it would get alone. Architectures differ in the side and the
    token that they expect of padding, so texts are padded only if a check shows no change.
    """

    def __init__(self, model: Any, tokenizer: Any, as_scores: bool = False) -> None:
        self._model, self._tokenizer, self._as_scores = model, tokenizer, as_scores
        of_text = model.config.get_text_config()
        self._longest = longest_input(model, tokenizer)
        # Without a padding token a decoder refuses a batch, even one that needs none.
        self._padding: int | None = getattr(of_text, "pad_token_id", None)
        self._end: Any = getattr(of_text, "eos_token_id", None)
        self._pads = self._padding is not None and self._ignores_padding()

    @torch.inference_mode()
    @explaining_full_memory(_TOO_LARGE)
    def __call__(self, rows: list[Input]) -> list[Any]:
        columns = list(map(list, zip(*map(texts_of, rows), strict=True)))
        if len(columns) > 2:
            raise UserError("a sequence classifier takes one text or a pair. Name fewer columns.")
        encoded = self._tokenizer(*columns, truncation=True, max_length=self._longest)
        for at, ids in enumerate(encoded["input_ids"]):
            if not ids:  # All was deleted, and the tokenizer adds no special token.
                for key, row in self._blank().items():
                    encoded[key][at] = row
        answers: dict[int, Any] = {}
        for places in self._batches(encoded["input_ids"]):
            answers.update(zip(places, self._read(self._logits(encoded, places)), strict=True))
        return [answers[at] for at in range(len(rows))]

    def _logits(self, encoded: Any, places: list[int]) -> Tensor:
        lengths = [len(encoded["input_ids"][at]) for at in places]
        columns = {key: [rows[at] for at in places] for key, rows in encoded.items()}
        if len({*lengths}) > 1:
            columns["attention_mask"] = [[1] * length for length in lengths]
        batch = {
            key: [
                [*x, *[self._padding if key == "input_ids" else 0] * (max(lengths) - len(x))]
                for x in rows
            ]
            for key, rows in columns.items()
        }
        on_device = {key: torch.tensor(x, device=self._model.device) for key, x in batch.items()}
        return self._model(**on_device).logits.float()

    def _read(self, logits: Tensor) -> list[Any]:
        config = self._model.config
        if _is_regressor(config):
            return logits.tolist()
        if self._as_scores:
            is_several = config.problem_type == _SEVERAL
            return (logits.sigmoid() if is_several else logits.softmax(-1)).tolist()
        if config.problem_type == _SEVERAL:
            rows = logits.tolist()
            return [[config.id2label[at] for at, x in enumerate(row) if x > 0] for row in rows]
        return [config.id2label[at] for at in logits.argmax(-1).tolist()]

    @torch.inference_mode()
    @explaining_full_memory(_TOO_LARGE)
    def _ignores_padding(self) -> bool:
        """Return whether a short text gets the same logits padded as it does alone."""
        encoded = self._tokenizer(list(_PROBES), truncation=True, max_length=self._longest)
        try:
            alone, padded = (self._logits(encoded, places)[0] for places in ([0], [0, 1]))
        except (IndexError, ValueError, RuntimeError) as error:
            if is_out_of_memory(error):
                raise
            return False
        return torch.allclose(alone, padded, atol=1e-5, rtol=1e-4)

    def _blank(self) -> Any:
        """Tokenise a stand-in for an empty text: a space, or else a special token."""
        space = self._tokenizer(" ")
        special = self._tokenizer.eos_token or self._tokenizer.unk_token
        return space if space["input_ids"] else self._tokenizer(special)

    def _batches(self, sequences: list[list[int]]) -> Iterator[list[int]]:
        """Yield batches of indices of texts that have a similar length.

        BART and T5 also need the same number of end tokens in each text of a batch.
        """
        alike = defaultdict(list)
        for at, ids in enumerate(sequences):
            length = round(math.log(len(ids), _LIKE_LENGTH)) if self._pads else len(ids)
            alike[length, ids.count(self._end)].append(at)
        budget = _TOKENS_AT_ONCE.get(self._model.device.type, 16384)
        for places in alike.values():
            places.sort(key=lambda at: len(sequences[at]))
            size = 1 if self._padding is None else max(1, budget // len(sequences[places[-1]]))
            yield from (places[first : first + size] for first in range(0, len(places), size))


def longest_input(model: Any, tokenizer: Any) -> int:
    """Return the most tokens that a model and its tokenizer take."""
    of_text = model.config.get_text_config()
    positions = getattr(of_text, "max_position_embeddings", None) or 0  # XLNet's is -1.
    room = positions - first_position(model.base_model) if positions > 0 else _UNLIMITED
    return min(room, tokenizer.model_max_length)


class TrainedClassifier:
    """A classifier that the masking study trained, which reads `<NUM>` as one token."""

    def __init__(self, folder: Path) -> None:
        model = load_arm_model(folder)
        assert isinstance(model, Classifier)
        self._model, self._token = model, read_description(folder)["token"]

    def __call__(self, rows: list[Input]) -> list[str]:
        if not all(isinstance(row, str) for row in rows):
            raise UserError("a classifier of the masking study takes one text. Name one column.")
        texts = [str(row).replace(TOKEN, self._token) for row in rows]
        token = re.compile(re.escape(self._token))
        slots = [[match.span() for match in token.finditer(text)] for text in texts]
        return self._model.label_texts(texts, slots)

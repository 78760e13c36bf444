"""The model that predicts masked numerals: an encoder, its pretrained head, and a method."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, Self, TypeVar

import numpy as np
import torch
from torch import Tensor

from numbench.backends.descriptions import ModelDescription, Vocabulary, read_encoder_description
from numbench.backends.masked.batch import Batch, Contents
from numbench.backends.masked.encoder import WordHead, full_precision, load_pretrained, take_rows
from numbench.backends.masked.passages import NumeralExamples
from numbench.backends.masked.tokens import SlotTokenizer
from numbench.backends.trained.base import TaskModel
from numbench.backends.trained.encoded import build_encoding
from numbench.backends.trained.store import read_description
from numbench.backends.validation_metric import ValidationMetric
from numbench.config.base import parse_settings
from numbench.io.errors import UserError
from numbench.io.examples import read_split
from numbench.io.predictions import pad_rankings
from numbench.methods.common.method import Answers, Masks, OutputRows, Setup, Visible, find_method
from numbench.text import Numeral, find_numerals
from numbench.text.numerals import format_numeral

T = TypeVar("T")
_OF_ANSWERS, _OF_VISIBLE = "answer.", "visible."  # Prefixes of a method's features in a batch.


class NumeralModel(TaskModel):
    """Predicts masked numerals, with the method and vocabulary that `description` names."""

    def __init__(
        self, folder: Path, description: ModelDescription, window: int, weights: bool = True
    ) -> None:
        super().__init__()
        about = read_encoder_description(folder)
        if not about["has_word_head"]:
            raise UserError(
                f"{about['model']} cannot predict numerals: it has no pretrained head for masked "
                "words. Name a masked language model, such as google-bert/bert-base-uncased."
            )
        self.window = window
        self.tokenizer = SlotTokenizer(folder)
        self.encoder, language_model = load_pretrained(folder, weights)
        output = language_model.get_output_embeddings()
        self.head = WordHead(language_model)
        vocabulary = description["vocabulary"]
        words = self.tokenizer.pieces(
            [f" {format_numeral(value)}" for value in vocabulary["values"]]
        )
        own = about["numerals"]
        method = find_method(description["class"])
        setup = Setup(
            vocabulary=_output_rows(output, vocabulary["values"], words),
            own_tokens=_output_rows(
                output, [token[1] for token in own], [[token[0]] for token in own]
            ),
            largest=vocabulary["largest"],
            mean_log=vocabulary["mean_log"],
            encoder_width=self.encoder.width,
            options=parse_settings(method.Options, description["options"], "options"),
        )
        self.method = method(setup)
        self.encoder.use_encoding(build_encoding(self.encoder, description))

    @classmethod
    def load(cls, folder: Path) -> Self:
        """Load the trained model in a folder, onto the device."""
        description = read_description(folder)
        model = cls(folder, description, description["training"]["window"], weights=False)
        model.precision = description["training"]["precision"]
        model.load_weights(folder)
        return model

    def examples(self, folder: Path, split: str, masks_per_pass: int = 1) -> NumeralExamples:
        """Tokenise a split of the mask stage's output. Single masks keep their order."""
        passages = read_split(folder / "passages.parquet", split)
        examples = read_split(folder / "examples.parquet", split)
        index_of = {key: index for index, key in enumerate(passages["id"].to_pylist())}
        keys, ordinals = examples["passage"].to_pylist(), examples["ordinal"].to_pylist()
        masked = [(index_of[key], ordinal) for key, ordinal in zip(keys, ordinals, strict=True)]
        texts = passages["text"].to_pylist()
        return self.examples_of(texts, list(map(find_numerals, texts)), masked, masks_per_pass)

    def examples_of(
        self,
        texts: Sequence[str],
        numerals: Sequence[Sequence[Numeral]],
        masked: Sequence[tuple[int, int]],
        masks_per_pass: int = 1,
    ) -> NumeralExamples:
        """Tokenise texts. Each of `masked` is a text's index and its numeral's."""
        numeral_tokenizer, visible = self.new_numeral_tokenizer(), self.method.reads_visible
        assert numeral_tokenizer is not None
        return NumeralExamples(
            numeral_tokenizer, texts, numerals, masked, self.window, masks_per_pass, visible
        )

    @property
    def is_replayable(self) -> bool:
        return super().is_replayable and bool(vars(type(self.method)).get("_replayable"))

    def add_features(self, contents: Contents) -> None:
        """Add the answers' logarithms and rows, and the features that the method asks for."""
        values, visible = contents.for_host["answers"], contents.for_host.get("visible")
        rows = np.searchsorted(self.method.values, values)
        rows[self.method.values.take(rows, mode="clip") != values] = -1
        contents.for_device |= {"logs": np.log1p(values).astype(np.float32), "rows": rows}
        features = {_OF_ANSWERS: self.method.answer_features(values, visible)}
        if visible is not None:
            features[_OF_VISIBLE] = self.method.visible_features(visible)
        for prefix, arrays in features.items():
            contents.for_device |= {prefix + name: array for name, array in arrays.items()}

    def apply_method(self, batch: Batch, work: Callable[[Masks, Answers], T]) -> T:
        """Encode the masks, then do the method's `work` in full precision."""
        masks, task = self._masks(batch), batch.task
        features = _features(batch, _OF_ANSWERS)
        with torch.autocast(masks.vectors.device.type, enabled=False):
            return work(masks, Answers(batch.host["answers"], task["logs"], task["rows"], features))

    def _masks(self, batch: Batch) -> Masks:
        """Run the encoder, and gather what the method reads."""
        task, read = batch.task, full_precision(self.encoder(batch))
        own, visible = take_rows(read, task["mask_reads"]), None
        if self.method.reads_visible:
            visible = Visible(
                values=batch.host["visible"],
                present=task["present"],
                vectors=take_rows(read, task["visible_reads"]),
                own_vectors=own,
                steps=task["steps"],
                distances=task["distances"],
                same_neighbours=task["same_neighbours"],
                features=_features(batch, _OF_VISIBLE),
            )
        return Masks(full_precision(self.head(own)), batch.host["passages"], visible)

    def forward(self, batch: Batch) -> Tensor:
        return self.apply_method(batch, self.method.loss)

    def map_masks(
        self, examples: NumeralExamples, work: Callable[[Masks, Answers], Sequence[T]]
    ) -> list[T]:
        """Do `work` on every batch; one result for each mask, in the examples' order."""
        return self.map_sequences(examples, lambda batch: self.apply_method(batch, work))

    def encoded_batches(self, examples: NumeralExamples) -> Iterator[tuple[Masks, Answers]]:
        """Yield batches of encoded masks and their answers, for a method's `after_training`."""

        def encode(batch: Batch) -> tuple[Masks, Answers]:
            return self.apply_method(batch, lambda masks, answers: (masks, answers))

        return (encoded for _, encoded in self.run_in_chunks(examples, encode))

    def rank(self, examples: NumeralExamples, with_median: bool) -> dict[str, np.ndarray]:
        """Return the ten best values for each mask, for each decoding by its cell's suffix."""

        def rank_batch(masks: Masks, _: Answers) -> list[tuple[np.ndarray, ...]]:
            decodings = [self.method.rankings(masks)]
            if with_median:
                distributions = self.method.distributions(masks)
                decodings.append([expected.median_first() for expected in distributions])
            return list(zip(*decodings, strict=True))

        by_decoding = zip(*self.map_masks(examples, rank_batch), strict=True)
        return dict(zip(("", "_median"), map(pad_rankings, by_decoding), strict=False))

    @property
    def validation_metric(self) -> ValidationMetric:
        if self.method.chooses_epoch_by_loss:
            return ValidationMetric("negative loss", unit="")
        return ValidationMetric("hit@1")

    def validate(self, examples: NumeralExamples) -> float:
        """Return hit@1 in percent, or minus the loss if the method chooses its epoch by that."""

        def scores(masks: Masks, answers: Answers) -> list[float]:
            if self.method.chooses_epoch_by_loss:
                return (-self.method.loss(masks, answers)).tolist()
            firsts = np.array([ranking[0] for ranking in self.method.rankings(masks)])
            return (100.0 * (firsts == answers.values)).tolist()

        return float(np.mean(self.map_masks(examples, scores)))


def _features(batch: Batch, prefix: str) -> dict[str, Tensor]:
    return {
        name.removeprefix(prefix): tensor
        for name, tensor in batch.task.items()
        if name.startswith(prefix)
    }


@torch.no_grad()
def _output_rows(output: Any, values: list[float], pieces: list[list[int]]) -> OutputRows:
    """Make each numeral's output row, as the mean of its subwords' rows."""
    bias = output.bias if output.bias is not None else torch.zeros(len(output.weight))
    flat = torch.tensor([piece for subwords in pieces for piece in subwords], dtype=torch.long)
    offsets = torch.tensor(np.cumsum([0, *map(len, pieces)])[:-1])
    weight, bias = (
        torch.nn.functional.embedding_bag(flat, table, offsets, mode="mean")
        for table in (output.weight, bias[:, None])
    )
    return OutputRows(np.array(values, dtype=np.float64), weight, bias[:, 0])


def untuned_model(folder: Path, window: int) -> NumeralModel:
    """Return a pretrained encoder as a model that ranks its own numeral tokens."""
    about = read_encoder_description(folder)
    values = sorted({value for _, value in about["numerals"]})
    if not values:
        raise UserError(f"{about['model']} has no numeral tokens to rank. Fine-tune it instead.")
    vocabulary: Vocabulary = {"values": values, "largest": values[-1], "mean_log": 0.0}
    description: ModelDescription = {
        "class": "numbench.methods.mwp:METHOD",
        "options": {},
        "vocabulary": vocabulary,
    }
    return NumeralModel(folder, description, window)

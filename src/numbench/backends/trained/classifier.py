"""Text classification from the first position's vector, with RoBERTa's kind of head."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import torch.nn.functional as F
from torch import Tensor, nn

from numbench.backends.masked.batch import Batch, Contents, TokenSequence
from numbench.backends.masked.encoder import full_precision
from numbench.backends.masked.numerals import NumeralTokenizer
from numbench.backends.trained.arms import ArmModel, ArmSequences
from numbench.backends.validation_metric import ValidationMetric
from numbench.text.rewrite import Span

_FIRST = np.array([0])
_SPARE_WORDS = 32


class LabelledExamples(ArmSequences):
    """Tokenised texts, and the index of each one's label."""

    def __init__(
        self,
        items: list[TokenSequence],
        numeral_tokenizer: NumeralTokenizer | None,
        classes: np.ndarray,
    ) -> None:
        super().__init__(items, numeral_tokenizer)
        self.classes = classes

    def contents(self, indices: np.ndarray, fixed: bool = False) -> Contents:
        sequences = [self.items[index] for index in indices]
        return Contents(sequences, self.means, {"classes": self.classes[indices]})


class Classifier(ArmModel):
    """An encoder with a head that gives each text one of `labels`."""

    def __init__(
        self, folder: Path, token: str, window: int, labels: list[str], weights: bool = True
    ) -> None:
        super().__init__(folder, token, window, weights)
        self.labels = labels
        width = self.encoder.width
        dense, output = nn.Linear(width, width), nn.Linear(width, len(labels))
        for layer in (dense, output):
            nn.init.normal_(layer.weight, std=0.02)
            nn.init.zeros_(layer.bias)
        self.head = nn.Sequential(nn.Dropout(0.1), dense, nn.Tanh(), nn.Dropout(0.1), output)

    def examples(self, table: pa.Table, for_training: bool = False) -> LabelledExamples:
        """Tokenise a table's texts."""
        classes = np.array([self.labels.index(label) for label in table["gold"].to_pylist()])
        return self._examples(table["text"].to_pylist(), table["tokens"].to_pylist(), classes)

    def _examples(
        self, texts: Sequence[str], slots: Sequence[Sequence[Span]], classes: np.ndarray
    ) -> LabelledExamples:
        """Tokenise texts, with a placeholder in each of the `slots`. A long text is cut short."""
        room = self.tokenizer.room(self.window)
        # A word is a token at least, so the rest of a long e-mail need not be tokenised.
        texts = [_first_words(text, room + _SPARE_WORDS) for text in texts]
        slots = [
            [span for span in spans if span[1] <= len(text)]
            for text, spans in zip(texts, slots, strict=True)
        ]
        tokenizer, numeral_tokenizer = self.tokenizer, self.new_numeral_tokenizer()
        items = [
            TokenSequence(tokenizer.frame(ids), _FIRST, values=tokenizer.frame_values(values))
            for ids, _, values in (
                x.part(0, room) for x in self.tokenize(numeral_tokenizer, texts, slots)
            )
        ]
        return LabelledExamples(items, numeral_tokenizer, classes)

    def logits(self, batch: Batch) -> Tensor:
        return full_precision(self.head(self.encoder(batch)[: len(batch.task["classes"])]))

    def forward(self, batch: Batch) -> Tensor:
        return F.cross_entropy(self.logits(batch), batch.task["classes"], reduction="none")

    def classify(self, examples: LabelledExamples) -> np.ndarray:
        """Return the index of the likeliest label of each text."""
        return np.array(
            self.map_sequences(examples, lambda batch: self.logits(batch).argmax(-1).tolist())
        )

    @property
    def validation_metric(self) -> ValidationMetric:
        return ValidationMetric("accuracy")

    def validate(self, examples: LabelledExamples) -> float:
        """Return the accuracy, in percent."""
        return 100 * float(np.mean(self.classify(examples) == examples.classes))

    def predict(self, table: pa.Table) -> dict[str, Sequence[Any]]:
        """Return the column of predicted labels for a table of examples."""
        return {"pred": self.label_texts(table["text"].to_pylist(), table["tokens"].to_pylist())}

    def label_texts(self, texts: Sequence[str], slots: Sequence[Sequence[Span]]) -> list[str]:
        """Return the likeliest label of each text."""
        unlabelled = self._examples(texts, slots, np.zeros(len(texts), np.int64))
        return [self.labels[index] for index in self.classify(unlabelled)]


def _first_words(text: str, count: int) -> str:
    words = text.split(maxsplit=count)
    return text[: -len(words[-1])] if len(words) > count else text

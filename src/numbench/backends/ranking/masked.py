"""Rank with a masked language model: an untuned encoder, or one that the pipeline trained."""

import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np

from numbench.backends.descriptions import is_fetched_encoder
from numbench.backends.masked.encoder import load_pretrained
from numbench.backends.masked.fetch import fetch_encoder
from numbench.backends.masked.passages import NumeralExamples
from numbench.backends.precision import settle_precision
from numbench.backends.ranking.candidates import ranking_of
from numbench.backends.trained.numerals import NumeralModel, untuned_model
from numbench.backends.trained.store import is_trained_model, read_description
from numbench.config.training import EncoderSettings, Training
from numbench.io.errors import UserError
from numbench.text import Numeral, find_numerals
from numbench.text.question import Question, Ranking

_AT_ONCE = 256  # Questions between two notes of progress.


class MaskedBackend:
    """Ranks numerals with an encoder, exactly as the prediction study does."""

    def __init__(self, model: NumeralModel, word_output: Any = None) -> None:
        """`word_output` is an untuned encoder's output layer, which can rank words too."""
        self.model, self._word_output = model, word_output

    @classmethod
    def load(cls, source: EncoderSettings, training: Training | None = None) -> Self:
        """Load a trained model as it was trained, or an encoder, which is fetched if need be."""
        folder = Path(source.model)
        if is_trained_model(folder):
            if read_description(folder)["task"] != "numerals":
                raise UserError(
                    f"{folder} does not predict numerals. Name one in models/prediction."
                )
            return cls(NumeralModel.load(folder))
        with tempfile.TemporaryDirectory() as scratch:
            if not is_fetched_encoder(folder):
                fetch_encoder(source, folder := Path(scratch, "encoder"))
            model = untuned_model(folder, (training or Training()).window).to_device()
            if training:
                settled = settle_precision({"training": training.model_dump()}, folder)
                model.precision = settled["training"]["precision"]
            return cls(model, load_pretrained(folder)[1].get_output_embeddings())

    def rank(self, questions: Sequence[Question]) -> Iterator[Ranking]:
        for first in range(0, len(questions), _AT_ONCE):
            chunk = questions[first : first + _AT_ONCE]
            examples = self._examples(chunk)
            if chunk[0].choices:
                yield from self._rank_choices(chunk, examples)
            else:
                for values in self.model.rank(examples, with_median=False)[""]:
                    yield Ranking(values[~np.isnan(values)].tolist())

    def _likeliest(self, question: Question, count: int) -> Ranking:
        """Return a question's `count` best values, with probabilities if the method has them."""
        method, examples = self.model.method, self._examples([question])
        if not method.gives_distribution():
            (values,) = self.model.map_masks(examples, lambda masks, _: method.rankings(masks))
            return Ranking(list(values[:count]))
        (found,) = self.model.map_masks(examples, lambda masks, _: method.distributions(masks))
        values = found.likeliest(count)
        return Ranking(values.tolist(), list(map(found.probability, values)))

    def _rank_choices(
        self, questions: Sequence[Question], examples: NumeralExamples
    ) -> Iterator[Ranking]:
        """Rank given choices: an untuned encoder by their words, a trained one by their values."""
        model = self.model
        if self._word_output is not None:
            vectors = model.map_masks(examples, lambda masks, _: list(masks.vectors.cpu()))
            scores = list(map(self._word_logits, questions, vectors))
        elif model.method.gives_distribution():
            expected = model.map_masks(examples, lambda masks, _: model.method.distributions(masks))
            scores = [
                np.log([found.probability(value) + 1e-300 for value in question.choices.values()])
                for question, found in zip(questions, expected, strict=True)
            ]
        else:
            raise UserError("this model gives no distribution, so it cannot rank given words.")
        for question, its_scores in zip(questions, scores, strict=True):
            yield ranking_of(question.choices, its_scores, is_open=False)

    def _word_logits(self, question: Question, vector: Any) -> np.ndarray:
        """Score each word as it is tokenised at this place, by the mean logit of its subwords."""
        tokenizer, output = self.model.tokenizer, self._word_output
        lead = tokenizer.before(question.before, len(question.before))
        logits = []
        for pieces in tokenizer.pieces([lead + word for word in question.choices]):
            bias = 0 if output.bias is None else output.bias[pieces]
            logits.append((output.weight[pieces] @ vector + bias).mean().item())
        return np.array(logits)

    def _examples(self, questions: Sequence[Question]) -> NumeralExamples:
        texts, numerals, masked = [], [], []
        for index, question in enumerate(questions):
            # A letter stands in the gap, so that the `.3` of `1.2.3` is read as in the whole text.
            texts.append(f"{question.before}x{question.after}")
            gap = Numeral("0", 0.0, len(question.before), len(question.before) + 1)
            numerals.append(sorted([*find_numerals(texts[-1]), gap], key=lambda each: each.start))
            masked.append((index, numerals[-1].index(gap)))
        return self.model.examples_of(texts, numerals, masked)

"""Train a decoder on prompts and their answers, with the loss on the answers alone."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor, nn

from numbench.backends.decoder.building import build_decoder, read_origin
from numbench.backends.decoder.network import Inputs, as_longs, moved
from numbench.backends.decoder.store import save_decoder
from numbench.backends.decoder.tokenizer import TokenizedSequences
from numbench.backends.device import choose_device
from numbench.backends.precision import autocast
from numbench.backends.validation_metric import ValidationMetric
from numbench.config.training import Training
from numbench.decoders.common.encoding import ValueEncoding
from numbench.decoders.common.loss import Targets
from numbench.decoders.common.registry import make_loss
from numbench.io.errors import UserError
from numbench.io.provenance import Provenance
from numbench.training.decoder_examples import DecoderJob
from numbench.training.trainable import Job, Step, Trainable

_MOST_VALIDATIONS = 10
_TRAINED_FOR_EACH_VALIDATED = 5  # At least, so that validating stays a small part of the time.
_TIE_BREAK = 1e-5  # The weight of token accuracy, for when no whole answer is right yet.
_NEAR = 0.01  # The relative error within which validation counts an approximate answer as right.
_VALIDATION_METRICS = {
    "answers": "exact answers",
    "near answers": f"answers within {_NEAR:.0%}",
    "tokens": "right tokens",
}


@dataclass
class _Examples:
    """Tokenised sequences with a step's random draws, which all its parts and processes share."""

    sequences: TokenizedSequences
    lengths: np.ndarray
    targets: np.ndarray
    draws: np.ndarray
    digit_share: float = 1.0

    @classmethod
    def of(cls, sequences: TokenizedSequences) -> Self:
        return cls(
            sequences,
            sequences.lengths,
            sequences.lengths - sequences.given,
            np.zeros(len(sequences.lengths)),
        )


@dataclass
class _Batch:
    inputs: Inputs
    targets: Targets
    numbers: Tensor  # The indices of the targets that are number tokens.
    values: np.ndarray  # The values of those numbers.
    wanted: Tensor | None  # What the encoding's head should give for them.

    def to(self, device: torch.device) -> Self:
        return moved(self, device)


class DecoderTrainable(Trainable):
    """A model of the decoder study, which is built from a `DecoderJob`."""

    train: _Examples

    def __init__(self, job: DecoderJob) -> None:
        self.settings, self.training = job.settings, job.training
        self.tokenized = job.tokenized
        tokenizer = self.tokenized.tokenizer
        self.decoder = build_decoder(
            job.pretrained, self.settings, tokenizer, self.tokenized.numerals
        )
        self.loss = make_loss(self.settings["loss"], tokenizer.digit_tokens)
        self.model = nn.ModuleList([self.decoder, self.loss])
        self.train, self.validation = map(
            _Examples.of, (self.tokenized.train, self.tokenized.validation)
        )
        encoding = self.decoder.encoding
        self._is_approximate = isinstance(encoding, ValueEncoding) and encoding.is_approximate
        self._longer_score: float | None = None
        self._digit_of = np.full(tokenizer.size, -1)
        if not tokenizer.has_values:
            self._digit_of[tokenizer.digit_tokens] = range(10)

    @classmethod
    def build(cls, job: Job) -> Self:
        assert isinstance(job, DecoderJob)
        return cls(job)

    def plan_steps(self, examples: Any, training: Training, seed: int) -> list[Step]:
        """Plan the steps, each with its epoch's random draws and its share of digit targets."""
        steps = super().plan_steps(examples, training, seed)
        generator, epoch = np.random.default_rng([seed, 1]), len(steps) // training.epochs
        seen = np.cumsum(self._digit_of[examples.sequences.tokens] >= 0)
        ends = examples.lengths.cumsum() - 1
        digits = seen[ends] - seen[ends - examples.targets]
        for number, (_, indices) in enumerate(steps):
            if number % epoch == 0:
                draws = generator.random(len(examples.lengths))
            share = float(digits[indices].sum() / examples.targets[indices].sum())
            steps[number] = Step(replace(examples, draws=draws, digit_share=share), indices)
        return steps

    def validated_after(self, steps: int, training: Training) -> Sequence[int]:
        """Spread validations evenly, however few the epochs: they are the learning curve too."""
        trained = len(self.train.lengths) * training.epochs
        affordable = trained // (_TRAINED_FOR_EACH_VALIDATED * len(self.validation.lengths))
        count = min(max(affordable, 1), _MOST_VALIDATIONS, steps)
        return [steps * (turn + 1) // count for turn in range(count)]

    def batch(self, step: Step, is_part: bool = False) -> _Batch:
        examples, indices = step
        tokens, values = examples.sequences.rows(indices)
        read, columns = examples.lengths[indices] - 1, np.arange(tokens.shape[1] - 1)
        is_asked = (columns < read[:, None]) & (
            columns >= (read - examples.targets[indices])[:, None]
        )
        inputs = self.decoder.lay_out(
            tokens[:, :-1], values[:, :-1], read, is_asked, examples.draws[indices]
        )
        tokens, values = tokens[:, 1:][is_asked], values[:, 1:][is_asked]
        numerals = as_longs(self.tokenized.tokenizer.numerals_of(tokens))
        digits, places = as_longs(self._digit_of[tokens]), torch.tensor(values, dtype=torch.float32)
        targets = Targets(as_longs(tokens), digits, numerals, places, examples.digit_share)
        numbers, wanted = np.flatnonzero(tokens == self.tokenized.tokenizer.number), None
        if isinstance(self.decoder.encoding, ValueEncoding) and len(numbers):
            wanted = torch.tensor(self.decoder.encoding.wanted(values[numbers])).float()
        return _Batch(inputs, targets, as_longs(numbers), values[numbers], wanted)

    def losses(self, batch: _Batch) -> Tensor:
        logits, hidden, _ = self.decoder(batch.inputs)
        name, encoding = self.settings["loss"]["class"], self.decoder.encoding
        with torch.autocast(logits.device.type, enabled=False):
            losses = self.loss(logits, batch.targets)
            if not isinstance(losses, Tensor) or losses.shape != logits.shape[:1]:
                raise UserError(f'{name} must return a loss for each target: reduction="none".')
            if batch.wanted is None or not isinstance(encoding, ValueEncoding):
                return losses
            outputs = self.decoder.head(hidden.index_select(0, batch.numbers))
            return losses.index_add(0, batch.numbers, encoding.loss(outputs, batch.wanted))

    @property
    def validation_metric(self) -> ValidationMetric:
        return ValidationMetric(_VALIDATION_METRICS[self._validated_on])

    def validate(self) -> float:
        return self._score(self.validation)

    def finish(self) -> None:
        if self.tokenized.longer:
            self._longer_score = self._score(_Examples.of(self.tokenized.longer))

    def trial_score(self, best_validation: float) -> float:
        """Count the longer numbers as much as the trained lengths, on which trials often tie."""
        if self._longer_score is None:
            return best_validation
        return (best_validation + self._longer_score) / 2

    @property
    def _validated_on(self) -> str:
        if not self.tokenized.has_exact_answers:
            return "tokens"
        return "near answers" if self._is_approximate else "answers"

    @torch.no_grad()
    def _score(self, examples: _Examples) -> float:
        """Return the percentage of answers in which the likeliest token is always right.

        That equals the accuracy of greedy generation, at the cost of one pass. Where answers are
        not exact, return the percentage of such tokens instead.
        """
        self.model.eval()
        order, size = np.argsort(examples.lengths, kind="stable"), self.training.batch_size
        steps = (Step(examples, order[at : at + size]) for at in range(0, len(order), size))
        is_right = np.concatenate(list(map(self._right_tokens, steps)))
        if not self.tokenized.has_exact_answers:
            return 100 * is_right.mean()
        targets = examples.targets[order]
        is_exact = np.logical_and.reduceat(is_right, targets.cumsum() - targets)
        return 100 * (is_exact.mean() + _TIE_BREAK * (is_right.mean() - is_exact.mean()))

    def _right_tokens(self, step: Step) -> np.ndarray:
        batch = self.batch(step).to(choose_device())
        with autocast(self.training.precision):
            logits, hidden, _ = self.decoder(batch.inputs)
        is_right = (logits.argmax(dim=-1) == batch.targets.tokens).cpu().numpy()
        if len(batch.values):
            predicted = self.decoder.values(hidden.index_select(0, batch.numbers))
            allowed = _NEAR * batch.values if self._is_approximate else 0
            is_right[batch.numbers.cpu().numpy()] &= np.abs(predicted - batch.values) <= allowed
        return is_right

    def save(self, job: Job, folder: Path) -> None:
        save_decoder(self.decoder, self.settings, folder)

    def about(self, job: Job) -> Provenance:
        """Return the model's origin and the cost of training it.

        A weight costs 2 operations for each token in the forward pass, and 4 in the backward pass,
        or 2 if it is frozen. Attention, and what packing saves, are left out.
        """
        body, origin = self.decoder.body, read_origin(job.pretrained)
        output = body.get_output_embeddings().weight
        tables = [x.weight for x in body.modules() if isinstance(x, nn.Embedding)] + [output]
        inner = [x for x in self.model.parameters() if not any(x is table for table in tables)]

        def operations(weights: list[nn.Parameter]) -> int:
            return sum(x.numel() * (6 if x.requires_grad else 4) for x in weights)

        tokens, targets = (
            int(counts.sum()) * self.training.epochs
            for counts in (self.train.lengths - 1, self.train.targets)
        )
        record: Provenance = {
            "model": origin["model"],
            "revision": origin["revision"],
            "examples_seen": len(self.train.lengths) * self.training.epochs,
            "learning_rate": self.training.learning_rate,
            "options": self.settings["loss"]["options"] | self.settings["encoding"]["options"],
            "validated_on": self._validated_on,
            "tokens": tokens,
            "flops": tokens * operations(inner) + targets * operations([output]),
        }
        if self._longer_score is not None:
            record["validation_longer"] = round(self._longer_score, 4)
        return record

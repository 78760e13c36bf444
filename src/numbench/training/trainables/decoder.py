"""Train a decoder on prompts and their answers, with the loss on the answers alone."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor, nn

from numbench.config.training import Training
from numbench.decoders.building import ORIGIN, build_decoder
from numbench.decoders.common.encoding import ValueEncoding
from numbench.decoders.common.loss import Targets
from numbench.decoders.common.registry import make_loss
from numbench.decoders.lessons import Lessons
from numbench.decoders.network import Reading, as_longs, moved
from numbench.decoders.speller import Spelt
from numbench.decoders.store import save_decoder
from numbench.io.errors import UserError
from numbench.io.files import read_json
from numbench.training.device import choose_device
from numbench.training.jobs import Job
from numbench.training.precision import autocast
from numbench.training.trainable import Step, Trainable

_MOST_VALIDATIONS = 10
_TRAINED_FOR_EACH_VALIDATED = 5  # At least, so that validating stays a small part of the time.
_TIE_BREAK = 1e-5  # The say of single tokens, for when no whole answer is right yet.


@dataclass
class _Examples:
    """Sequences as one step sees them. Its parts and its processes must all see the same."""

    spelt: Spelt
    lengths: np.ndarray
    targets: np.ndarray
    draws: np.ndarray
    digit_share: float = 1.0

    @classmethod
    def of(cls, spelt: Spelt) -> Self:
        return cls(spelt, spelt.lengths, spelt.lengths - spelt.given, np.zeros(len(spelt.lengths)))


@dataclass
class _Batch:
    reading: Reading
    targets: Targets
    numbers: Tensor  # Which of the targets are number tokens,
    values: np.ndarray  # their values,
    wanted: Tensor | None  # and what the encoding's head should give for those.

    def to(self, device: torch.device) -> Self:
        return moved(self, device)


class DecoderTrainable(Trainable):
    """A model of the decoder study. The job's settings hold its `lessons`."""

    train: _Examples

    def __init__(self, job: Job) -> None:
        self.settings, self.training = dict(job.settings), job.training
        self.lessons: Lessons = self.settings.pop("lessons")
        speller = self.lessons.speller
        self.decoder = build_decoder(job.pretrained, self.settings, speller, self.lessons.numerals)
        self.loss = make_loss(self.settings["loss"], speller.digit_tokens)
        self.model = nn.ModuleList([self.decoder, self.loss])
        self.train, self.validation = map(
            _Examples.of, (self.lessons.train, self.lessons.validation)
        )
        self._digit_of = np.full(speller.size, -1)
        if not speller.has_values:
            self._digit_of[speller.digit_tokens] = range(10)

    @classmethod
    def build(cls, job: Job) -> Self:
        return cls(job)

    def plan_steps(self, examples: Any, training: Training, seed: int) -> list[Step]:
        steps = super().plan_steps(examples, training, seed)
        generator, epoch = np.random.default_rng([seed, 1]), len(steps) // training.epochs
        seen = np.cumsum(self._digit_of[examples.spelt.tokens] >= 0)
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
        tokens, values = examples.spelt.rows(indices)
        read, columns = examples.lengths[indices] - 1, np.arange(tokens.shape[1] - 1)
        is_asked = (columns < read[:, None]) & (
            columns >= (read - examples.targets[indices])[:, None]
        )
        reading = self.decoder.reading(
            tokens[:, :-1], values[:, :-1], read, is_asked, examples.draws[indices]
        )
        tokens, values = tokens[:, 1:][is_asked], values[:, 1:][is_asked]
        numerals = as_longs(self.lessons.speller.numerals_of(tokens))
        digits, places = as_longs(self._digit_of[tokens]), torch.tensor(values, dtype=torch.float32)
        targets = Targets(as_longs(tokens), digits, numerals, places, examples.digit_share)
        numbers, wanted = np.flatnonzero(tokens == self.lessons.speller.number), None
        if isinstance(self.decoder.encoding, ValueEncoding) and len(numbers):
            wanted = torch.tensor(self.decoder.encoding.wanted(values[numbers])).float()
        return _Batch(reading, targets, as_longs(numbers), values[numbers], wanted)

    def losses(self, batch: _Batch) -> Tensor:
        logits, hidden, _ = self.decoder(batch.reading)
        name, encoding = self.settings["loss"]["class"], self.decoder.encoding
        with torch.autocast(logits.device.type, enabled=False):
            losses = self.loss(logits, batch.targets)
            if not isinstance(losses, Tensor) or losses.shape != logits.shape[:1]:
                raise UserError(f'{name} must return a loss for each target: reduction="none".')
            if batch.wanted is None or not isinstance(encoding, ValueEncoding):
                return losses
            outputs = self.decoder.head(hidden.index_select(0, batch.numbers))
            return losses.index_add(0, batch.numbers, encoding.loss(outputs, batch.wanted))

    @torch.no_grad()
    def validate(self) -> float:
        """The percentage of answers in which every token is the likeliest, or else of such tokens.

        The first is what writing would get right, at the cost of one pass.
        """
        self.model.eval()
        order, size = np.argsort(self.validation.lengths, kind="stable"), self.training.batch_size
        is_right = np.concatenate(
            [self._right_tokens(order[at : at + size]) for at in range(0, len(order), size)]
        )
        if not self.lessons.has_exact_answers:
            return 100 * is_right.mean()
        targets = self.validation.targets[order]
        is_exact = np.logical_and.reduceat(is_right, targets.cumsum() - targets)
        return 100 * (is_exact.mean() + _TIE_BREAK * (is_right.mean() - is_exact.mean()))

    def _right_tokens(self, indices: np.ndarray) -> np.ndarray:
        batch = self.batch(Step(self.validation, indices)).to(choose_device())
        with autocast(self.training.precision):
            logits, hidden, _ = self.decoder(batch.reading)
        is_right = (logits.argmax(dim=-1) == batch.targets.tokens).cpu().numpy()
        if len(batch.values):
            written = self.decoder.values(hidden.index_select(0, batch.numbers))
            is_right[batch.numbers.cpu().numpy()] &= written == batch.values
        return is_right

    def save(self, job: Job, folder: Path) -> None:
        save_decoder(self.decoder, self.settings, folder)

    def about(self, job: Job) -> dict[str, Any]:
        """Add the cost: 2 operations for each weight and token on the way forward, and 4 back.

        Frozen weights take 2 on the way back. Attention and what packing saves are left out.
        """
        body, origin = self.decoder.body, read_json(job.pretrained / ORIGIN)
        output = body.get_output_embeddings().weight
        tables = [x.weight for x in body.modules() if isinstance(x, nn.Embedding)] + [output]
        inner = [x for x in self.model.parameters() if not any(x is table for table in tables)]

        def operations(weights: list[nn.Parameter]) -> int:
            return sum(x.numel() * (6 if x.requires_grad else 4) for x in weights)

        tokens, targets = (
            int(counts.sum()) * self.training.epochs
            for counts in (self.train.lengths - 1, self.train.targets)
        )
        return {
            "model": origin["model"],
            "revision": origin["revision"],
            "examples_seen": len(self.train.lengths) * self.training.epochs,
            "validated_on": "answers" if self.lessons.has_exact_answers else "tokens",
            "tokens": tokens,
            "flops": tokens * operations(inner) + targets * operations([output]),
        }

"""Tokenise a decoder's training examples with one method's encoding, once for all its seeds."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from numbench.backends.decoder.building import EncodingSetup, load_start
from numbench.backends.decoder.network import longest_row
from numbench.backends.decoder.tokenizer import DecoderTokenizer, TokenizedSequences, value_of
from numbench.backends.descriptions import JobSettings
from numbench.decoders.common.registry import find_loss, make_encoding
from numbench.io.errors import UserError
from numbench.io.examples import read_split
from numbench.io.importing import reporting_failure
from numbench.text.numerals import NUMERAL
from numbench.training.trainable import Job

_MOST_DECIMALS = 6  # Each takes one of a float64's 15 digits from before the point.


@dataclass(frozen=True)
class TrainingExamples:
    """The tokenised training and validation splits, and the tokenizer that made them."""

    tokenizer: DecoderTokenizer
    train: TokenizedSequences
    validation: TokenizedSequences
    longer: TokenizedSequences | None  # Validation items with more digits than any in training.
    numerals: EncodingSetup  # Statistics of the training split's numerals.
    has_exact_answers: bool  # False for worked solutions and plain text, which can vary.


@dataclass(frozen=True, kw_only=True)
class DecoderJob(Job):
    """A job with its examples already tokenised, since all the seeds of a method share them."""

    tokenized: TrainingExamples
    candidates: Mapping[str, "DecoderJob"] = field(default_factory=dict)

    def trials(self) -> Mapping[str, Job]:
        return self.candidates


def read_training_examples(start: Path, examples: Path, settings: JobSettings) -> TrainingExamples:
    """Tokenise a table of `prompt` and `gold`. Plain text has no prompt, and is cut to fit."""
    config, base_tokenizer = load_start(start)
    tokenizer = DecoderTokenizer(base_tokenizer, make_encoding(settings["encoding"]))
    window = min(settings["training"]["window"], longest_row(config))
    with_places = find_loss(settings["loss"]).needs_places
    train, validation, longer = (
        read_split(examples, split).to_pydict() for split in ("train", "validation", "longer")
    )

    def tokenised(split: dict[str, list[str]]) -> TokenizedSequences:
        with reporting_failure(settings["encoding"]["class"]):
            pairs = list(zip(split["prompt"], split["gold"], strict=True))
            return _fit_to_window(window, tokenizer.encode(pairs, with_places), split["prompt"])

    return TrainingExamples(
        tokenizer,
        tokenised(train),
        tokenised(validation),
        tokenised(longer) if longer["prompt"] else None,
        _describe_numerals(train["prompt"], train["gold"]) if tokenizer.has_values else {},
        all(validation["is_exact"]),
    )


def _fit_to_window(
    window: int, sequences: TokenizedSequences, prompts: list[str]
) -> TokenizedSequences:
    """Cut plain text into pieces that fit the window. Refuse a question that does not fit."""
    longest = int(sequences.lengths.argmax())
    if sequences.lengths[longest] <= window:
        return sequences
    if prompts[longest]:
        raise UserError(
            f"the example that begins {prompts[longest][:50]!r} has {sequences.lengths[longest]:,} "
            f"tokens, and the model takes {window:,}. Raise `window`, or the model's positions."
        )
    # A piece begins with the last token of the one before, so that every token is a target once.
    ends = sequences.lengths.cumsum()
    pieces = [
        np.arange(first, min(first + window, end))
        for start, end in zip(ends - sequences.lengths, ends, strict=True)
        for first in range(start, end - 1, window - 1)
    ]
    at, lengths = np.concatenate(pieces), np.array(list(map(len, pieces)))
    return TokenizedSequences(
        sequences.tokens[at], sequences.values[at], lengths, np.ones_like(lengths)
    )


def _describe_numerals(prompts: list[str], answers: list[str]) -> EncodingSetup:
    given, written = (set(NUMERAL.findall("\n".join(texts))) for texts in (prompts, answers))
    decimals = max((len(numeral.partition(".")[2]) for numeral in given | written), default=0)
    return {
        "largest_read": max(map(value_of, given | written), default=1.0),
        "largest_written": max(map(value_of, written), default=1.0),
        "decimals": min(decimals, _MOST_DECIMALS),
    }

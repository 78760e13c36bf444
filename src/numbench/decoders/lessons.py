"""A task's examples as one method's tokens. They are spelt once, for all its seeds."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from numbench.decoders.building import load_start, longest_row
from numbench.decoders.common.registry import find_loss, make_encoding
from numbench.decoders.speller import Speller, Spelt, value_of
from numbench.io.errors import UserError
from numbench.io.examples import read_split
from numbench.io.importing import reporting_failure
from numbench.text.numerals import NUMERAL

_MOST_DECIMALS = 6  # Each takes one of a float64's 15 digits from before the point.


@dataclass(frozen=True)
class Lessons:
    speller: Speller
    train: Spelt
    validation: Spelt
    numerals: dict[str, Any]  # What `Setup` says of those of the training split.
    has_exact_answers: bool  # Working and plain text can be right in many ways.


def read_lessons(start: Path, examples: Path, settings: Mapping[str, Any]) -> Lessons:
    """Spell a table of `prompt` and `gold`. Plain text has no prompt, and is cut to the window."""
    config, tokenizer = load_start(start)
    speller = Speller(tokenizer, make_encoding(settings["encoding"]))
    window = min(settings["training"]["window"], longest_row(config))
    with_places = find_loss(settings["loss"]).needs_places
    train, validation = (read_split(examples, x).to_pydict() for x in ("train", "validation"))
    spelt = []
    for split in (train, validation):
        with reporting_failure(settings["encoding"]["class"]):
            pairs = list(zip(split["prompt"], split["gold"], strict=True))
            spelt.append(_within(window, speller.encode(pairs, with_places), split["prompt"]))
    numerals = _describe_numerals(train["prompt"], train["gold"]) if speller.has_values else {}
    return Lessons(speller, spelt[0], spelt[1], numerals, all(validation["is_exact"]))


def _within(window: int, spelt: Spelt, prompts: list[str]) -> Spelt:
    longest = int(spelt.lengths.argmax())
    if spelt.lengths[longest] <= window:
        return spelt
    if prompts[longest]:
        raise UserError(
            f"the example that begins {prompts[longest][:50]!r} has {spelt.lengths[longest]:,} "
            f"tokens, and the model takes {window:,}. Raise `window`, or the model's positions."
        )
    # A piece begins with the last token of the one before, so that every token is written once.
    ends = spelt.lengths.cumsum()
    pieces = [
        np.arange(first, min(first + window, end))
        for start, end in zip(ends - spelt.lengths, ends, strict=True)
        for first in range(start, end - 1, window - 1)
    ]
    at, lengths = np.concatenate(pieces), np.array(list(map(len, pieces)))
    return Spelt(spelt.tokens[at], spelt.values[at], lengths, np.ones_like(lengths))


def _describe_numerals(prompts: list[str], answers: list[str]) -> dict[str, Any]:
    given, written = (set(NUMERAL.findall("\n".join(texts))) for texts in (prompts, answers))
    decimals = max((len(numeral.partition(".")[2]) for numeral in given | written), default=0)
    return {
        "largest_read": max(map(value_of, given | written), default=1.0),
        "largest_written": max(map(value_of, written), default=1.0),
        "decimals": min(decimals, _MOST_DECIMALS),
    }

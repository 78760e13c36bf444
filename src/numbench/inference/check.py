"""Rank the numerals of a document by how implausible a model finds them."""

import math
import re
from bisect import bisect_right
from typing import NamedTuple

import numpy as np

from numbench.backends.trained.numerals import NumeralModel
from numbench.io.errors import UserError
from numbench.methods.common.distribution import Distribution
from numbench.methods.common.method import Answers, Masks
from numbench.text import find_numerals
from numbench.text.notation import PLAIN, Notation, rewrite_plainly
from numbench.text.rewrite import map_span

_PARAGRAPH = re.compile(r"(?m)(?:^[^\S\n]*+\S.*\n?)+")
_WIDTHS = np.array([0.003, 0.05, 0.5])  # Of the kernels, in log(1 + x).


class CheckedNumeral(NamedTuple):
    """A numeral of the document, and what the model expected in its place."""

    line: int
    column: int
    text: str
    surprise: float
    low: float  # The middle 90% of what the model expects.
    high: float
    likeliest: float


def surprise(expected: Distribution, value: float) -> float:
    """Return how unexpected a value is, in bits.

    Probability near the value counts too, so that a value outside the vocabulary can pass.
    """
    apart = np.abs(np.log1p(expected.values) - math.log1p(value))
    near = np.exp(-apart / _WIDTHS[:, None]) @ expected.probabilities
    return -math.log2(float(near @ (1 / _WIDTHS) / (1 / _WIDTHS).sum()) + 1e-30)


def check_text(model: NumeralModel, text: str, notation: Notation = PLAIN) -> list[CheckedNumeral]:
    """Judge each numeral within its paragraph, and list the most surprising first."""
    if not model.method.gives_distribution():
        raise UserError("this model gives no distribution to check against. Use hybrid or cel.")
    plain = rewrite_plainly(text, notation)
    paragraphs = [match for match in _PARAGRAPH.finditer(plain.text) if find_numerals(match[0])]
    numerals = [find_numerals(match[0]) for match in paragraphs]
    masked = [(at, ordinal) for at, found in enumerate(numerals) for ordinal in range(len(found))]
    if not masked:
        return []

    def judge(masks: Masks, answers: Answers) -> list[tuple[float, float, float, float]]:
        return [
            (
                surprise(expected, value),
                expected.quantile(0.05),
                expected.quantile(0.95),
                expected.likeliest(1).item(),
            )
            for expected, value in zip(
                model.method.distributions(masks), answers.values, strict=True
            )
        ]

    examples = model.examples_of([match[0] for match in paragraphs], numerals, masked)
    line_starts = [0, *(match.end() for match in re.finditer("\n", text))]
    checked = []
    for (at, ordinal), judged in zip(masked, model.map_masks(examples, judge), strict=True):
        numeral = numerals[at][ordinal]
        offset = paragraphs[at].start()
        start, end = map_span((offset + numeral.start, offset + numeral.end), plain.new, plain.old)
        line = bisect_right(line_starts, start)
        column = start - line_starts[line - 1] + 1
        checked.append(CheckedNumeral(line, column, text[start:end], *judged))
    return sorted(checked, key=lambda numeral: -numeral.surprise)

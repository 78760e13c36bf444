"""Propose the numerals that a model is to score, and turn their scores into a ranking.

The right answer is never added: it is a candidate only if it comes up by itself.
"""

import math
import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np
import torch
from scipy.special import softmax

from numbench.backends.ranking.continuations import Continuations
from numbench.text import find_numerals
from numbench.text.numerals import NUMERAL, format_numeral
from numbench.text.question import Question, Ranking

DECODED = 10
LONGEST = 40  # Characters in a candidate.
_MOST_TOKENS = 10  # In a decoded numeral.
_OF_A_NUMERAL = re.compile(r" ?[0-9.,]*")
_BEGINS_A_NUMERAL = re.compile(
    r"[0-9]*(\.[0-9]*)?|[0-9]{1,3}(,[0-9]{3})*(,[0-9]{0,2}|\.[0-9]*)?",
)


class _Beam(NamedTuple):
    """A partial numeral in the beam search, with its parent's row and its last token."""

    log_probability: float
    text: str
    row: int = 0
    token: int = 0


class NumeralTokens:
    """The tokens of a vocabulary that numerals are written with."""

    def __init__(self, vocabulary: Mapping[str, int], device: torch.device) -> None:
        texts = {token: re.sub("^[Ġ▁]", " ", piece) for piece, token in vocabulary.items()}
        self._ids = sorted(token for token, text in texts.items() if _OF_A_NUMERAL.fullmatch(text))
        self._texts = [texts[token] for token in self._ids]
        self._columns = torch.tensor(self._ids, dtype=torch.long, device=device)
        self._is_digit = np.array([text[:1].isdigit() for text in self._texts], dtype=bool)
        # The tokens that would continue a numeral.
        self.digits = self._columns[torch.from_numpy(self._is_digit).to(device)]

    def decode(self, start: Continuations, before: str) -> list[str]:
        """Return the likeliest numerals to follow `before`, by beam search.

        `start` has read `before` without its last space, which belongs to the next token.
        """
        is_joined = bool(before[-1:].strip())
        spaces = ("",) if is_joined else (" ",) if before.endswith(" ") else ("", " ")
        finished: dict[str, float] = {}
        beams, read = [_Beam(0.0, "")], start
        for step in range(_MOST_TOKENS + 1):
            expected = read.expected[:, self._columns].cpu().double().numpy()
            for beam, row in zip(beams, expected, strict=True):
                if NUMERAL.fullmatch(numeral := beam.text.lstrip()):
                    ends = math.log(max(1 - np.exp(row[self._is_digit]).sum(), 1e-12))
                    score = beam.log_probability + ends
                    finished[numeral] = np.logaddexp(finished.get(numeral, -math.inf), score)
            to_beat = sorted([-math.inf] * DECODED + [*finished.values()])[-DECODED]
            longer = self._extensions(beams, expected, spaces, to_beat)
            beams = [beam for beam, _ in zip(longer, range(DECODED), strict=False)]
            if not beams or step == _MOST_TOKENS:
                break
            read = read.extended([beam.row for beam in beams], [beam.token for beam in beams])
        return sorted(finished, key=lambda numeral: -finished[numeral])[:DECODED]

    def _extensions(
        self, beams: list[_Beam], expected: np.ndarray, spaces: tuple[str, ...], to_beat: float
    ) -> Iterator[_Beam]:
        """Yield the one-token extensions of the beams that beat `to_beat`, likeliest first."""
        totals = expected + np.array([beam.log_probability for beam in beams])[:, None]
        for place in np.argsort(-totals, axis=None, kind="stable"):
            row, column = divmod(int(place), len(self._ids))
            if totals[row, column] <= to_beat:
                return
            text = beams[row].text + self._texts[column]
            written = text.removeprefix(" ")
            space = " " if text.startswith(" ") else ""
            if space in spaces and _BEGINS_A_NUMERAL.fullmatch(written):
                yield _Beam(totals[row, column], text, row, self._ids[column])


def propose(question: Question, decoded: list[str]) -> dict[str, float]:
    """Return the candidates' values by spelling: decoded, visible and common numerals."""
    visible = find_numerals(f"{question.before} x{question.after}")
    spellings = [*decoded, *(each.text for each in visible), *map(format_numeral, question.common)]
    return {text: float(text.replace(",", "")) for text in spellings if len(text) <= LONGEST}


def ranking_of(candidates: Mapping[str, float], scores: np.ndarray, is_open: bool) -> Ranking:
    """Rank values by the log probabilities of their spellings, the lower value first on a tie.

    Spellings of an open answer add up. Of two words with one value, the likelier counts.
    """
    combine = np.logaddexp if is_open else max
    by_value: dict[float, float] = {}
    for value, score in zip(candidates.values(), scores, strict=True):
        by_value[value] = combine(by_value.get(value, -np.inf), score)
    values = sorted(by_value, key=lambda value: (-by_value[value], value))
    probabilities = softmax([by_value[value] for value in values]).tolist() if values else []
    return Ranking(values, probabilities, is_every_candidate=is_open)

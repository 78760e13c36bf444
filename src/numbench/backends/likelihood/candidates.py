"""The numerals that are put to a model. The answer is among them only if it comes up by itself."""

import math
import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np
import torch

from numbench.backends.likelihood.continuations import Continuations
from numbench.text import find_numerals
from numbench.text.numerals import NUMERAL, format_numeral
from numbench.text.question import Question

DECODED = 10
LONGEST = 40  # Characters in a candidate.
_MOST_TOKENS = 10  # Of a decoded numeral.
_OF_A_NUMERAL = re.compile(r" ?[0-9.,]*")
_BEGINS_A_NUMERAL = re.compile(
    r"[0-9]*(\.[0-9]*)?|[0-9]{1,3}(,[0-9]{3})*(,[0-9]{0,2}|\.[0-9]*)?",
)


class _Beam(NamedTuple):
    """The beginning of a numeral, and the row and token that it was last extended from and by."""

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
        # Those that would go on with a numeral.
        self.digits = self._columns[torch.from_numpy(self._is_digit).to(device)]

    def decode(self, start: Continuations, before: str) -> list[str]:
        """The likeliest numerals to follow `before`, by beam search.

        `start` has read it without its last space, which belongs to the token after it.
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
        """Each way to go on by one token that could still be among the best, likeliest first."""
        totals = expected + np.array([beam.log_probability for beam in beams])[:, None]
        for place in np.argsort(-totals, axis=None, kind="stable"):
            row, column = divmod(int(place), len(self._ids))
            if totals[row, column] <= to_beat:
                return
            text = beams[row].text + self._texts[column]
            written = text.removeprefix(" ")
            if " " * (written != text) in spaces and _BEGINS_A_NUMERAL.fullmatch(written):
                yield _Beam(totals[row, column], text, row, self._ids[column])


def propose(question: Question, decoded: list[str]) -> dict[str, float]:
    """Each candidate's spelling and value: the decoded, those in the window, and the commonest."""
    visible = find_numerals(f"{question.before} x{question.after}")
    spellings = [*decoded, *(each.text for each in visible), *map(format_numeral, question.common)]
    return {text: float(text.replace(",", "")) for text in spellings if len(text) <= LONGEST}

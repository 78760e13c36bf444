"""Fit a user's labels into a plot: short, still told apart, and never drawn as boxes."""

import textwrap
from collections.abc import Sequence
from itertools import takewhile

from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.text import Text

_FONT = "DejaVu Sans"  # It comes with matplotlib, so a plot is the same on every machine.
_LONGEST = 14
_MOST_IN_A_KEY = 30


def short_names(names: Sequence[str]) -> tuple[list[str], str]:
    """Return distinct names for an axis, and a key for the caption if they had to be numbered."""
    alike = takewhile(lambda letters: len({*letters}) == 1, zip(*names, strict=False))
    shared = "".join(letters[0] for letters in alike)
    shared = shared[: max(map(shared.rfind, " _-./:")) + 1]
    if all(legible(name) == name for name in names):
        endings = [f"…{name.removeprefix(shared)}" if shared else name for name in names]
        for tried in (names, endings):
            if len({*(short := list(map(_shorten, tried)))}) == len(names):
                return short, ""
    numbers = [f"#{number}" for number in range(1, len(names) + 1)]
    key = "; ".join(f"{number} is {name}" for number, name in zip(numbers, names, strict=True))
    if len(names) > _MOST_IN_A_KEY:
        key = "The labels are numbered in the order of corpus.json"
    if legible(key) != key:
        key += ". Characters that the plot's font lacks are given as U+"
    return numbers, f" {key}."


def legible(text: str) -> str:
    """Put its code point in place of each character that the font lacks."""
    font = font_manager.get_font(font_manager.findfont(_FONT))
    return "".join(
        x if x == "\n" or font.get_char_index(ord(x)) else f"[U+{ord(x):04X}]" for x in text
    )


def make_legible(figure: Figure) -> None:
    """Rewrite each text of a figure that would be drawn with boxes."""
    for text in figure.findobj(Text):
        if not (words := text.get_text()).isascii():
            text.set_text(legible(words))


def wrapped(title: str, letters: int) -> str:
    """Break each line of a title that is too long for its panel."""
    return "\n".join(textwrap.fill(line, letters) for line in title.splitlines())


def _shorten(name: str) -> str:
    at_a_word = textwrap.shorten(name, _LONGEST, placeholder="…", break_on_hyphens=False)
    return at_a_word if at_a_word.strip("…") else name[: _LONGEST - 1] + "…"

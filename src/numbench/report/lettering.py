"""A user's words in a plot: short enough to fit, still told apart, and in a font that has them."""

import textwrap
from collections.abc import Sequence
from functools import cache
from itertools import takewhile

from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.text import Text

_USUAL_FONT = "DejaVu Sans"
_LONGEST = 14
_MOST_IN_A_KEY = 30


def short_names(names: Sequence[str]) -> tuple[list[str], str]:
    """Distinct names for an axis, and a key for the caption if they had to be numbered."""
    alike = takewhile(lambda letters: len({*letters}) == 1, zip(*names, strict=False))
    shared = "".join(letters[0] for letters in alike)
    shared = shared[: max(map(shared.rfind, " _-./:")) + 1]
    if all(legible(name) == name for name in names):
        for tried in (names, ["…" * bool(shared) + name.removeprefix(shared) for name in names]):
            if len({*(short := list(map(_shorten, tried)))}) == len(names):
                return short, ""
    numbers = [f"#{number}" for number in range(1, len(names) + 1)]
    key = "; ".join(f"{number} is {name}" for number, name in zip(numbers, names, strict=True))
    if len(names) > _MOST_IN_A_KEY:
        key = "The labels are numbered in the order of corpus.json"
    if legible(key) != key:
        key += ". No installed font has the characters that are given as U+"
    return numbers, f" {key}."


def legible(text: str) -> str:
    """Text with the code point in place of each character that no installed font has."""
    return "".join(x if x == "\n" or _font_with(x) else f"[U+{ord(x):04X}]" for x in text)


def set_fonts(figure: Figure) -> None:
    """Give each text of a figure the fonts that it needs, so that none is drawn as boxes."""
    for text in figure.findobj(Text):
        if not (words := text.get_text()).isascii():
            text.set_text(legible(words))
            if others := {_font_with(x) or _USUAL_FONT for x in words} - {_USUAL_FONT}:
                text.set_fontfamily([_USUAL_FONT, *sorted(others)])


def _shorten(name: str) -> str:
    at_a_word = textwrap.shorten(name, _LONGEST, placeholder="…", break_on_hyphens=False)
    return at_a_word if at_a_word.strip("…") else name[: _LONGEST - 1] + "…"


@cache
def _font_with(character: str) -> str | None:
    # The Last Resort font has a box for every character, and TeX's are not in Unicode's order.
    fonts = sorted(font_manager.fontManager.ttflist, key=lambda x: (x.name != _USUAL_FONT, x.name))
    for font in fonts:
        is_upright = font.style == "normal" and font.weight in (400, "normal", "regular")
        if is_upright and not font.name.startswith(("Last Resort", "cm", "STIX")):
            try:
                if font_manager.get_font(font.fname).get_char_index(ord(character)):
                    return font.name
            except (OSError, RuntimeError):  # It was removed, or is not scalable.
                continue
    return None

"""Reduce a reply to plain text that can hold its answer: no thinking, LaTeX or item numbers."""

import json
import re
import unicodedata
from collections.abc import Callable, Iterator
from typing import Any

from numbench.text.notation import Notation
from numbench.text.quantities import MINUS
from numbench.text.thinking import without_thinking

# Models group digits in every way, and in a reply `10 000` is hardly two numbers.
NOTATIONS = {
    "point": Notation(".", (",", " ", "'", "’"), bare_entities=False),
    "comma": Notation(",", (".", " ", "'", "’"), bare_entities=False),
}
_ANSWER_KEY = re.compile(r"(?i)answer|guess|predict|result")
_REMARK_KEY = re.compile(r"(?i)confiden|probab|likel|score|rank|index|reason|expla|thought|step")
_ITEM_NUMBER = re.compile(
    r"""(?<!\S) [*(]{0,3}
        (?: \#?([0-9]{1,2}) (?: [.):] | [ ][-–](?=[ ][0-9]) ) \**(?=[ \t]+\S)          # 1.
          | (?: [^\W\d_]{2,12}+[ ]\#?([0-9]{1,2})                                    # Guess 1:
              | ([0-9]{1,2})(?:st|nd|rd|th)(?:[ ][a-z]{2,12})?                       # 1st guess:
            ) \** (?: [:)] | [ ][-–] ) \**(?=\s+\S)
          | (?i:step|guess)[ ]([0-9]{1,2})\.?\**(?=\s+\S)                            # Step 1
          | \|[ ]{0,9}([0-9]{1,2})[ ]{0,9}\|(?=[ ]{0,9}[^\s|]*[0-9])                 # | 1 | 42 |
        )""",
    re.VERBOSE,
)
_BEFORE_LIST = re.compile(r"(?:\n|:)[ \t#*-]*\Z")
_CONFIDENCE = re.compile(r"(?i)\bconfidence[*\"']{0,2}[:= ][* ]{0,3}[0-9.]+%?")
# GSM8K's calculator notes, and its answer mark `####` where a model puts it on a mere step.
_NOTE_ON_A_STEP = re.compile(r"<<[^<>\n]{1,200}>>|####(?:(?<== ####)|(?<== [$€£]####)) ?")


def plain_answer(reply: str, decimal: str = "point") -> str:
    """Return a reply as plain text, without its thinking. Of JSON, keep only the answers."""
    answer = without_thinking(reply)
    unfenced = answer.strip("`").removeprefix("json").strip()
    # A list of two numbers is left as text, since `[1,250]` is more likely one.
    if unfenced[:1] == "{" or (unfenced[:1] == "[" and unfenced.count(",") > 1):
        mark = NOTATIONS[decimal].decimal
        try:
            parsed = json.loads(unfenced, parse_int=str, parse_float=lambda x: x.replace(".", mark))
            answer = "\n".join(_answers_in_json(parsed))
        except (ValueError, RecursionError):
            pass
    return without_latex(_CONFIDENCE.sub("", _NOTE_ON_A_STEP.sub("", answer)))


def without_item_numbers(text: str) -> str:
    """Remove the `1.`, `2.` or `Step 1:`, `Step 2:` of a list. A 12 that ends a sentence stays."""
    expected = 1

    def remove_if_next(match: re.Match[str]) -> str:
        nonlocal expected
        number = int(next(filter(None, match.groups())))
        begins_list = number == 1 and _BEFORE_LIST.search(_before(text, match))
        if not (begins_list or number == expected > 1):
            return match[0]
        expected = number + 1
        return "**" if match[0].count("**") == 1 else ""  # Bold that goes on stays paired.

    return _ITEM_NUMBER.sub(remove_if_next, text)


def _answers_in_json(content: Any) -> Iterator[str]:
    if isinstance(content, dict):
        keys = [key for key in content if not _REMARK_KEY.search(key)]
        final = [key for key in keys if key.lower().startswith("final")]
        named = final or [key for key in keys if _ANSWER_KEY.search(key)] or keys
        content = [content[key] for key in named]
    if isinstance(content, list):
        for part in content:
            yield from _answers_in_json(part)
    elif isinstance(content, str):
        yield content


def _before(text: str, match: re.Match[str]) -> str:
    """Return the few characters before a match. The text's start counts as a line break."""
    return ("\n" + text[max(match.start() - 20, 0) : match.start()])[-20:]


BRACED = r"(?:[^{}]|\{(?:[^{}]|\{[^{}]{0,50}\}){0,50}\}){0,2000}"  # What a pair of braces holds.
_FONT = r"\\(?:text[a-z]{0,6}|math[a-z]{2,6}|mbox|boldsymbol|bm|operatorname|underline)"
_TIMES_TEN = r"(?<=[0-9]) ?[×x*·] ?10"
_POWER = r"[-+−]?[0-9]{1,3}(?![0-9])"
_RAISED = "⁰¹²³⁴-⁹"
_WHOLE_ARGUMENT = r" ?(?:\{ ?(-?[0-9][0-9,]{0,200}) ?\}|([0-9]))"


def _as_exponent(match: re.Match[str]) -> str:
    return "e" + unicodedata.normalize("NFKC", match[match.lastindex or 0]).replace("−", "-")


def _as_fraction(match: re.Match[str]) -> str:
    """Write `\\frac{3}{4}` as `3/4`. After a whole number it is the rest of a mixed one."""
    above, below = filter(None, match.groups())
    follows_number = match.string[: match.start()][-1:].isdecimal()
    return f" {above}/{below}" if follows_number else f"{above}/{below}"


# Patterns and their plain replacements, which change no value. They are applied in order.
_LATEX_REWRITES: list[tuple[str, str | Callable[[re.Match[str]], str]]] = [
    (r"\\n(?![a-z])|\\\\", "\n"),
    (
        r"\\!|\\(?=[$%])|\\[()\[\]]|\\(?:left|right|displaystyle)\b|\\(?:begin|end)\{\w+\*?\}",
        "",
    ),
    (r"\{([,.])\}", r"\1"),
    (r"\^\{?\\circ\}?|\\degree\b", "°"),
    (r"\\(?:approx|simeq)(?![a-z])", "≈"),
    (r"\\(?:times|cdot)(?![a-z])", "×"),
    (r"\\div(?![a-z])", "÷"),
    (r"\\(?:[Rr]ightarrow|implies|therefore)(?![a-z])", " so "),
    (r"\\[,;: ]|\\(?:q?quad|sim|mu|Omega|pounds|euro|[lc]?dots)(?![a-z])", " "),
    (rf"{_FONT} ?\{{({BRACED})\}}", r" \1"),
    (rf"\\[dt]?frac{_WHOLE_ARGUMENT}{_WHOLE_ARGUMENT}", _as_fraction),
    (r"(?<=[^\W\d_]) ?\^(?:\{-?[0-9]\}|-?[0-9])", ""),  # A unit's power.
    (rf"{_TIMES_TEN}(?:\^|\*\*)(?:\{{({_POWER})\}}|\(({_POWER})\)|({_POWER}))", _as_exponent),
    (rf"{_TIMES_TEN}(⁻?[{_RAISED}]{{1,3}})(?![{_RAISED}])", _as_exponent),
    (rf"(?<=[{{=≈]) {{0,3}}[{MINUS}] {{1,3}}(?=[0-9])", " -"),
    (r"(?<=[0-9]) {2,4}(?=[a-z%])", " "),
]
_COMPILED_REWRITES = [(re.compile(pattern), plain) for pattern, plain in _LATEX_REWRITES]
_MAY_HAVE_LATEX = re.compile(r"[\\{^]|[×x*·] ?10|[=≈] {0,3}\D {1,3}[0-9]|  ")


def without_latex(text: str) -> str:
    """Remove LaTeX's spacing and fonts, and write its fractions and powers of ten plainly."""
    if _MAY_HAVE_LATEX.search(text):
        for pattern, plain in _COMPILED_REWRITES:
            text = pattern.sub(plain, text)
    return text

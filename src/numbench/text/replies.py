"""Reduce a reply to the text that can hold its answer: no thinking, markup or item numbers."""

import json
import re
from collections.abc import Iterator
from typing import Any

from numbench.text.latex import without_latex
from numbench.text.notation import Notation
from numbench.text.thinking import without_thinking

# Models part thousands in every way, and in a reply `10 000` is hardly two numbers.
NOTATIONS = {
    "point": Notation(".", (",", " ", "'", "’"), bare_entities=False),
    "comma": Notation(",", (".", " ", "'", "’"), bare_entities=False),
}
_ANSWER_KEY = re.compile(r"(?i)answer|guess|predict|result")
_REMARK_KEY = re.compile(r"(?i)confiden|probab|likel|score|rank|index|reason|expla|thought|step")
_ITEM_NUMBER = re.compile(
    r"""(?<!\S) [*(]{0,3}
        (?: \#?([0-9]{1,2}) (?: [.):] | [ ][-–](?=[ ][0-9]) ) \**(?=[ \t]+\S)          # 1.
          | (?: [^\W\d_]{2,12}[ ]\#?([0-9]{1,2})                                     # Guess 1:
              | ([0-9]{1,2})(?:st|nd|rd|th)(?:[ ][a-z]{2,12})?                       # 1st guess:
            ) \** (?: [:)] | [ ][-–] ) \**(?=\s+\S)
          | (?i:step|guess)[ ]([0-9]{1,2})\.?\**(?=\s+\S)                            # Step 1
          | \|[ ]{0,9}([0-9]{1,2})[ ]{0,9}\|(?=[ ]{0,9}[^\s|]*[0-9])                 # | 1 | 42 |
        )""",
    re.VERBOSE,
)
_BEFORE_LIST = re.compile(r"(?:\n|:)[ \t#*-]*\Z")
_CONFIDENCE = re.compile(r"(?i)\bconfidence[*\"']{0,2}[:= ][* ]{0,3}[0-9.]+%?")
# GSM8K's notes for a calculator, and its mark where a model puts that on a mere step.
_NOTE_ON_A_STEP = re.compile(r"<<[^<>\n]{1,200}>>|(?:(?<== )|(?<== [$€£]))#### ?")


def plain_answer(reply: str, decimal: str = "point") -> str:
    """A reply without its thinking, as plain text. Of JSON, only the answers are kept."""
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
    """The few characters before a match. The text's start counts as a line break."""
    return ("\n" + text[max(match.start() - 20, 0) : match.start()])[-20:]

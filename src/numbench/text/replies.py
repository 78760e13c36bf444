"""The answer in a model's reply: `42.`, `**42**`, `\\boxed{42}`, `It is forty-two`."""

import json
import math
import re
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from functools import partial
from typing import Any, NamedTuple

from numbench.text.mentions import BRACED, find_mentions, in_plain_writing
from numbench.text.thinking import without_thinking
from numbench.text.written import parse_number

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

_STATED = (
    r"[*:：$\s]{0,20}(?P<said>[^\n]{1,100}?)"
    r"(?=[.,;!] |,[\"']|[。；，]| \(| because| since| but | which|$)"
)
_ANSWER = r"answer(?: (?:to|for|of) [^\n.:]{1,60}?)?[*\"']{0,3}"
_IS = r"(?:,? \w{2,12},?)?? (?:is|equals)\b| ?[:=]|[ \t]{0,3}(?=\n)"
# The ways of marking an answer, each with its doubt: 0 is the surest.
_MARKS = [
    (doubt, re.compile(pattern, re.IGNORECASE | re.MULTILINE))
    for doubt, pattern in [
        (0, rf"\\(?:boxed|fbox) ?\{{(?P<said>{BRACED})\}}"),
        (0, r"<answer>(?P<said>[^<]{1,100})</answer>"),
        (0, r"^#### ?(?P<said>[^\w\n]{0,3}[0-9][0-9., ]{0,40}%?)\r?$"),
        (0, rf"\bfinal[ _]{_ANSWER}(?:{_IS}){_STATED}"),
        (1, rf"(?:\b{_ANSWER}(?:{_IS})|答案[是为為:：]){_STATED}"),
        (2, rf"\b{_ANSWER} (?:was|(?:would|should|must|will|has to|seems to) be)\b{_STATED}"),
        (3, r"^#### (?P<said>[0-9][^\n]{0,40})\Z"),
    ]
]
_BOLD = re.compile(r"\*\*([^*\n]{1,100})\*\*(:?)")
_OTHER_ANSWER = re.compile(r"(?i)(other|alternative|possible|second|next|wrong|incorrect) \Z")
# "The answer is divisible by 7" tells of the answer, and does not give it.
_DESCRIPTION = re.compile(r"(?i)[a-z ]*\b(by|on|than|from|(?<!total )of) [a-z ]*[0-9]")
CORRECTION = re.compile(r"(?i)\b(wait|actually|correction|mistake|forgot|sorry|oops)\b|\bno[,.!]")
NEXT_QUESTION = re.compile(r"(?im)^(q|question|problem) ?[0-9]{0,2}:")

Value = float | Fraction  # NaN stands for what is no one number.
ValuesIn = Callable[[str], Sequence[Value]]


class _Mark(NamedTuple):
    start: int
    end: int
    doubt: int
    value: Value


def read_answer(cell: Any, decimal: str = "point") -> float:
    """A reply's marked number, or else its only one. With none or several, it is NaN."""
    value = parse_number(cell, decimal)
    if isinstance(cell, list) and len(cell) == 1:
        return read_answer(cell[0], decimal)
    if not math.isnan(value) or not isinstance(cell, str):
        return value
    whole = plain_answer(cell, decimal)
    answer = without_item_numbers(whole)
    if (marked := marked_answer(answer, decimal)) is not None:
        return marked
    return float(only(_values(answer, decimal) or _values(whole, decimal)))


def plain_answer(reply: str, decimal: str = "point") -> str:
    """A reply without its thinking, in plain writing. Of JSON, only the answers are kept."""
    answer = without_thinking(reply)
    unfenced = answer.strip("`").removeprefix("json").strip()
    # A list of two numbers is left as text, since `[1,250]` is more likely one.
    if unfenced[:1] == "{" or (unfenced[:1] == "[" and unfenced.count(",") > 1):
        mark = "," if decimal == "comma" else "."
        try:
            parsed = json.loads(unfenced, parse_int=str, parse_float=lambda x: x.replace(".", mark))
            answer = "\n".join(_answers_in_json(parsed))
        except (ValueError, RecursionError):
            pass
    return in_plain_writing(answer)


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


def marked_answer(answer: str, decimal: str = "point") -> float | None:
    """The number that a plain answer marks: None if it marks none, and NaN if no one number."""
    values_in = partial(_values, decimal=decimal)
    if (value := announced(answer, values_in)) is None:
        value = in_bold(answer, values_in)
    return None if value is None else float(value)


def announced(answer: str, values_in: ValuesIn) -> Value | None:
    """The value in a box, or after words such as `the answer is`.

    A later mark replaces an earlier one if it is as sure, or follows words of correction.
    """
    chosen: _Mark | None = None
    read_to = 0
    for mark in sorted(_find_marks(answer, values_in), key=lambda mark: mark[:3]):
        between, read_to = answer[read_to : mark.start], max(read_to, mark.end)
        if chosen and NEXT_QUESTION.search(between):  # The model went on to a question of its own.
            break
        if not chosen or mark.doubt < chosen.doubt or CORRECTION.search(between):
            chosen = mark
        elif mark.doubt == chosen.doubt and mark.value != chosen.value:
            is_beside = mark.start >= chosen.end and _only_joins(between)
            chosen = mark._replace(value=math.nan) if is_beside else mark
    return chosen.value if chosen else None


def in_bold(answer: str, values_in: ValuesIn) -> Value | None:
    """The value that is set in bold. A heading that ends in a colon holds none."""
    pieces = [said for said, colon in _BOLD.findall(answer) if not (colon or said.endswith(":"))]
    values = [value for piece in pieces for value in values_in(piece)]
    return only(values) if values else None


def only(values: Sequence[Value]) -> Value:
    """The one value that all of these are, or else NaN."""
    return values[0] if len(set(values)) == 1 else math.nan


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


def _find_marks(answer: str, values_in: ValuesIn) -> Iterator[_Mark]:
    for doubt, pattern in _MARKS:
        for match in pattern.finditer(answer):
            result = re.split("[=≈]", match["said"])[-1]
            values = values_in(result) or values_in(match["said"])
            # A box says what the answer is even if that is no number. A phrase may be just talk.
            is_boxed = match[0][0] in "\\<" and match["said"].strip()
            is_aside = _OTHER_ANSWER.search(_before(answer, match)) or _DESCRIPTION.match(result)
            if is_boxed or (values and not is_aside):
                value = only(values)
                is_vague = isinstance(value, float) and math.isnan(value) and not is_boxed
                yield _Mark(*match.span(), doubt + is_vague, value)


def _only_joins(between: str) -> bool:
    """Whether two marks are offered side by side, as in `3 or 4` and in a list."""
    words = re.findall(r"[^\W\d_]+", re.sub(r"\([^()]*\)", "", between).lower())
    return {*words} <= {"or", "and", "maybe", "perhaps", "possibly", "the"}


def _values(text: str, decimal: str) -> list[float]:
    """Every number of a text. `1.5 million` is NaN: the hidden numeral may be either reading."""
    mentions = [mention for mention in find_mentions(text, decimal) if mention.kind != "name"]
    return [math.nan if mention.kind == "scaled" else mention.value for mention in mentions]


def _before(text: str, match: re.Match[str]) -> str:
    """The few characters before a match. The text's start counts as a line break."""
    return ("\n" + text[max(match.start() - 20, 0) : match.start()])[-20:]

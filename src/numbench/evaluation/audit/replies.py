"""Read the answer in a prompted model's reply: a label, a number, or a line of text."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from itertools import takewhile

from numbench.tasks.audit_answers import NO_ANSWER
from numbench.tasks.prompt import Reply
from numbench.text.exact import format_exact
from numbench.text.reader import read_exact
from numbench.text.thinking import without_thinking

_MARKS = " \t*#_`"
_LONGEST_ANSWER = 6  # Words. A longer line after the first is taken to explain it.
_DENIAL = re.compile(r"(?i)(?:\bnot|n['’]t|\bnon)[ -](?:an? )?\Z")


def label_in(labels: Collection[str], reply: Reply) -> str:
    """The label that stands alone on a line or after a colon, or else the first that is named.

    One that is denied, as in `not spam`, means the other of two.
    """
    by_length = sorted(labels, key=lambda label: (-len(label), label))
    choices = "|".join(f"({re.escape(label).replace('_', '[_ ]')})" for label in by_length)
    lines, denied = lines_of(reply), set()
    text = "\n".join(_without_lead_ins(lines) or lines)
    alone = rf"(?im)^(?:{choices})[.!:]?$"
    after_colon = rf"(?i)\A.*:[{_MARKS}]*(?:{choices})[.!{_MARKS}]*(?:\n|\Z)"
    if found := re.search(alone, "\n".join(lines)) or re.search(after_colon, text):
        return by_length[(found.lastindex or 1) - 1]
    for found in re.finditer(rf"(?i)(?<!\w)(?:{choices})(?!\w)", text):
        label = by_length[(found.lastindex or 1) - 1]
        if not _DENIAL.search(text[: found.start()][-12:]):
            return label
        denied.add(label)
    others = {*labels} - denied
    return min(others) if denied and len(others) == 1 else NO_ANSWER


def number_in(reply: Reply) -> str:
    values = read_exact(reply.text, is_cut_short=reply.ending == "cut_short")
    return format_exact(values[0]) if values else NO_ANSWER


def opening_of(reply: Reply) -> str:
    """A reply's first line and the short ones that follow it. `Preambles` picks the answer."""
    if not (lines := _without_lead_ins(lines_of(reply))):
        return NO_ANSWER
    return "\n".join([lines[0], *takewhile(_is_short, lines[1:])])


def lines_of(reply: Reply) -> list[str]:
    """The lines that say something, without the model's thinking and without Markdown's marks."""
    lines = without_thinking(reply.text).splitlines()
    kept = (line.strip(_MARKS) for line in lines if not re.fullmatch(r"\s*```\w*\s*", line))
    return [line for line in kept if line.strip("-={}[]")]


class Preambles:
    """The lines with which a model opens its replies before it answers, learnt from `openings`.

    A line is one if every reply opens with it, or if other replies open with what follows it.
    """

    def __init__(self, openings: Iterable[str]) -> None:
        self._lines: set[str] = set()
        distinct = {*openings} - {NO_ANSWER}
        while found := self._next_preambles(distinct):
            self._lines |= found

    def answer_in(self, opening: str) -> str:
        return self._rest_of(opening)[0]

    def _rest_of(self, opening: str) -> list[str]:
        lines = opening.split("\n")
        while len(lines) > 1 and lines[0] in self._lines:
            del lines[0]
        return lines

    def _next_preambles(self, openings: set[str]) -> set[str]:
        followers: dict[str, set[str]] = defaultdict(set)
        for first, *rest in map(self._rest_of, openings):
            followers[first].update(set(rest[:1]) - {first})
        return {
            line
            for line, its in followers.items()
            if its and (len(followers) == 1 or not its.isdisjoint(followers))
        }


def _without_lead_ins(lines: list[str]) -> list[str]:
    """Skip the lines that announce an answer, such as `Here is my verdict:` and `Sure!`."""
    for at, line in enumerate(lines):
        is_greeting = line.endswith("!") and any(map(_is_short, lines[at + 1 : at + 2]))
        if not (line.endswith(":") or is_greeting):
            return lines[at:]
    return []


def _is_short(line: str) -> bool:
    return len(line.split()) <= _LONGEST_ANSWER

"""Audit a language model through a prompt, and read the answer in each of its replies.

The answer is a label, a number, or a line of text.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Generator, Iterable, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from itertools import takewhile

from numbench.audit.answers import MOST_CLASSES, NO_ANSWER
from numbench.audit.driver import Ask
from numbench.backends.model import Model
from numbench.io.errors import UserError
from numbench.io.provenance import Provenance
from numbench.tasks.inputs import Gives, Input
from numbench.tasks.prompt import Prompt, Reply, Style, as_kept
from numbench.text.numerals import format_exact
from numbench.text.reader import read_exact
from numbench.text.thinking import without_thinking

_FIELD = re.compile(r"\{([^{}\n]{1,100})\}")
_PLAIN_TOKENS = 32  # The longest reply in the plain style.
_FIRST_REPLIES = 40
_MARKS = " \t*#_`"
_LONGEST_ANSWER = 6  # Words. A longer line after the first is taken to explain it.
_DENIAL = re.compile(r"(?i)(?:\bnot|n['’]t|\bnon)[ -](?:an? )?\Z")


def prompted_model(
    model: Model, template: str, labels: Collection[str], style: Style | None, gives: Gives | None
) -> Model:
    """Turn a model that generates text into one that predicts, by filling a template for each row.

    If there are few `labels`, the answer is the one that the reply names.
    """
    named = {*labels} if len({*labels}) <= MOST_CLASSES and gives in (None, "label") else set()
    are_numbers = gives == "score" or (labels and not named and all(map(_is_number, labels)))
    read: Callable[[Reply], str] = _opening_of
    if are_numbers:
        read = _number_in
    elif named:
        read = partial(label_in, named)
    first_replies = _FirstReplies(model.about["model"], named)

    def predict(rows: Sequence[Input]) -> Generator[tuple[int, str], None, None]:
        if (chosen := style or model.styles()[-1]) not in model.styles():
            raise UserError(f"{model.about['model']} has no style {chosen}. Leave --style out.")
        texts = (_filled(template, row) for row in rows)
        prompts = [Prompt(text, "", (), chosen, _PLAIN_TOKENS, "{question}") for text in texts]
        with closing(model.answers["generate"](prompts)) as replies:
            for place, reply in replies:
                answer = NO_ANSWER if reply.ending == "refused" else read(as_kept(reply))
                first_replies.note(reply, answer, total=len(prompts))
                yield place, answer

    # The journal is kept under `about`, and another prompt gives other answers.
    asked: Provenance = {
        "prompt": template,
        "labels": sorted(named),
        "style": style,
        "gives": gives,
    }
    return replace(
        model,
        about=model.about | asked,
        answers={"predict": predict},
        load=lambda request: model.load("generate"),
        gives=gives,
    )


def is_prompted(model: Model) -> bool:
    """Say whether `prompted_model` made a model."""
    return "prompt" in model.about


def fields_in(template: str) -> list[str]:
    """Return the distinct names that stand in braces in a template."""
    return list(dict.fromkeys(_FIELD.findall(template)))


def without_preambles(ask: Ask) -> Ask:
    """Wrap `ask` so that its answers lose their preambles, which are learnt from the first call."""
    preambles: Preambles | None = None

    def ask_for_answers(rows: list[Input]) -> list[str]:
        nonlocal preambles
        openings = list(map(str, ask(rows)))
        if preambles is None:
            preambles = Preambles(openings)
        return list(map(preambles.answer_in, openings))

    return ask_for_answers


class _FirstReplies:
    """Stops an audit as soon as most replies prove to hold no answer, before more are paid for."""

    def __init__(self, model_name: str, labels: Collection[str]) -> None:
        self._model_name, self._labels = model_name, sorted(labels)
        self._count = 0
        self._unread: list[Reply] = []

    def note(self, reply: Reply, answer: str, total: int) -> None:
        """Count a reply to one of `total` prompts, and the answer that was read in it."""
        self._count += 1
        if answer == NO_ANSWER and self._count <= _FIRST_REPLIES:
            self._unread.append(reply)
        if self._count == min(total, _FIRST_REPLIES) and 2 * len(self._unread) > self._count:
            raise UserError(
                f"{len(self._unread)} of the first {self._count} replies of {self._model_name} "
                f"hold no answer. {self._advice(self._unread[0])}"
            )

    def _advice(self, reply: Reply) -> str:
        """Say why a reply holds no answer, and how to mend that."""
        if reply.ending == "refused":
            return "The server refused the prompt. Word it another way."
        if not (lines := _lines_of(reply)) or reply.ending == "cut_short":
            return (
                f"One ends before it answers: {reply.text[-80:]!r}. Give it more room with "
                "--max-tokens, in --style chat, or ask it to answer at once."
            )
        said = f"One is {' '.join(lines)[:80]!r}."
        if not self._labels:
            return f"{said} Have the prompt ask for the answer alone."
        return (
            f"{said} Have the prompt ask for one of {', '.join(self._labels)}, or say what the "
            "model's own words mean, as in --map ITS=YOURS."
        )


def _filled(template: str, row: Input) -> str:
    """Put a row's values in their fields. Other braces are text."""
    values = {} if isinstance(row, str) else dict(zip(row.names, row, strict=True))
    return _FIELD.sub(lambda field: str(values.get(field[1], field[0])), template)


def _is_number(label: str) -> bool:
    return bool(re.fullmatch(r"-?[0-9][0-9.,]*", label))


def label_in(labels: Collection[str], reply: Reply) -> str:
    """Return the label that stands alone on a line or after a colon, or else the first one named.

    A label that is denied, as in `not spam`, means the other of two.
    """
    by_length = sorted(labels, key=lambda label: (-len(label), label))
    choices = "|".join(f"({re.escape(label).replace('_', '[_ ]')})" for label in by_length)
    lines, denied = _lines_of(reply), set()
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


def _number_in(reply: Reply) -> str:
    values = read_exact(reply.text, is_cut_short=reply.ending == "cut_short")
    return format_exact(values[0]) if values else NO_ANSWER


def _opening_of(reply: Reply) -> str:
    """Return a reply's first line and the short ones after it. `Preambles` picks the answer."""
    if not (lines := _without_lead_ins(_lines_of(reply))):
        return NO_ANSWER
    return "\n".join([lines[0], *takewhile(_is_short, lines[1:])])


def _lines_of(reply: Reply) -> list[str]:
    """Return a reply's lines that say something, without its thinking and Markdown's marks."""
    lines = without_thinking(reply.text).splitlines()
    kept = (line.strip(_MARKS) for line in lines if not re.fullmatch(r"\s*```\w*\s*", line))
    return [line for line in kept if line.strip("-={}[]")]


class Preambles:
    """The lines with which a model opens its replies before it answers, learnt from `openings`.

    A line is a preamble if every reply opens with it, or others open with the line that follows it.
    """

    def __init__(self, openings: Iterable[str]) -> None:
        self._lines: set[str] = set()
        distinct = {*openings} - {NO_ANSWER}
        while found := self._next_preambles(distinct):
            self._lines |= found

    def answer_in(self, opening: str) -> str:
        """Return the first line of an opening that is no preamble."""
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

"""The exact answer that a reply states, read as a person would: `12 + 30 = 42` states 42.

A marked answer is found by the rules of `replies`. The question tells an answer from an operand.
"""

import math
import re
from collections.abc import Iterator
from fractions import Fraction
from itertools import pairwise, zip_longest
from typing import Literal

from numbench.text.exact import Exact, find_exact
from numbench.text.mentions import in_plain_writing
from numbench.text.replies import (
    CORRECTION,
    NEXT_QUESTION,
    Value,
    announced,
    in_bold,
    only,
    plain_answer,
    without_item_numbers,
)
from numbench.text.thinking import has_finished_thinking

# `decimal` is any form but a fraction, which could be a division that is yet to be done.
Wanted = Literal["number", "decimal", "words", "scientific", "larger", "list"]

_SENTENCE_END = re.compile(r"(?<=[.?!])[ \t]+|\n")
_NEAR = 80  # The characters beside a number that can say what it is.
_LINK = r"(?:[=≈→:]|\b(?:is|are|was|be|equals?|gives?|gets?|makes?|becomes?|yields?|rounds?)\b)"
_BEFORE_RESULT = re.compile(
    rf"(?i){_LINK}(?:[\s:$*(]|\b(?:equal|to|us|you|up|down|about|approximately|exactly|minus"
    r"|negative|the|number|digit)\b){0,12}\Z"
)
_OPERATOR = re.compile(r"(?i)[ )$]*(?:[-+−*×x·/÷]|plus|minus|times|divided by|% of|)[ ($]*")
_JOINT = re.compile(r"(?i)(?:[\s,;<≤$*•\"'()-]|\b(?:and|or|then|vs)\b\.?){0,20}")
_BESIDE = re.compile(r"(?i)(?:[\s,;$*•-]|\band\b){0,20}")
_HEDGE = re.compile(r"(?i)\W*(?:or|vs|versus)(?: maybe| perhaps)?\W*")
_REASON = re.compile(r"(?i)\b(?:because|since|check|verify|explanation)\b")
_MUSING = re.compile(r"(?i)\A\W*(?:okay|alright|hmm|we need|the user)\b")
_UNFINISHED = re.compile(r"[-+.,/ eE^×x*·({}]{0,5}(?:\\[a-z]*)?|,? (?:and )?[a-z]*|-[a-z]*")
_MORE = r"(?:larger|largest|greater|greatest|bigger|biggest|higher|highest|more|max(?:imum)?)"
_LESS = r"(?:smaller|smallest|less|lesser|least|lower|lowest|min(?:imum)?)"
_SIZE = rf"(?:(?P<more>{_MORE})|{_LESS})\b"
_IS_OF_SIZE = re.compile(
    r"(?i)[ $*)]*(?:(?:is|(?P<isnt>isn['’]t|is not)) (?:(?:the|a|much|slightly|indeed|\w+ly) ){0,2}"
    rf"\**{_SIZE}|(?P<sign>[<>]))"
)
_NAMED_SIZE = re.compile(rf"(?i)\b{_SIZE}")


def read_exact(
    reply: str, question: str = "", wanted: Wanted = "number", is_cut_short: bool = False
) -> tuple[Fraction, ...]:
    """The number that a reply gives as its answer, or the numbers of a list. It can be empty."""
    reader = _Reader(in_plain_writing(question), wanted)
    answer = reader.without_questions(without_item_numbers(plain_answer(reply)))
    if is_cut_short:
        if _MUSING.match(answer) and not has_finished_thinking(reply):
            return ()  # The mark that opened this thinking was part of the prompt.
        answer = _without_unfinished_number(answer + "\n" * reply.endswith("\n"))
    values = reader.listed(answer) if wanted == "list" else [reader.answer(answer, is_cut_short)]
    exact = tuple(value for value in values if isinstance(value, Fraction))
    return exact if len(exact) == len(values) else ()


def numbers_in(text: str) -> list[Value]:
    """The values of all the numbers in a text, in order."""
    return [number.value for number in find_exact(in_plain_writing(text))]


def _without_unfinished_number(text: str) -> str:
    """Remove the last sentence, if it was cut where its last number could have gone on."""
    numbers = find_exact(text)
    if not (numbers and _UNFINISHED.fullmatch(text, numbers[-1].end)):
        return text
    ends = [match.end() for match in _SENTENCE_END.finditer(text, 0, numbers[-1].start)]
    return text[: max(ends, default=0)]


class _Reader:
    """Reads the replies to one question."""

    def __init__(self, question: str, wanted: Wanted) -> None:
        self._question, self._wanted = question, wanted
        self._given = {number.value for number in find_exact(question)}

    def without_questions(self, text: str) -> str:
        """Remove the question where it is repeated, and any that the model goes on to ask."""
        for sentence in _SENTENCE_END.split(self._question):
            if " " in sentence.strip():
                text = text.replace(sentence, "")
        parts = NEXT_QUESTION.split(text)[::2]
        return next((part for part in parts if find_exact(part)), text).strip()

    def answer(self, text: str, is_cut_short: bool) -> Value:
        # Either comma would end a marked answer too early.
        text = re.sub(r"(?<=[0-9]), (?=-?[0-9])", " and ", text)
        if self._wanted == "words":
            text = text.replace(",", "")
        if (marked := announced(text, self._stated)) is not None:
            return marked
        if is_cut_short:  # Its later results are steps on the way.
            sentences = filter(self._numbers, _SENTENCE_END.split(text))
            text = next(sentences, "")
        if self._wanted == "larger" and (larger := self._said_larger(text)):
            return larger[0]
        if isinstance(bold := in_bold(text, self._stated), Fraction):
            return bold
        opening, *rest = _SENTENCE_END.split(text, maxsplit=1)
        if rest and self._is_bare(opening) and self._explains(rest[0]):
            return only(self._stated(opening))
        claim = self._stated(_REASON.split(text, maxsplit=1)[0])
        if len(claim) == 1 and claim[0] not in self._given and not CORRECTION.search(text):
            return claim[0]
        return only(self._stated(text))

    def listed(self, text: str) -> list[Value]:
        """The last of the longest runs of numbers that have only commas and such between them."""
        runs: list[list[Value]] = []
        read_to = 0
        for number in find_exact(text):
            if not runs or not _JOINT.fullmatch(text, read_to, number.start):
                runs.append([])
            parts = numbers_in(re.sub("[, ]", "; ", text[number.start : number.end]))
            is_several = number.value not in self._given and self._given >= {*parts}  # `12,345`.
            runs[-1] += parts if is_several else [number.value]
            read_to = number.end
        return max(reversed(runs), key=len, default=[])

    def _numbers(self, text: str) -> list[Exact]:
        """The numbers of a text. One that is not in the wanted form has no value."""
        numbers = find_exact(text)
        if self._wanted in ("words", "scientific"):
            return [number for number in numbers if number.form == self._wanted]
        return [x._replace(value=math.nan) if self._is_undone(x, text) else x for x in numbers]

    def _is_undone(self, number: Exact, text: str) -> bool:
        """Whether a fraction is a division that the model was to carry out."""
        if number.form != "fraction":
            return False
        written = text[number.start : number.end]
        is_repeated = written in self._question and written != str(number.value)
        return self._wanted == "decimal" or is_repeated

    def _stated(self, text: str) -> list[Value]:
        """The value that a text states or, where it singles none out, all that it has."""
        numbers = self._numbers(text)
        values = [number.value for number in numbers]
        if len(set(values)) < 2:
            is_sum = any(
                _joined(_OPERATOR, text, first, second)
                for first, second in pairwise(numbers)
                if (first.form == "words") == (second.form == "words")  # Not `five (5)`.
            )
            return [math.nan] if is_sum and not self._results(text, numbers) else values[:1]
        if self._wanted == "larger":
            return self._said_larger(text) or values
        new = [x for x in numbers if x.value not in self._given]
        new = [x for x in new if x.form != "words"] or new  # "the sum of the two numbers"
        is_one_new = len({x.value for x in new}) == 1
        results = self._results(text, numbers)
        if is_one_new and new[0] == numbers[0] and isinstance(new[0].value, Fraction):
            chosen = new[0] if new[0].form != "words" or not results else results[-1]
        elif results or is_one_new:
            chosen = (results or new)[-1]
        else:
            return values
        return values if _is_one_of_several(text, chosen, numbers) else [chosen.value]

    def _results(self, text: str, numbers: list[Exact]) -> list[Exact]:
        """The numbers that follow a word such as `is`, and are no operand of another step."""
        return [
            number
            for number, after in zip_longest(numbers, numbers[1:])
            if _BEFORE_RESULT.search(text, max(number.start - _NEAR, 0), number.start)
            and not (after and _joined(_OPERATOR, text, number, after))
        ]

    def _said_larger(self, text: str) -> list[Value]:
        """Of two given numbers, the one that a text last calls the larger, if it does so."""
        said = [x for sentence in _SENTENCE_END.split(text) for x in self._comparisons(sentence)]
        return said[-1:]

    def _comparisons(self, sentence: str) -> Iterator[Value]:
        numbers = find_exact(sentence)
        results = set(self._results(sentence, numbers))
        for at, number in enumerate(numbers):
            beside = numbers[max(at - 1, 0) : at + 2]
            if number.value not in self._given:
                continue
            if size := _IS_OF_SIZE.match(sentence, number.end):
                if at and _joined(_HEDGE, sentence, numbers[at - 1], number):  # "whether 3 or 4 is"
                    continue
                is_larger = bool(size["more"] or size["sign"] == ">") != bool(size["isnt"])
            elif number in results and not _is_one_of_several(sentence, number, beside):
                sizes = [*_NAMED_SIZE.finditer(sentence, max(number.start - 300, 0), number.start)]
                if not sizes:
                    continue
                is_larger = bool(sizes[-1]["more"])
            else:
                continue
            yield number.value if is_larger else only([*self._given - {number.value}])

    def _is_bare(self, sentence: str) -> bool:
        numbers = self._numbers(sentence)
        return (
            len(numbers) == 1
            and not sentence[: numbers[0].start].strip("*$ ")
            and (not sentence[numbers[0].end :].strip("*$.! \r"))
        )

    def _explains(self, text: str) -> bool:
        """Whether what follows a bare number is prose, and no other guess or a correction."""
        first = next(filter(str.strip, _SENTENCE_END.split(text)), "")
        return not (
            self._is_bare(first) or CORRECTION.search(text) or re.match(r"(?i)\W*or\b", first)
        )


def _joined(joint: re.Pattern[str], text: str, first: Exact, second: Exact) -> bool:
    return second.start - first.end < _NEAR and bool(joint.fullmatch(text, first.end, second.start))


def _is_one_of_several(text: str, chosen: Exact, numbers: list[Exact]) -> bool:
    """Whether a number is offered beside another, as in `3 or 4` and `are 3 and 4`."""
    return any(
        first.value != second.value
        and (_joined(_HEDGE, text, first, second) or _joined(_BESIDE, text, first, second))
        for first, second in pairwise(numbers)
        if chosen in (first, second)
    )

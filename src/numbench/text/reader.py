"""Read the answer in a reply: its last marked answer, or else that of its closing statement."""

import re
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import islice
from typing import NamedTuple

from numbench.text.asked import Asked, Wanted
from numbench.text.marks import Mark, are_side_by_side, find_marks
from numbench.text.quantities import Quantity
from numbench.text.replies import plain_answer, without_item_numbers
from numbench.text.statements import SENTENCE_END, Statement, are_same, split_statements
from numbench.text.thinking import has_finished_thinking

_NEXT_QUESTION = re.compile(r"(?im)^[#* ]{0,6}(?:q|question|problem) ?[0-9]{0,2}\**:(.*)")
_CORRECTION = re.compile(r"(?i)\b(?:wait|actually)\b|\bno[,.!]")
_RETRACTION = re.compile(
    r"(?i)\b(?:that(?:['’]s| is| was) (?:wrong|incorrect)|(?:made a|my) mistake|i forgot|oops"
    r"|correction:)"
)
_CONCLUSION = re.compile(
    r"(?i)\W*(?:so|then|therefore|thus|hence|finally|in (?:total|summary|conclusion))\b"
)
_ALTERNATIVE = re.compile(r"(?i)\W*(?:or|maybe|perhaps|it (?:could|might|may) also be)\b")
# Openings of sentences that back an answer up, and give no new one.
_CHECK = re.compile(
    r"(?i)\W*(?:(?:to|as a|let['’]?s|let me|we can) (?:double.)?(?:check|verify)\b"
    r"|(?:check|verif)\w*(?: \w+ answer)? ?(?::|\Z))"
)
_EXPLANATION = re.compile(r"(?i)\W*(?:explanation|reasoning|here(?:['’]s| is) (?:how|why))\b")
_REMARK = re.compile(
    r"(?i)\W*(?:(?:please )?(?:note|let me know|feel free)|(?:this|that|it)(?: \w+){0,3} (?:because"
    r"|based|calculated|derived|found|listed|includes|comprises|consists|reflects|assumes))\b"
)
_MUSING = re.compile(r"(?i)\W*(?:okay|alright|hmm|we need|the user)\b")
_UNFINISHED = re.compile(r"[-+.,/ eE^×x*·({}]{0,5}(?:\\[a-z]*)?|,? (?:and )?[a-z]*|-[a-z]*")


class Stated(NamedTuple):
    """A number that a reply gives as its answer."""

    quantity: Quantity
    is_fall: bool = False  # Whether it is called a decrease or a loss.


# One number, the numbers of a list, or nothing if the reply gives no clear answer.
StatedAnswer = list[Stated]


def read_reply(
    reply: str, asked: Asked, is_cut_short: bool = False, has_steps: bool = False
) -> StatedAnswer:
    """Return the answer that a reply gives, or an empty list if it gives no clear one.

    A reply that was cut short has no closing statement. It counts only if it marks an answer or
    opens with one. If the question `has_steps`, that opening must be a bare number, since a
    sentence could be just the first step.
    """
    text = _own_text(plain_answer(reply, asked.decimal), asked)
    if is_cut_short:
        if _MUSING.match(text) and not has_finished_thinking(reply):
            return []  # The mark that opened this thinking was part of the prompt.
        text = _without_unfinished_number(text, asked, ends_line=reply.endswith("\n"))
    if asked.wanted == "list":
        return list(map(Stated, _find_list(text, asked)))
    if (marked := marked_answer(text, asked, is_cut_short)) is not None:
        return marked
    statements = split_statements(text, asked)
    if is_cut_short:
        opening = [x for x in statements if x.numbers][:1]
        statements = [x for x in opening if x.is_bare or not has_steps]
    return _unmarked_answer(statements, asked) or []


def read_exact(
    reply: str, question: str = "", wanted: Wanted = "number", is_cut_short: bool = False
) -> tuple[Fraction, ...]:
    """Return the exact value of a reply's answer, or the values of a list, or nothing."""
    return tuple(x.quantity.value for x in read_reply(reply, Asked(question, wanted), is_cut_short))


def marked_answer(text: str, asked: Asked, is_cut_short: bool = False) -> StatedAnswer | None:
    """Return the last answer that a plain reply marks, or None if it marks none.

    Two different answers that are marked side by side are a hedge, and give an empty list.
    """
    marks = reversed(find_marks(until_next_question(text, asked)))
    read = ((mark, _read_mark(mark, asked, is_cut_short)) for mark in marks)
    found = list(islice((pair for pair in read if pair[1] is not None), 2))
    if len(found) < 2:
        return found[0][1] if found else None
    (last_mark, last), (earlier_mark, earlier) = found
    differs = last and earlier and not are_same(last[0].quantity, earlier[0].quantity)
    return [] if differs and are_side_by_side(text, earlier_mark, last_mark) else last


def until_next_question(text: str, asked: Asked) -> str:
    """Cut a reply off where the model goes on to invent a further problem."""
    known, read_to = set(), 0
    for heading in _NEXT_QUESTION.finditer(text):
        before, read_to = text[read_to : heading.start()], heading.start()
        known |= {x.value for x in asked.quantities_in(before)}
        own = {x.value for x in asked.quantities_in(heading[1])} - known - asked.given
        if known and (own or find_marks(before)):
            return text[: heading.start()]
    return text


def _own_text(text: str, asked: Asked) -> str:
    """Remove item numbers, an echo of the question, any further one, and what is retracted."""
    text = without_item_numbers(text)
    for sentence in SENTENCE_END.split(asked.question):
        if " " in sentence.strip():
            text = text.replace(sentence, "")
    if asked.wanted == "words":
        text = text.replace(",", "")  # As in `one thousand, sixty-seven`.
    *_, last = parts = _RETRACTION.split(until_next_question(text, asked))
    is_retracted = len(parts) > 1 and asked.quantities_in(last)
    return (last if is_retracted else " ".join(parts)).strip()


def _without_unfinished_number(text: str, asked: Asked, ends_line: bool) -> str:
    """Remove the last sentence, if it was cut where its last number could have gone on."""
    numbers = asked.quantities_in(text)
    if ends_line or not (numbers and _UNFINISHED.fullmatch(text, numbers[-1].end)):
        return text
    ends = [match.end() for match in SENTENCE_END.finditer(text, 0, numbers[-1].start)]
    return text[: max(ends, default=0)]


def _read_mark(mark: Mark, asked: Asked, is_cut_short: bool) -> StatedAnswer | None:
    """Return the answer after a mark, or None if the mark is followed by no number."""
    if mark.kind == "box":
        if re.search(r"\d!", mark.text):  # In a box, that is a factorial.
            return []
        return _answer_of(Statement(mark.text, asked), asked, is_marked=True)
    statements = split_statements(mark.text, asked)
    if mark.kind == "label":
        # Under a label, what is cut short can be a working that never reached its result.
        is_open = is_cut_short and statements and not statements[0].is_bare
        return None if is_open else _unmarked_answer(statements, asked)
    if not (statements and statements[0].numbers):
        return None
    if _is_followed_by_alternative(statements):
        return []
    return _answer_of(statements[0], asked, is_marked=True)


def _unmarked_answer(statements: Sequence[Statement], asked: Asked) -> StatedAnswer | None:
    """Return the answer of a passage with no mark, or None if it has no number."""
    if asked.wanted == "larger" and (
        larger := _find_larger("\n".join(x.text for x in statements), asked)
    ):
        return [Stated(larger)]
    statements = _without_checks(statements)
    if not (candidates := _candidate_statements(statements)):
        return None
    *steps, closing = candidates
    if not any(_CORRECTION.search(x.text) for x in statements[1:]):
        if _is_followed_by_alternative(statements) or _is_followed_by_alternative(candidates[-2:]):
            return []
        if (given_first := _answer_given_first(statements, candidates)) is not None:
            return _answer_of(given_first, asked)
    if len(closing.numbers) == 1:  # Then no earlier result is needed to choose among them.
        return _answer_of(closing, asked)
    calculated = next((x.answer() for x in reversed(steps) if x.calculates), None)
    return _answer_of(closing, asked, calculated.value if calculated else None)


def _candidate_statements(statements: Sequence[Statement]) -> list[Statement]:
    """Return the statements that may hold the answer, passing over remarks and mere dates."""
    numbered = [x for x in statements if x.numbers]
    candidates = [x for x in numbered if not all(map(x.is_incidental, x.numbers))] or numbered
    return candidates[:1] + [x for x in candidates[1:] if not _is_remark(x)]


def _is_remark(statement: Statement) -> bool:
    is_step = statement.calculates and "because" not in statement.text
    return not is_step and _REMARK.match(statement.text) is not None


def _without_checks(statements: Sequence[Statement]) -> Sequence[Statement]:
    """Remove a check that follows the answer, unless it ends in a conclusion or a correction."""
    for at in reversed(range(1, len(statements))):
        text = statements[at].text
        if _CORRECTION.search(text) or (_CONCLUSION.match(text) and statements[at].numbers):
            break
        if _CHECK.match(text) and any(x.numbers for x in statements[:at]):
            return statements[:at]
    return statements


def _answer_given_first(
    statements: Sequence[Statement], candidates: Sequence[Statement]
) -> Statement | None:
    """Return the statement that gives the answer before explaining it: first, or in bold."""
    if any(_CONCLUSION.match(x.text) for x in candidates[1:]):
        return None
    first, *rest = statements
    if first.is_bare or (first.numbers and rest and _EXPLANATION.match(rest[0].text)):
        return first
    bold = [x for x in candidates if x.bold]
    is_only = len({number for x in bold for number in x.bold}) == 1
    if is_only and not any(x.calculates for x in candidates[candidates.index(bold[0]) + 1 :]):
        return bold[0]
    return None


def _is_followed_by_alternative(statements: Sequence[Statement]) -> bool:
    """Return whether the second statement offers another number, as in `It is 3. Or 4.`"""
    if len(statements) < 2 or not statements[1].numbers:
        return False
    first, second = statements[:2]
    is_offer = _ALTERNATIVE.match(second.text) or (first.is_bare and second.is_bare)
    is_repeated = any(are_same(x, second.numbers[-1]) for x in first.numbers)
    return bool(is_offer) and not is_repeated


def _answer_of(
    statement: Statement, asked: Asked, result: Fraction | None = None, is_marked: bool = False
) -> StatedAnswer:
    if asked.wanted == "larger" and (larger := _find_larger(statement.text, asked)):
        return [Stated(larger)]
    number = statement.answer(result, is_marked)
    return [Stated(number, statement.is_fall(number))] if number else []


# Replies that put the question's numbers in order: the larger of two, and a sorted list.
_MORE = r"(?:larger|largest|greater|greatest|bigger|biggest|higher|highest|more|max(?:imum)?)"
_LESS = r"(?:smaller|smallest|less|lesser|least|lower|lowest|min(?:imum)?)"
_SIZE = rf"(?:(?P<more>{_MORE})|{_LESS})\b"
# `9.9 is the larger`, and `The larger of the two is 9.9`.
_SIZE_AFTER = re.compile(
    r"(?i)[ $)]*(?:(?:is|(?P<isnt>isn['’]t|is not)) (?:(?:the|a|much|slightly|indeed|\w+ly) ){0,2}"
    rf"{_SIZE}|(?P<sign>[<>]))"
)
_SIZE_BEFORE = re.compile(rf"(?i).*\b{_SIZE}.*(?:\b(?:is|be)|[:=])[ :$]*(?:the |number )*\Z")
_OR = re.compile(r"(?i)\W*(?:or|and|vs)\b\W*")
_LIST_JOINT = re.compile(r"(?i)(?:[\s,;<≤$*•\"'()-]|\b(?:and|or|then|vs)\b\.?){0,20}")
_NEAR = 300  # The characters before a number that can call it the larger.


def _find_larger(text: str, asked: Asked) -> Quantity | None:
    """Return the question's number that a text last calls the larger of the two, if any."""
    sentences = SENTENCE_END.split(text.replace("*", ""))
    said = [number for sentence in sentences for number in _called_larger(sentence, asked)]
    return said[-1] if said else None


def _find_list(text: str, asked: Asked) -> list[Quantity]:
    """Return the longest run of numbers parted only by commas and the like. The last wins ties."""
    runs: list[list[Quantity]] = []
    read_to = 0
    for number in asked.quantities_in(text):
        if not runs or not _LIST_JOINT.fullmatch(text, read_to, number.start):
            runs.append([])
        parts = asked.quantities_in(re.sub("[, ]", "; ", text[number.start : number.end]))
        # `100,200` is two numbers if the question has both.
        is_several = number.value not in asked.given and asked.given >= {x.value for x in parts}
        runs[-1] += parts if is_several else [number]
        read_to = number.end
    longest = max(reversed(runs), key=len, default=[])
    return [] if any(number.role == "expression" for number in longest) else longest


def _called_larger(sentence: str, asked: Asked) -> Iterator[Quantity]:
    """Yield each of the question's numbers that a sentence says or implies is the larger."""
    numbers = [x for x in asked.quantities_in(sentence) if x.value in asked.given]
    for at, number in enumerate(numbers):
        follows_or = at > 0 and _OR.fullmatch(sentence, numbers[at - 1].end, number.start)
        precedes_or = at + 1 < len(numbers) and _OR.fullmatch(
            sentence, number.end, numbers[at + 1].start
        )
        if follows_or or precedes_or:  # As in `whether 3 or 4 is larger`.
            continue
        if size := _SIZE_AFTER.match(sentence, number.end):
            is_larger = bool(size["more"] or size["sign"] == ">") != bool(size["isnt"])
        elif size := _SIZE_BEFORE.match(sentence, max(number.start - _NEAR, 0), number.start):
            is_larger = bool(size["more"])
        else:
            continue
        others: set[Fraction] = asked.given - {number.value}
        if is_larger:
            yield number
        elif len(others) == 1:
            yield number._replace(number=others.pop(), scale=1)

"""Read a reply's guesses at a hidden numeral: one, or several with the likeliest first."""

import math
import re
from collections.abc import Mapping, Sequence
from itertools import takewhile
from typing import Any

from numbench.text.asked import Asked
from numbench.text.numerals import find_numerals
from numbench.text.parsing import parse_number
from numbench.text.quantities import Quantity
from numbench.text.reader import marked_answer
from numbench.text.replies import plain_answer, without_item_numbers
from numbench.text.statements import Statement
from numbench.text.thinking import has_finished_thinking

_WORD = re.compile(r"[^\W\d_]+")
_COUNT = r"(?:[0-9]{1,2}|two|three|four|five|six|seven|eight|nine|ten)"
_GUESSES = r"(?:guesses|answers|options|candidates|possibilities|numbers|values|predictions)\b"
_KIND_OF = r"(?:most|best|top|different|distinct|likel\w{1,4}|possible|plausible|probable|other)"
# "my top 10", "ten different guesses".
_HOW_MANY = re.compile(
    rf"(?i)\b(?:my|the) top[ -]{_COUNT}\b|\b{_COUNT},?(?= (?:{_KIND_OF},? ){{0,3}}{_GUESSES})"
)
_PROBABILITY = re.compile(r"(?i)\bprobability[*\"']{0,2}[:= ][* ]{0,3}[0-9.]+%?")
_REMARK = re.compile(r"(?: \(| [-–—] |: )(?=.{0,20}(?:[^\W\d_]|%))")
_STATEMENT = re.compile(  # "The missing number is 42."
    r"(?i)\A\W{0,4}(?:the|my) (?:\w+ ){0,2}(?:number|answer|guess|word)\b[^\n.:,]{0,60}? "
    r"(?:is|was):? ([^\n]{1,40}?)(?:[.,] [^\n]*|(?=\n))"
)
_ANNOUNCEMENT = re.compile(rf"(?i)\bhere\b|guess|{_GUESSES}")
_DENIAL = re.compile(r"(?i)(?:\bnot|n['’]t) \Z")
_MUSING = re.compile(r"(?i)\b(okay|alright|hmm|let|need|user|maybe|think\w*|wait)\b")
_ASKED = Asked()
_LARGEST = 10**308  # Of a float.
_FEWEST_ECHOED = 10  # Options in the prompt's order. A shorter run can well be a ranking.


def read_guess(cell: Any, decimal: str = "point") -> float:
    """Return a reply's marked number, or else its only one. With none or several, return NaN.

    `1.5 million` and `1/2` give NaN too, since the hidden numeral could be a part or the whole.
    """
    value = parse_number(cell, decimal)
    if isinstance(cell, list) and len(cell) == 1:
        return read_guess(cell[0], decimal)
    if not math.isnan(value) or not isinstance(cell, str):
        return value
    asked, whole = Asked(decimal=decimal), plain_answer(cell, decimal)
    answer = without_item_numbers(whole)
    numbers = _marked(answer, asked)
    if numbers is None:
        numbers = Statement(answer, asked).numbers or Statement(whole, asked).numbers
    is_one = len({x.value for x in numbers}) == 1 and all(map(_is_numeral, numbers))
    return float(numbers[0].value) if is_one and numbers[0].scale == 1 else math.nan


def read_guesses(reply: str, choices: Mapping[str, float], is_cut_short: bool) -> list[float]:
    """Return a reply's distinct numbers in order, without signs, but a marked answer first.

    Where there are `choices`, only they count, as words or in digits.
    """
    answer = _HOW_MANY.sub("", without_item_numbers(plain_answer(reply)))
    answer = _without_echo(answer, list(choices), is_cut_short)
    if is_cut_short:
        answer = _without_unfinished_end(answer, ends_in_space=reply[-1:].isspace())
        if not has_finished_thinking(reply):
            answer = _opening_list(answer, choices)
    answer = _PROBABILITY.sub("", answer)
    mentioned = _values(answer, choices)
    values = _values(_without_introduction(answer), choices) or mentioned
    marked = _marked(answer, _ASKED) or []
    first = [value for value in _unsigned(marked) if value in mentioned] if len(marked) == 1 else []
    return list(dict.fromkeys(first + values))


def _marked(text: str, asked: Asked) -> list[Quantity] | None:
    """Return the numbers that a reply marks or sets in bold, or None if it does neither."""
    if (marked := marked_answer(text, asked)) is not None:
        return [stated.quantity for stated in marked]
    whole = Statement(text, asked)
    return [number for number in whole.numbers if number.number in whole.bold] or None


def _without_echo(text: str, options: list[str], is_cut_short: bool) -> str:
    """Remove the options where they are merely repeated in the order that they were given in."""
    if not options:
        return text
    joint = r"(?:[\W\d]{1,12}(?:(?:or|and)\W{1,3})?)"
    fewest = min(_FEWEST_ECHOED, len(options))
    first, *others = map(re.escape, options)
    rest = "".join(f"(?:{joint}{word}\\b" for word in others) + ")?" * len(others)

    def remove_if_long(match: re.Match[str]) -> str:
        count = sum(word.lower() in options for word in _WORD.findall(match[0]))
        # What is left of a word that was cut off has a few letters at most.
        was_cut = is_cut_short and count > 2 and len(text) - match.end() < 8
        return "" if count >= fewest or was_cut else match[0]

    return re.sub(rf"(?i)\b{first}\b{rest}", remove_if_long, text)


def _without_unfinished_end(text: str, ends_in_space: bool) -> str:
    """Remove half a number, or a bare item number, from the end of a reply that was cut short."""
    numerals = find_numerals(text)
    rest = text[numerals[-1].end :] if numerals else None
    is_unfinished = rest in (".", ")", ":") or (rest in ("", ",") and not ends_in_space)
    return text[: numerals[-1].start] if is_unfinished else text


def _opening_list(text: str, choices: Mapping[str, float]) -> str:
    """Return the list of guesses that opens a reply, or that follows a line announcing it.

    Other prose that is cut short may be thinking, whose opening mark was part of the prompt.
    """
    lines = [line for line in _STATEMENT.sub(r"\1", text).split("\n") if re.search(r"\w", line)]
    if listed := list(takewhile(lambda line: _is_item(line, choices), lines)):
        return "\n".join(listed)
    if not lines or not _ANNOUNCEMENT.search(lines[0]) or _MUSING.search(lines[0]):
        return ""
    lines[0] = lines[0].rpartition(":")[2] if ":" in lines[0] else ""
    if len(lines[-1].split()) == 1 and not _is_item(lines[-1], choices):  # Half a word or label.
        lines.pop()
    listed = [line for line in lines if re.search(r"\w", line)]
    return "\n".join(listed) if all(_is_item(line, choices) for line in listed) else ""


def _is_item(line: str, choices: Mapping[str, float]) -> bool:
    """Return whether a line is guesses alone, perhaps with a unit or a remark."""
    line = _without_remark(line).replace("\\boxed", "").lower()
    numbers = _ASKED.quantities_in(line)
    of_numbers = {word for x in numbers for word in _WORD.findall(line, *x.numeral)}
    others = [x for x in _WORD.finditer(line) if x[0] not in {*of_numbers, *choices, "or", "and"}]
    if not others:
        return bool(_line_values(line, choices, has_digits=False))
    return len(others) == 1 and bool(numbers) and numbers[0].start < others[0].start()


def _without_introduction(text: str) -> str:
    """Remove an opening such as `For the year 2020, I guess:`."""
    first, newline, rest = text.partition("\n")
    colons = list(re.finditer(r":\**(?=\s)", first + newline))
    letter = _WORD.search(first)
    has_one = colons and letter and letter.start() < colons[-1].start()
    return first[colons[-1].end() :] + newline + rest if has_one else text


def _without_remark(line: str) -> str:
    """Remove what follows the guess of `42 (as in 1999)` or `42 - 70% sure`."""
    if (remark := _REMARK.search(line)) is None:
        return line
    guess = line[: remark.start()]
    return guess if re.fullmatch(r"\W{0,9}[0-9][0-9.,]{0,30} ?\w{0,12}\W{0,9}", guess) else line


def _values(text: str, choices: Mapping[str, float]) -> list[float]:
    has_digits = bool(re.search("[0-9]", text))
    lines = map(_without_remark, text.split("\n"))
    return [value for line in lines for value in _line_values(line, choices, has_digits)]


def _line_values(line: str, choices: Mapping[str, float], has_digits: bool) -> list[float]:
    """Return a line's guesses. Number words in prose count only as choices, or without digits."""
    found = _ASKED.quantities_in(line)
    numbers = [x for x in found if not _DENIAL.search(line, max(x.start - 5, 0), x.start)]
    if choices:
        return _chosen(line, numbers, choices)
    if len(line.split()) > 1 and any(x.role != "name" and x.form != "words" for x in numbers):
        numbers = [number for number in numbers if number.role != "name"]
    if has_digits and [line[slice(*x.numeral)] for x in numbers] != [line.strip(" \t\r*-.")]:
        numbers = [number for number in numbers if number.form != "words"]
    return _unsigned(numbers)


def _chosen(line: str, numbers: Sequence[Quantity], choices: Mapping[str, float]) -> list[float]:
    """Return the values of the `choices` that a line names, in words or digits, in order."""
    found = [(number.start, value) for number in numbers for value in _unsigned([number])]
    for word in _WORD.finditer(line):  # Such as `no`, which is a number only as a choice.
        if word[0].lower() in choices and not _ASKED.quantities_in(word[0]):
            found.append((word.start(), choices[word[0].lower()]))
    found.sort(key=lambda pair: pair[0])
    return [value for _, value in found if value in choices.values()]


def _unsigned(numbers: Sequence[Quantity]) -> list[float]:
    """Return the numbers that can be guesses, without their signs and scales."""
    return [float(abs(number.number)) for number in numbers if _is_numeral(number)]


def _is_numeral(number: Quantity) -> bool:
    """Return whether a number can be a hidden numeral. A formula or a fraction cannot."""
    is_simple = number.role != "expression" and number.form != "fraction"
    return is_simple and abs(number.number) < _LARGEST

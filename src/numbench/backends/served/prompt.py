"""The one prompt that a served model is sent, and how its reply is read."""

import math
import re

from numbench.backends.protocol import Ranking
from numbench.io.predictions import RANKS
from numbench.tasks.question import Question
from numbench.text import find_numerals
from numbench.text.number_words import find_number_words
from numbench.text.numerals import join_at_mask
from numbench.text.replies import marked_answer, spelled_numbers, without_thinking
from numbench.text.written import parse_number

PROMPT = """\
A number in the text below has been replaced by [MASK].

Text: {text}

Which number was it? {form} Give up to ten different guesses, the likeliest first, one on each \
line, and nothing else."""
IN_DIGITS = "Write it in digits, with no sign or unit."
ONE_OF = "It is one of these words: {words}."

_INTRODUCTION = re.compile(r"\A[^\n]*[^\W\d][^\n]*?:\**(?=\s)")  # "Here are 10 guesses:"
_ITEM_NUMBER = re.compile(r"(?<!\S)[*(]*([0-9]{1,2})[.):]\**(?=[ \t]+\S)")


def prompt_for(question: Question) -> str:
    form = ONE_OF.format(words=", ".join(question.choices)) if question.choices else IN_DIGITS
    return PROMPT.format(text=join_at_mask(question.before, question.after), form=form)


def read_reply(question: Question, content: str, is_cut_short: bool) -> Ranking:
    """The numbers of a reply, in order, but for one that is marked as the answer, which is first.

    Thinking, an introduction and a list's own numbers are left out.
    """
    answer = without_thinking(content)
    faults = ["cut_short"] * is_cut_short + ["empty"] * (not answer)
    listed = _without_item_numbers(answer)
    if is_cut_short:
        listed = _without_unfinished_end(listed, ends_in_space=content[-1:].isspace())
    values = _values(question, _INTRODUCTION.sub("", listed)) or _values(question, listed)
    if (marked := marked_answer(listed)) in values:
        values.insert(0, marked)
    faults += ["no_number"] * bool(answer and not values)
    return Ranking(list(dict.fromkeys(values))[:RANKS], faults=faults)


def _without_item_numbers(text: str) -> str:
    """Remove the `1.`, `2.`, ... of a numbered list. A 12 that ends a sentence stays."""
    expected = 1

    def remove_if_next(match: re.Match[str]) -> str:
        nonlocal expected
        begins_item = expected > 1 or text[: match.start()].rstrip(" \t")[-1:] in ("", "\n", ":")
        if int(match[1]) != expected or not begins_item:
            return match[0]
        expected += 1
        return ""

    return _ITEM_NUMBER.sub(remove_if_next, text)


def _without_unfinished_end(text: str, ends_in_space: bool) -> str:
    """A reply that was cut short can end in half a number, or in an item's number alone."""
    numerals = find_numerals(text)
    rest = text[numerals[-1].end :] if numerals else None
    is_unfinished = rest in (".", ")") or (rest in ("", ",") and not ends_in_space)
    return text[: numerals[-1].start] if is_unfinished else text


def _values(question: Question, text: str) -> list[float]:
    """The numbers of a text. Where there are choices, those, as words or in digits."""
    if not question.choices:
        has_digits = bool(find_numerals(text))
        return [value for line in text.split("\n") for value in _line_values(line, has_digits)]
    found = [(numeral.start, numeral.value) for numeral in find_numerals(text)]
    for word in re.finditer(r"[^\W\d_]+", text):
        if word[0].lower() in question.choices:
            found.append((word.start(), question.choices[word[0].lower()]))
    return [value for _, value in sorted(found) if value in question.choices.values()]


def _line_values(line: str, has_digits: bool) -> list[float]:
    """A line's numbers, without their signs. Words within prose count only if no digits answer."""
    bare = line.lstrip(" \t*-").rstrip(" \t*.")
    if not math.isnan(whole := parse_number(bare)):  # Such as `1,00,000`.
        return [abs(whole)]
    if numerals := find_numerals(line.replace("{,}", ",")):
        return [numeral.value for numeral in numerals]
    is_prose = [word.text for word in find_number_words(bare)] != [bare]
    return [] if is_prose and has_digits else [abs(value) for value in spelled_numbers(line)]

"""The one prompt that a served model is sent, and how its reply is read."""

import re

from numbench.backends.protocol import Ranking
from numbench.io.predictions import RANKS
from numbench.tasks.question import Question
from numbench.text import find_numerals
from numbench.text.numerals import join_at_mask

PROMPT = """\
A number in the text below has been replaced by [MASK].

Text: {text}

Which number was it? {form} Give up to ten different guesses, the likeliest first, one on each \
line, and nothing else."""
IN_DIGITS = "Write it in digits, with no sign or unit."
ONE_OF = "It is one of these words: {words}."

_THINKING = re.compile(
    r"\A.*</(?:think|thinking|thought)>|<(?:think|thinking|thought)>.*\Z", re.DOTALL | re.IGNORECASE
)
_INTRODUCTION = re.compile(r"\A[^\n]*[^\W\d][^\n]*?:\**(?=\s)")  # "Here are 10 guesses:"
_ITEM_NUMBER = re.compile(r"(?<!\S)[*(]*([0-9]{1,2})[.):]\**(?=[ \t]+\S)")


def prompt_for(question: Question) -> str:
    form = ONE_OF.format(words=", ".join(question.choices)) if question.choices else IN_DIGITS
    return PROMPT.format(text=join_at_mask(question.before, question.after), form=form)


def read_reply(question: Question, content: str, is_cut_short: bool) -> Ranking:
    """The numbers of a reply, in order. Thinking, an introduction and a list's own are left out."""
    answer = _THINKING.sub("", content).strip()
    faults = ["cut_short"] * is_cut_short + ["empty"] * (not answer)
    listed = _without_item_numbers(answer)
    if is_cut_short:
        listed = _without_unfinished_end(listed, ends_in_space=content[-1:].isspace())
    values = _values(question, _INTRODUCTION.sub("", listed)) or _values(question, listed)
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
    """The numerals of a text. Where there are choices, those, as words or in digits."""
    found = [(numeral.start, numeral.value) for numeral in find_numerals(text)]
    if not question.choices:
        return [value for _, value in found]
    for word in re.finditer(r"[^\W\d_]+", text):
        if word[0].lower() in question.choices:
            found.append((word.start(), question.choices[word[0].lower()]))
    return [value for _, value in sorted(found) if value in question.choices.values()]

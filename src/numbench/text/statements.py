"""Pick the number that a sentence gives as its answer: 37 in `So 42 - 5 = 37 are left`.

A result is preferred to an operand, and a new number to one from the question.
"""

import re
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import cached_property
from itertools import pairwise

from numbench.text.asked import Asked, singular
from numbench.text.quantities import Quantity

_ABBREVIATIONS = ("Mr", "Mrs", "Ms", "Dr", "Rs", "vs", "approx", "i.e", "e.g")
_NO_ABBREVIATION = "".join(rf"(?<!\b{re.escape(word)}\.)" for word in _ABBREVIATIONS)
SENTENCE_END = re.compile(rf"(?<=[.?!]){_NO_ABBREVIATION}[ \t]+|(?<=[.?!]\*\*)[ \t]+|[\n。]")
_NEAR = 60  # The characters beside a number that can say what it is.
_BOLD = re.compile(r"\*\*([^*\n]{1,200})\*\*")
_EMPHASIS = re.compile(r"\*\*|`|(?<![^\s(])\*(?=\S)(?=[^*]{1,60}(?<=\S)\*(?![\w(]))")
_ASIDE = re.compile(r"(?i)\b(?:because|since|given that)\b.*?(?:, |\Z)|\((?!or\b)[^()]{0,200}\)")
_CONCLUDES = re.compile(
    r"(?i)\b(?:so(?! that)|therefore|thus|hence|but|leav(?:es|ing)"
    r"|which (?:means|gives)|round(?:s|ed))\b"
)
_EQUALS = re.compile("[=≈]")
_ABOUT = (
    r"(?:[ ~$]|\b(?:the|an?|its|his|her|their|us|about|approximately|around|roughly|exactly|only"
    r"|just)\b){0,8}"
)
_OPERATOR = r"(?:[-+−–*×·/÷]|\b(?:x|plus|minus|times|(?:multiplied|divided) by)\b)"

# What stands just before a number.
_DENIAL = re.compile(
    r"(?i)(?:\bnot|n['’]t|(?:\A|\b(?:is|be) )(?:\w+er|more|less) than|divisible by"
    r"|[<≤≥≠]|[\d ]>) ?\Z"
)
_AFTER_OPERATOR = re.compile(rf"(?i)(?:(?:[\d)%]|\b[a-z]) ?{_OPERATOR}|\w ?[+×÷]|\d% of)[ (]*\Z")
_AFTER_EQUALS = re.compile(r"[=≈][ $]*\Z")
_AFTER_IS = re.compile(r"(?:[=≈:]|\b(?:is|total of)) ?\Z")
_AFTER_MONTH = re.compile(r"[A-Z][a-z]+\.?(?: \d\d?,)? \Z")
_AFTER_VERB = re.compile(
    rf"(?i)(?:[=≈→:]|\b(?:is|are|was|were|be|equals?|gives?|gets?)\b){_ABOUT}\Z"
)
_AFTER_PREPOSITION = re.compile(
    r"(?i)\b(?:for|in|on|at|of|with|from|by|per|than|over|after|among|into|up|down|all|each|every"
    rf"|those|these|compared to){_ABOUT}\Z|\bthe \Z"
)
_FALL = r"(?:decreas|declin|drop|reduc|fall|fell|los[st]|deficit|down|shr[ai]nk)\w*"
_AFTER_FALL = re.compile(rf"(?i)\b{_FALL}(?:[^.,]{{0,40}}\b(?:of|by|is|was))?{_ABOUT}\Z")
# Words that only repeat what is asked: `the increase / (decrease)`, and `the change in net loss`.
_EITHER_WAY = re.compile(
    r"(?i)increase ?(?:/ ?\(?|\()decrease\)?|\bnet (?:\(decrease\) )?increase in"
)
_ASKS_OF_A_LOSS = re.compile(r"(?i)\b(?:change|decrease\)) (?:in|of)\b[^.?]{0,200}\bloss")
_NAMES_A_LOSS = re.compile(rf"{_EITHER_WAY.pattern}|\bloss(?:es)?\b")

# What stands just after a number.
_BEFORE_OPERATOR = re.compile(rf"(?i)[ )]*{_OPERATOR}[ (]*(?:[-$€£]*\d|[b-z]\b)|(?<=%) of \$?\d")
_BEFORE_FALL = re.compile(rf"(?i) \(?(?:\w+ )?(?:{_FALL}|lower)\b")
_PRECISION = re.compile(r"(?i)[ -](?:decimal|significant|d\.?p\b)")
_UNIT = re.compile(r"(?: (?:more|fewer|less))? ([^\W\d]+)")
_OFFERED_WITH = re.compile(
    r"(?i)(?P<unit> [^\W\d]+)?,? \(?(?:or|vs\.?)(?: maybe| perhaps| possibly| about)? "
    r"|[\s,;]*(?:(?:and|to) )?"
)


class Statement:
    """One sentence or line of a reply, with its numbers."""

    def __init__(self, written: str, asked: Asked) -> None:
        self.text, self._written, self._asked = _EMPHASIS.sub("", written).strip(), written, asked

    @cached_property
    def numbers(self) -> list[Quantity]:
        """The numbers that could be an answer. Most statements of a reply are never scanned."""
        return [
            self._in_wanted_form(number)
            for number in self._asked.quantities_in(self.text)
            if self._can_be_answer(number)
        ]

    def answer(self, result: Fraction | None = None, is_marked: bool = False) -> Quantity | None:
        """Return the statement's one answer, or None if it hedges or leaves a sum undone.

        `result` is the result of the last calculation before this statement.
        """
        numbers = self._main_clause()
        if len(numbers) > 1:
            numbers = self._preferred(numbers, result, is_marked)
        if not numbers or not all(are_same(numbers[0], other) for other in numbers[1:]):
            return None
        chosen = numbers[0]
        return None if chosen.role == "expression" or self._is_hedged(chosen) else chosen

    def _preferred(
        self, numbers: list[Quantity], result: Fraction | None, is_marked: bool
    ) -> list[Quantity]:
        """Narrow the numbers down by each preference in turn, unless that would leave none."""
        result = next((x.value for x in numbers if self._before(_AFTER_EQUALS, x)), result)
        preferences: list[Callable[[Quantity], object]] = [
            lambda x: is_marked and self._opens(x),
            lambda x: not self.is_incidental(x),
            lambda x: x.number in self.bold,
            lambda x: x.value == result or x.value not in self._asked.given,
            lambda x: x.form != "words",
            lambda x: (x.role == "year") == self._asked.is_for_a_year,
            lambda x: not self._before(_AFTER_PREPOSITION, x),
            lambda x: self._asked.counted and self._unit(x) == self._asked.counted,
            lambda x: self._before(_AFTER_VERB, x),
            lambda x: x.value == result,
        ]
        for is_preferred in preferences:
            if len(numbers) > 1:
                numbers = list(filter(is_preferred, numbers)) or numbers
        return numbers

    @cached_property
    def bold(self) -> set[Fraction]:
        """The numbers that are set in bold, but not in a heading such as `**Day 2:**`."""
        pieces = [x for x in _BOLD.findall(self._written) if not x.endswith(":")]
        return {x.number for piece in pieces for x in self._asked.quantities_in(piece)}

    @property
    def is_bare(self) -> bool:
        """Whether the statement is just one number, with at most its unit."""
        if len(self.numbers) != 1 or self.calculates or not self._opens(self.numbers[0]):
            return False
        return bool(re.fullmatch(r"(?: ?[^\W\d]+){0,1}[^\w:]*", self.text[self.numbers[0].end :]))

    @property
    def calculates(self) -> bool:
        return bool(_EQUALS.search(self.text) and self.numbers)

    def is_incidental(self, number: Quantity) -> bool:
        """Return whether a number only says when or which: `in 2021`, `the 3rd day`."""
        is_year = number.role == "year" and not self._asked.is_for_a_year
        if not (is_year or number.role == "ordinal" or number.form == "words"):
            return False
        if self._before(_AFTER_IS, number):
            return False
        is_given = number.value in self._asked.given
        if number.role == "ordinal":
            return is_given
        is_date = is_year and (is_given or self._before(_AFTER_MONTH, number))
        return bool(is_date or self._before(_AFTER_PREPOSITION, number))

    def is_fall(self, number: Quantity) -> bool:
        """Return whether a number is said to be a decrease or a loss."""
        naming = _NAMES_A_LOSS if _ASKS_OF_A_LOSS.search(self._asked.question) else _EITHER_WAY
        text = naming.sub(lambda words: "_" * len(words[0]), self.text)
        is_after = _AFTER_FALL.search(text, max(number.start - _NEAR, 0), number.start)
        is_said = is_after or _BEFORE_FALL.match(text, number.end)
        return bool(is_said) and "increas" not in text.lower()

    def _main_clause(self) -> list[Quantity]:
        """Return the numbers of the last conclusion, except operands and those in asides."""
        after_first = self.numbers[0].end if self.numbers else 0
        aside = {at for x in _ASIDE.finditer(self.text, after_first) for at in range(*x.span())}
        results = [x for x in self.numbers if x.start not in aside and not self._is_operand(x)]
        if len(results) < 2:
            return results
        for pattern in (_EQUALS, _CONCLUDES):
            relevant = [x for x in results if not self.is_incidental(x)] or results
            starts = [x.end() for x in pattern.finditer(self.text, 0, relevant[-1].start)]
            results = [x for x in results if x.start >= max(starts, default=0)]
        return results

    def _can_be_answer(self, number: Quantity) -> bool:
        if self._asked.wanted in ("words", "scientific") and number.form != self._asked.wanted:
            return False
        is_passed_over = self._before(_DENIAL, number) or _PRECISION.match(self.text, number.end)
        return number.role not in ("name", "day") and not is_passed_over

    def _in_wanted_form(self, number: Quantity) -> Quantity:
        """Count a fraction as an expression if it is a division that is yet to be done."""
        if "/" not in (written := self.text[slice(*number.numeral)]):
            return number
        is_repeated = written in self._asked.question and written != str(abs(number.value))
        is_step = self.text[number.end : number.end + 2].strip().startswith("=")
        if self._asked.wanted == "decimal" or is_repeated or is_step:
            return number._replace(role="expression")
        return number

    def _is_operand(self, number: Quantity) -> bool:
        return bool(
            self._before(_AFTER_OPERATOR, number) or _BEFORE_OPERATOR.match(self.text, number.end)
        )

    def _is_hedged(self, chosen: Quantity) -> bool:
        """Return whether another value is offered too: `3 or 4`, not `2 hours or 120 minutes`."""
        at = self.numbers.index(chosen)
        for first, second in pairwise(self.numbers[max(at - 1, 0) : at + 2]):
            joint = _OFFERED_WITH.fullmatch(self.text, first.end, second.start)
            if joint and not are_same(first, second) and not self._only_adjoin(first, second):
                units = {self._unit(first) if joint["unit"] else "", self._unit(second)}
                if len(units - {""}) < 2:
                    return True
        return False

    def _only_adjoin(self, first: Quantity, second: Quantity) -> bool:
        """Return whether two neighbours are no alternatives: `from 5 to 8`, `3 5-kg bags`."""
        if self.text[first.end : second.start] in (" to ", ", "):
            return bool(self._before(_AFTER_PREPOSITION, first))
        are_unlike = (first.form, first.unit) != (second.form, second.unit)
        is_compound = self.text[second.end : second.end + 1] == "-"
        return self.text[first.end : second.start] == " " and (are_unlike or is_compound)

    def _opens(self, number: Quantity) -> bool:
        """Return whether no word comes before a number."""
        return not re.search(r"\w", self.text[: number.start])

    def _unit(self, number: Quantity) -> str:
        found = _UNIT.match(self.text, number.end)
        return singular(found[1]) if found else ""

    def _before(self, pattern: re.Pattern[str], number: Quantity) -> re.Match[str] | None:
        return pattern.search(self.text, max(number.start - _NEAR, 0), number.start)


def split_statements(text: str, asked: Asked) -> Sequence[Statement]:
    """Split a text into its sentences and lines."""
    return [Statement(part, asked) for part in SENTENCE_END.split(text) if part.strip()]


def are_same(first: Quantity, second: Quantity) -> bool:
    """Return whether two numbers agree, perhaps rounded or as a percentage: 0.054 and 5.4%."""
    if first.value == second.value:
        return True
    sizes = [Fraction(x.scale, 100 if x.role == "percentage" else 1) for x in (first, second)]
    steps = [
        size / 10**x.places if x.form != "fraction" else 0
        for x, size in zip((first, second), sizes, strict=True)
    ]
    return 2 * abs(first.number * sizes[0] - second.number * sizes[1]) < max(steps)

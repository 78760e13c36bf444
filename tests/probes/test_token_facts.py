"""What is said of tokenizers whose rule is known."""

import re

import pytest

from numbench.probes.tokens import describe_tokens


def from_the_left(_, numeral):
    return re.findall(r"\d{1,3}|\D", numeral)


def from_the_right(before, numeral):
    return [piece[::-1] for piece in from_the_left(before, numeral[::-1])][::-1]


@pytest.mark.parametrize(
    ("split", "tokens", "lined_up"),
    [
        (lambda _, numeral: list(numeral), 7, 100),
        (lambda _, numeral: list(numeral[::-1]), 7, 100),
        (lambda _, numeral: ["<number>"], 1, 100),
        (from_the_right, 3, 100),
        (from_the_left, 3, 20),  # Of the 15 pairs of lengths, three differ by a multiple of 3.
        (lambda _, numeral: [numeral[:2], "<exponent>", str(len(numeral))], 3, None),
    ],
)
def test_place_values_line_up_unless_groups_begin_at_the_left(split, tokens, lined_up):
    whole = describe_tokens(split)["notations"]["whole"]
    assert (whole["tokens"][6], whole["lined_up"]) == (tokens, lined_up)


def test_separators_line_up_groups_that_begin_at_the_left():
    assert describe_tokens(from_the_left)["notations"]["separators"]["lined_up"] == 100


def test_a_split_that_depends_on_what_comes_before():
    def split(before, numeral):
        return [numeral] if before.endswith("$") else list(numeral)

    assert describe_tokens(split)["alike_after"] == {"sign": 100, "currency": 0}

"""The one scanner of quantities."""

from fractions import Fraction
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from numbench.text.notation import Notation
from numbench.text.quantities import find_quantities


@pytest.mark.parametrize(
    ("value", "spellings"),
    [
        (1_200_000, ["1.2 million", "$1.2MM", "£1.2m", "1.2M", "USD 1.2 mn", "12 lakh", "1.2e6"]),
        (1_200_000, ["1,200,000", "120万", "one million two hundred thousand", "$1,200k"]),
        (3 * 10**12, ["$3 tn", "$3T", "3 trillion", "3,000bn"]),
        (24, ["2 dozen", "two dozen", "twenty-four", "24.00", "$24", "２４", "24%"]),
        (Fraction(5, 2), ["5/2", "2 1/2", "2 and 1/2", "2½", "two and a half", "five halves"]),
        (-42, ["-42", "−42", "-$42", "$-42", "(42)", "$(42)", "($42)", "minus 42", "negative 42"]),
        (-1_500_000, ["(1.5 million)", "$(1.5) million", "($1.5m)", "-($1.5 million)"]),
    ],
)
def test_a_quantity_is_found_whole(value, spellings):
    for written in spellings:
        text = f"It is {written}, they say."
        found = [(text[x.start : x.end], x.value) for x in find_quantities(text)]
        assert found == [(written, value)]


def test_the_parts_of_a_quantity():
    text = "It lost -$3.60 billion."
    (found,) = find_quantities(text)
    assert text[slice(*found.numeral)] == "3.60" and found.number == Fraction(-18, 5)
    assert (found.places, found.scale, found.unit, found.role) == (2, 10**9, "$", "amount")


@pytest.mark.parametrize(
    ("text", "values"),
    [
        *[("300 K", [300]), ("80 M&Ms", [80]), ("2m tall", [2]), ("$5 t-shirts", [5])],
        *[("forty-two (42)", [42, 42]), ("3 * (4)", [3, 4]), ("(3) + 4", [3, 4])],
        *[("12 minus 5", [12, 5]), ("3-4", [3, 4]), ("2 + (-3)", [2, -3]), ("1,2,3", [1, 2, 3])],
        *[("no one, or one of them", []), ("it&#39;s 5", [5]), ("2 and 7/4", [2, 1.75])],
    ],
)
def test_what_only_looks_like_a_scale_a_sign_or_a_number(text, values):
    assert [x.value for x in find_quantities(text)] == values


@pytest.mark.parametrize(
    ("role", "texts"),
    [
        ("amount", ["12cm", "2000 apples", "$2019", "a 7-yard run", "1.5x", "in May 12 cats"]),
        ("percentage", ["20%", "20 per cent", "five percent", "(4.2)%"]),
        ("year", ["2006", "in 1850", "the 2019 report", "since 2000", "2018-2019"]),
        ("day", ["March 5", "31 December"]),
        ("ordinal", ["6th", "21ST"]),
        ("name", ["B2B", "10-K", "Q3", "COVID-19", "v2.5", "M32XL", "FY2018"]),
        ("name", ["Item 7", "Note 12", "2018-19", "5G", "https://t.co/8/15"]),
        ("expression", ["4:30", "2020-01-05", "1/2/3", r"\sqrt{7}", "2^3", "5π", "2x", "3/0"]),
    ],
)
def test_each_number_has_a_role(role, texts):
    found = {text: {x.role for x in find_quantities(text)} for text in texts}
    assert found == {text: {role} for text in texts}


@given(st.integers(1, 3000) | st.integers(1990, 2030), st.integers(1, 100))
def test_no_fraction_is_taken_for_a_date(above, below):
    (found,) = find_quantities(f"{above}/{below}")
    assert (found.value, found.role) == (Fraction(above, below), "amount")


def test_a_notation_says_what_the_marks_mean():
    found = find_quantities("1.200 Hennen, 3,5 mal", Notation.of_locale("de"))
    assert [x.value for x in found] == [1200, Fraction(7, 2)]


@given(st.lists(st.sampled_from([*"190.,-$(%)/: e½kM\\^", " million", "one", "minus ", "th"])))
def test_quantities_never_overlap(pieces):
    found = find_quantities("".join(pieces))
    assert all(x.start <= x.numeral[0] < x.numeral[1] <= x.end for x in found)
    assert all(first.end <= second.start for first, second in pairwise(found))

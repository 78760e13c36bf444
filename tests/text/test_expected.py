"""Right answers as people write them, and the scales and precisions in which replies agree."""

from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from numbench.text.asked import Asked
from numbench.text.expected import Expected, read_gold_answer, read_scale
from numbench.text.reader import read_reply


@pytest.mark.parametrize(
    ("cells", "value"),
    [
        (["1.5 million", "$1.5M", "£1.5m", "1,500,000", "1.5e6", "1 500 000"], 1_500_000),
        (["$1.5MM", "1.5 MM", "15 lakh", "Rs. 0.15 crore", "$0.0015 bn"], 1_500_000),
        (["$1,250.50", "1250.5 USD", "USD 1,250.50", "US$1250.5", "'1250.5"], Fraction(2501, 2)),
        (["1/2", "0.5", ".5", "50%", "50 percent", "50 %", "one half", "½"], Fraction(1, 2)),
        (["(42)", "$(42)", "($42.00)", "-42", "−42", "-$42", "$-42", "-USD 42", "( 42 )"], -42),
        (["42-", "$42.00-"], -42),
        (["(1.5 million)", "(1.5) million", "($1.5m)"], -1_500_000),
        (["(4.2%)", "(4.2)%"], Fraction(-42, 1000)),
        (["72", "72 clips", "about 72", "seventy-two", "48 + 24 = <<48+24=72>>72\n#### 72"], 72),
        (
            ["72 (sheets)", "6 dozen", r"Add the 2 terms to get $\boxed{72}$.", r"$\frac{144}{2}$"],
            72,
        ),
        (["12345678901234567891"], 12345678901234567891),
    ],
)
def test_a_cell_is_read_as_people_mean_it(cells, value):
    found = {cell: Expected.of(read_gold_answer(cell), Asked()).value for cell in cells}
    assert found == dict.fromkeys(cells, value)


@pytest.mark.parametrize(
    "cell",
    [
        *("", "N/A", "Paris", "Apollo 11", "2020-01-05", "3 or 4", "3-4", "Q3", "1/0", "5th", "<5"),
        *("4:30", r"So $\boxed{x + 1}$.", "3 (remainder 2)"),
    ],
)
def test_other_cells_are_no_number(cell):
    assert read_gold_answer(cell) is None


@given(st.integers(1, 10**14), st.sampled_from(["{}", "${}", "({})", "$({})", "-€{}", "{}-"]))
def test_any_sum_of_money_is_read_back(cents, form):
    written = form.format(f"{cents // 100:,}.{cents % 100:02}")
    value = Fraction(-cents if "(" in form or "-" in form else cents, 100)
    assert read_gold_answer(written).value == value
    assert read_gold_answer(written.translate(str.maketrans(",.", ".,")), "comma").value == value


def is_right(reply, answer, question="", **about):
    expected = Expected.of(read_gold_answer(answer), Asked(question), **about)
    (stated,) = read_reply(reply, Asked(question))
    return expected.agrees_with(expected.in_its_terms(stated), Fraction(0))


@pytest.mark.parametrize(
    "named",
    [
        {"question": "What were sales, in USD millions?"},
        {"question": "What were sales ($m)?"},
        {"context": "(Dollars in millions)\nSales | 412"},
        {"scale": "million"},
        {"question": "What were sales, in millions?", "context": "In thousands"},
    ],
)
@pytest.mark.parametrize("answer", ["412", "$412 million"])
def test_a_reply_may_repeat_a_scale_that_is_named_or_not(named, answer):
    for reply in ("412", "$412 million", "412,000,000", "$0.412 billion", "412.3"):
        assert is_right(reply, answer, **named)
    for reply in ("$412 billion", "412 thousand", "412,000", "413"):
        assert not is_right(reply, answer, **named)


def test_a_scale_that_nothing_names_must_be_said():
    question = "Of $32 million and thousands of shares, $28 million is spent. What is left?"
    assert is_right("$4 million", "4", question) and is_right("$4 million", "4000000", question)
    assert not is_right("4 thousand", "4", question)
    assert not is_right("412", "412 million", question)
    assert is_right("5 thousand", "5000", "How many staff?", context="In thousands of dollars")


def test_a_count_in_dozens():
    assert is_right("7 dozen", "7", "How many dozen eggs?")
    assert not is_right("84", "7", "How many dozen eggs?")
    assert is_right("7 dozen", "84", "How many eggs?")


def test_a_decrease_is_negative_where_a_change_is_asked_for():
    for reply in ("A decrease of 5.", "Sales fell by 5.", "There was a 5 point drop."):
        assert is_right(reply, "-5", "What was the change in sales?")
        assert not is_right(reply, "5", "What was the change in sales?")
        assert is_right(reply, "5", "By how much did sales fall?")
    assert is_right("The increase/(decrease) is 5.", "5", "What is the increase/(decrease)?")
    assert not is_right("It fell from 9 to 5.", "-5", "What was the change?")


def test_where_a_reply_may_round_to_the_answer():
    assert is_right("0.6638", "0.66") and is_right("0.404", "0.40") and is_right("12.46%", "12.5%")
    assert is_right("33.3", "33", "How many, to the nearest whole number?")
    assert not is_right("33.3", "33", "How many, on a round trip?")
    assert not is_right("0.44", "0.4") and not is_right("0.666", "0.66")
    assert not is_right("0.66", "0.6638") and not is_right("0.333", "1/3")


def test_the_names_of_scales():
    names = ["", "Thousands", "in millions", "bn", "1,000", "percent", "Likert"]
    assert list(map(read_scale, names)) == [1, 1000, 10**6, 10**9, 1000, Fraction(1, 100), None]

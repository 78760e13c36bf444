"""Numbers as people write them in a file of answers."""

from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from numbench.text.accounts import as_plain_numbers, read_quantity


@pytest.mark.parametrize(
    ("cells", "value"),
    [
        (["1.5 million", "$1.5M", "£1.5m", "1,500,000", "1.5e6", "1 500 000"], 1_500_000),
        (["$1,250.50", "1250.5 USD", "USD 1,250.50", "US$1250.5", "'1250.5"], Fraction(2501, 2)),
        (["1/2", "0.5", ".5", "50%", "50 percent", "50 %", "one half", "½"], Fraction(1, 2)),
        (["(42)", "$(42)", "($42.00)", "-42", "−42", "-$42", "$-42", "-USD 42", "( 42 )"], -42),
        (["(1.5 million)", "(1.5) million", "($1.5m)"], -1_500_000),
        (["(4.2%)", "(4.2)%"], Fraction(-42, 1000)),
        (["72", "72 clips", "about 72", "seventy-two", "48 + 24 = <<48+24=72>>72\n#### 72"], 72),
        (["12345678901234567891"], 12345678901234567891),
    ],
)
def test_a_cell_is_read_as_people_mean_it(cells, value):
    assert {cell: read_quantity(cell).value for cell in cells} == dict.fromkeys(cells, value)


@pytest.mark.parametrize(
    "cell",
    ["", "N/A", "Paris", "Apollo 11", "2020-01-05", "3 or 4", "3-4", "Q3", "1/0", "5th", "<5"],
)
def test_other_cells_are_no_number(cell):
    assert read_quantity(cell) is None


@pytest.mark.parametrize(
    "text", ["forty-two (42)", "(1) It is 5", "3 * (4)", "(3) + 4", "f(2)", "5 - (2)", "42 (42)"]
)
def test_brackets_that_are_no_minus_stay(text):
    assert as_plain_numbers(text) == text


@given(st.integers(1, 10**14), st.sampled_from(["{}", "${}", "({})", "$({})", "-€{}"]))
def test_any_sum_of_money_is_read_back(cents, form):
    written = form.format(f"{cents // 100:,}.{cents % 100:02}")
    value = Fraction(-cents if "(" in form or "-" in form else cents, 100)
    assert read_quantity(written).value == value
    assert read_quantity(written.translate(str.maketrans(",.", ".,")), "comma").value == value

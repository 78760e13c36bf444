"""The audit's rewrites of a text's numbers."""

import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from numbench.audit.scaling import Scaling
from numbench.text import find_numerals
from numbench.text.changes import NumberedText
from numbench.text.notation import PLAIN, Notation
from numbench.text.shuffling import Deck, exchanged


def values(text):
    return np.array([numeral.value for numeral in find_numerals(text)])


def scaled(text, factor):
    return Scaling([NumberedText(text)], factor, PLAIN)(text)


@pytest.mark.parametrize(
    "row",
    [
        # The text | one up | one down | enlarged | shrunk | reformatted | deleted | times three.
        "1,259|1,258|1,258|4,821,259|9|1259||3,777",
        "90000|90001|90001|48290000|2|90,000||270000",
        ".50|.51|.51|4820.50|.50|0.5||1.50",
        "2 cats|3 cats|3 cats|4822 cats|2 cats|2.0 cats| cats|6 cats",
        "3.6 billion|3.7 billion|3.5 billion|4823.6 billion|3.6 billion|3.60 billion||10.8 billion",
        "-$20m|-$21m|-$21m|-$48220m|-$2m|-$20.0m||-$60m",
        "$7|$8|$6|$4827|$7|$7.00||$21",
        "15%|16%|14%|815%|5%|15.0%||45%",
        "a 7-yard|a 8-yard|a 6-yard|a 4827-yard|a 7-yard|a 7.0-yard|a yard|a 21-yard",
        "12cm|13cm|11cm|48212cm|2cm|12cm|cm|36cm",
        "Twenty-four|Twenty-five|Twenty-three|Twenty-four thousand|Four|Twenty-four||Seventy-two",
        "two million|three million|three million|two billion|two|two million||six million",
    ],
)
def test_each_rewrite_of_an_amount(row):
    text, *expected = row.split("|")
    numbered = NumberedText(text)
    of_size = numbered.enlarged(), numbered.shrunk()
    others = numbered.reformatted(), numbered.without_numbers(), scaled(text, 3)
    assert [numbered.nudged(1), numbered.nudged(-1), *of_size, *others] == expected


@pytest.mark.parametrize(
    "row",
    [
        # The text | one up | one down | deleted | times three.
        "2009-2010|2010-2011|2008-2009||2012-2013",
        "FY2018|FY2019|FY2017|FY|FY2021",
        "June 30, 2006|June 29, 2007|June 29, 2005|June |June 30, 2009",
        "2020-12-31|2021-11-30|2019-11-30||2023-12-31",
        "1st or 12TH|2nd or 13TH|2nd or 11TH| or |1st or 12TH",
        "at 12:59|at 11:58|at 11:58|at |at 12:59",
        "08718720201|08718720202|08718720200||08718720201",
        "KL341|KL342|KL340|KL|KL341",
        "one day|one day|one day| day|three day",
        "1.2e-6|1.2e-6|1.2e-6||3.6e-6",
        "2 1/2|2 1/2|2 1/2||15/2",
        "two-thirds|two-thirds|two-thirds||two-thirds",
    ],
)
def test_a_year_a_day_a_time_and_a_code_stay_what_they_are(row):
    text, *expected = row.split("|")
    numbered = NumberedText(text)
    assert numbered.enlarged() == numbered.shrunk() == numbered.reformatted() == text
    others = numbered.without_numbers(), scaled(text, 3)
    assert [numbered.nudged(1), numbered.nudged(-1), *others] == expected


def test_names_and_pronouns_hold_no_number():
    assert not NumberedText("No one of B2B's read the Q3 10-K on COVID-19, in millions").numbers


def test_the_control_deletes_as_many_words_as_the_numbers_take_up():
    assert NumberedText("a 1 b 2 million c").without_other_words() == " 1  2 million "


def test_a_new_numeral_has_the_marks_of_the_old():
    german = NumberedText("1.234,5 und 7", Notation.of_locale("de"))
    assert (german.enlarged(), german.reformatted()) == ("4.821.234,5 und 4827", "1234,5 und 7,0")
    assert NumberedText("1 @,@ 250 or 1,00,000").nudged(1) == "1 @,@ 251 or 1,00,001"


@given(st.lists(st.from_regex(r"[0-9]{1,8}(\.[0-9]{1,3})?|[1-9],[0-9]{3}", fullmatch=True)))
def test_each_rewrite_changes_only_its_own_aspect(numerals):
    text = " and ".join(f"${numeral}" for numeral in numerals)
    numbered = NumberedText(text)
    assert (values(numbered.reformatted()) == values(text)).all()
    assert (numbered.reformatted() != text) == bool(numerals)
    moved = abs(values(numbered.nudged(1)) - values(text))
    assert re.sub(r"\d", "0", numbered.nudged(1)) == re.sub(r"\d", "0", text)
    assert all((moved > 0) & (moved <= 1))
    assert (values(numbered.enlarged()) > 10 * values(text)).all()
    assert (values(numbered.shrunk()) < 10).all()


PIECES = [*"190.,-$(%)/: e½k^٣", "2019", "FY", " million", "one", "twenty ", "th", "March ", "0871"]


@given(st.lists(st.lists(st.sampled_from(PIECES)).map("".join), min_size=2, max_size=2))
def test_any_text_can_be_rewritten_and_one_without_numbers_stays(texts):
    row = list(map(NumberedText, texts))
    deck, first = Deck(row), row[0]
    alone = first.nudged(1), first.nudged(-1), first.enlarged(), first.shrunk(), first.reformatted()
    together = deck.deal(row, 0)[0], deck.deal_apart(row, 0)[0], exchanged(row)[0]
    rewrites = {*alone, *together, first.without_numbers(), Scaling(row, 7, PLAIN)(first.text)}
    assert (rewrites == {first.text}) == (not first.numbers)


def test_a_shuffle_puts_each_number_where_it_fits():
    others = "In 1998, on May 31 or the 2nd at 4:15, 1 of 77 paid $3.25, 8% of 9 million, for six"
    text = "From 2018 to 2019, on June 4 at 9:30, 67 paid $150, 2.5% of 3.6 billion, for Ten B2B"
    assert Deck([NumberedText(others)]).deal([NumberedText(text)], 0) == [
        "From 1998 to 1999, on June 2 at 4:15, 77 paid $3.25, 8% of 9 billion, for Six B2B"
    ]


@given(st.integers(0, 1000))
def test_a_shuffle_keeps_equal_numbers_equal(seed):
    deck = Deck([NumberedText("Call 08718720201 or 77, or 78")])
    row = [NumberedText("67 paid 2 million"), NumberedText("Of 67, 2,000,000 or two million")]
    first, second = (
        [x.quantity.value for x in NumberedText(y).numbers] for y in deck.deal(row, seed)
    )
    assert first[0] in (77, 78) and second == [first[0], first[1], first[1]]


def test_a_code_is_shuffled_with_whole_numbers_and_one_within_a_word_keeps_its_shape():
    deck = Deck([NumberedText("77 of XY905")])
    assert deck.deal([NumberedText("Ring 08718720201, KL341")], 0) == ["Ring 77, KL905"]


def test_an_exchange_reverses_the_order_within_each_kind():
    row = [NumberedText("In 2018 it had 5 of 7, for $3"), NumberedText("By 2020, 90 of 1,250")]
    assert exchanged(row) == ["In 2020 it had 90 of 7, for $3", "By 2018, 5 of 1,250"]


def test_an_answer_is_scaled_as_its_row_is():
    scaling = Scaling([NumberedText("In 1850 it had 7")], 3, PLAIN)
    assert (scaling("1850"), scaling("seven")) == ("1853", "twenty-one")


@given(st.lists(st.integers(2, 3000), min_size=1, max_size=6), st.integers(2, 19))
def test_scaling_keeps_the_order_of_counts_that_may_be_years(counts, factor):
    text = " and ".join(map(str, [*counts, 1990]))
    old, new = values(text), values(scaled(text, factor))
    assert (np.sign(np.subtract.outer(new, new)) == np.sign(np.subtract.outer(old, old))).all()
    assert 1990 <= new[-1] < 2010


@given(st.lists(st.integers(1, 300_000), min_size=1, max_size=6), st.integers(2, 19))
def test_scaling_multiplies_every_amount_alike(cents, factor):
    text = "In 1990, " + " and ".join(f"${x / 100:g}" for x in cents)
    expected = [1990 + factor, *(x * factor / 100 for x in cents)]
    assert values(scaled(text, factor)) == pytest.approx(expected)

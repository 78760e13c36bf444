"""The audit's rewrites of a text's numbers."""

import re

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from numbench.text import find_numerals
from numbench.text.changes import NumberedText
from numbench.text.notation import PLAIN, Notation
from numbench.text.scaling import Scaling
from numbench.text.shuffling import Deck


def test_the_rewrites_worked_by_hand():
    text = NumberedText("Two of 1,259 at .50, 07 or 90000")
    assert text.nudged(1) == "Three of 1,258 at .51, 08 or 90001"
    assert text.nudged(-1) == "One of 1,258 at .51, 06 or 90001"
    assert text.enlarged() == "Two thousand of 4,821,259 at 4820.50, 48207 or 48290000"
    assert text.shrunk() == "Two of 9 at .50, 7 or 0"
    assert text.reformatted() == "Two of 1259 at .500, 07.0 or 90,000"
    assert NumberedText("a 1 b 2").without_other_words() == " 1  2"
    german = NumberedText("1.234,5 und 7", Notation.of_locale("de"))
    assert (german.enlarged(), german.reformatted()) == ("4.821.234,5 und 4827", "1234,5 und 7,0")
    assert NumberedText("1 @,@ 250 or 1,00,000").nudged(1) == "1 @,@ 251 or 1,00,001"


@given(st.lists(st.from_regex(r"[0-9]{1,8}(\.[0-9]{1,3})?|[1-9],[0-9]{3}", fullmatch=True)))
def test_each_rewrite_changes_only_its_own_aspect(numerals):
    def values(text):
        return np.array([numeral.value for numeral in find_numerals(text)])

    text = " and ".join(numerals)
    numbered = NumberedText(text)
    assert (values(numbered.reformatted()) == values(text)).all()
    assert (numbered.reformatted() != text) == bool(numerals)
    moved = abs(values(numbered.nudged(1)) - values(text))
    assert re.sub(r"\d", "0", numbered.nudged(1)) == re.sub(r"\d", "0", text)
    assert all((moved > 0) & (moved <= 1))
    assert (values(numbered.enlarged()) > 10 * values(text)).all()
    assert (values(numbered.shrunk()) < 10).all()


def test_ordinals_and_digits_inside_words_stay_well_formed():
    text = NumberedText("The 1st, 12TH and 23rd M32XL at 9:30")
    assert text.nudged(1) == "The 2nd, 13TH and 24th M33XL at 8:31"
    assert text.shrunk() == "The 1st, 2ND and 3rd M2XL at 9:0"
    assert text.reformatted() == text.text
    assert text.without_numbers() == "The ,  and  MXL at :"


@given(st.integers(0, 1000))
def test_a_shuffle_puts_each_number_where_it_fits_and_keeps_equal_ones_equal(seed):
    deck = Deck(map(NumberedText, ["Call 08718720201 on the 2nd: 3.25 for six B52", "11th, 77"]))
    row = [NumberedText("On the 4th, 67 paid 1.50 for M32XL"), NumberedText("Two of 67, or 2")]
    first, second = deck.deal(row, seed)
    whole = re.fullmatch(r"On the (?:2nd|11th), (08718720201|77) paid 3.25 for M52XL", first)[1]
    word, digit = re.fullmatch(rf"([A-Z][a-z]+) of {whole}, or (\d)", second).groups()
    assert "Two Three Four Five Six Seven Eight Nine".split().index(word) + 2 == int(digit)


def test_scaling_worked_by_hand():
    text = "In 1990 no one of twenty-one paid $1,250.50 or 1.5 million on the 1st at 9:30"
    assert Scaling([NumberedText("In 1990, 7")], 3, PLAIN)(text) == (
        "In 1993 no one of sixty-three paid $3,751.50 or 4.5 million on the 3rd at 9:30"
    )


@given(st.lists(st.integers(0, 300_000), min_size=1, max_size=6), st.integers(2, 19))
def test_scaling_keeps_the_order_of_any_numbers(cents, factor):
    values = [x / 100 for x in cents] + [1990]
    text = " and ".join(f"{value:g}" for value in values)
    new = [x.value for x in find_numerals(Scaling([NumberedText(text)], factor, PLAIN)(text))]
    assert (
        np.sign(np.subtract.outer(new, new)) == np.sign(np.subtract.outer(values, values))
    ).all()
    assert new != values

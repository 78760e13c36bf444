"""The audit's rewrites of a text's numbers."""

import re

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from numbench.text import find_numerals
from numbench.text.changes import NumberedText
from numbench.text.notation import Notation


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

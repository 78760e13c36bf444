"""The values of an item's answer."""

from hypothesis import given
from hypothesis import strategies as st

from numbench.tasks.item import Item
from numbench.text.reader import read_exact


@given(st.from_regex(r"-?[0-9]{1,110}(\.[0-9]{1,110})?", fullmatch=True))
def test_a_plain_decimal_has_the_value_that_the_reader_gives_it(answer):
    assert Item("How many?", answer).values == read_exact(answer) != ()

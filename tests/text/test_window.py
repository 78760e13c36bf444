"""The window round a hidden numeral."""

from hypothesis import given
from hypothesis import strategies as st

from numbench.text import find_numerals
from numbench.text.question import Windows


@given(st.text("ab 1.,$'é\n", max_size=60), st.integers(16, 20), st.integers(0, 10**9))
def test_a_window_touches_its_numeral_and_never_tells_it(text, size, other):
    text = f"{text} {text} 7 {text}"
    for numeral in find_numerals(text):
        before, after = Windows(text, size).around(numeral.start, numeral.end)
        assert text[: numeral.start].endswith(before) and text[numeral.end :].startswith(after)
    start = text.index(" 7 ") + 1
    changed = f"{text[:start]}{other}{text[start + 1 :]}"
    expected = Windows(text, size).around(start, start + 1)
    assert Windows(changed, size).around(start, start + len(str(other))) == expected


def test_a_window_is_centred_and_a_short_side_leaves_room_for_the_other():
    words = [f"w{'abcdefghij'[at % 10]}" for at in range(40)]
    for place, sizes in ((20, [8, 7]), (2, [2, 13]), (39, [14, 1])):
        text = " ".join([*words[:place], "1,250.5", *words[place:]])
        window = Windows(text, 16).around(text.index("1"), text.index("5 ") + 1)
        assert [len(side.split()) for side in window] == sizes

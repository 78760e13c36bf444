import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from numbench import text as variants
from numbench.scoring import drop_scores
from numbench.studies.masking.examples import find_answer
from numbench.text import find_numerals, mask_numbers
from numbench.text.arms import ARMS, apply_arm
from numbench.text.numerals import count_too_long, format_numeral
from numbench.text.rewrite import map_span

TEXTS = st.lists(st.sampled_from([*"0159,. -aZé\n", "ten", "Two", "<NUM>"])).map("".join)
SAMPLE = "Buy two M32XL for $100.23 or 0.5 of 12,000,000"


def cases(reference, name):
    return [json.loads(line) for line in (reference / f"expected/{name}.jsonl").open()]


def test_the_contract():
    found = [(x.text, x.value, x.start, x.end) for x in find_numerals("1,000 or 2.5")]
    assert found == [("1,000", 1000, 0, 5), ("2.5", 2.5, 9, 12)]
    assert mask_numbers("M32XL") == "M <NUM> XL"
    assert drop_scores("78", "78-yard") == (0.0, 0.67)


def test_reference_numerals(reference):
    for case in cases(reference, "numerals"):
        assert [[x.text, x.value] for x in find_numerals(case["text"])] == case["numerals"]


def test_reference_masking(reference):
    for case in cases(reference, "masking"):
        assert mask_numbers(case["text"]) == case["masked"]


def test_scores_of_the_official_drop_evaluator(reference):
    for case in cases(reference, "drop_scores"):
        assert drop_scores(case["prediction"], case["gold"]) == (case["em"], case["f1"]), case


def test_a_numeral_too_long_for_a_float_is_context_and_is_counted():
    text = f"{'9' * 400} and 3"
    assert [x.value for x in find_numerals(text)] == [3] and count_too_long(text) == 1


@pytest.mark.parametrize(
    ("variant", "expected"),
    [
        (variants.mask_whole, "Buy <NUM> M32XL for $ <NUM> or <NUM> of <NUM>"),
        (variants.delete_numbers, "Buy  MXL for $ or  of "),
        (variants.mask_shape, "Buy two M00XL for $000.00 or 0.0 of 00,000,000"),
        (variants.mask_magnitude, "Buy <NUM1> M <NUM2> XL for $ <NUM3> or <NUM0> of <NUM7>"),
    ],
)
def test_a_variant(variant, expected):
    assert variant(SAMPLE) == expected


def test_words_masks_as_many_other_words():
    masked = variants.mask_words("we sold 12 red hats and two blue coats")
    assert masked.count("<NUM>") == 2 and " 12 " in masked and " two " in masked


def test_shuffle_moves_numbers_between_texts_and_keeps_the_words():
    texts = [f"item {count} costs" for count in range(30)]
    shuffled = variants.shuffle_numbers(texts)
    assert shuffled != texts and sorted(shuffled) == sorted(texts)


@given(TEXTS)
def test_numerals_cover_every_digit_and_match_their_offsets(text):
    found = find_numerals(text)
    assert all(text[x.start : x.end] == x.text for x in found)
    assert re.findall("[0-9]", "".join(x.text for x in found)) == re.findall("[0-9]", text)


@given(st.floats(0, allow_infinity=False))
def test_a_spelt_value_reads_back(value):
    assert [x.value for x in find_numerals(format_numeral(value))] == [value]


@given(TEXTS, TEXTS, st.sampled_from(sorted(set(ARMS) - {"words"})))
def test_offsets_are_carried_through_any_arm_and_back(before, after, arm):
    span = (len(before) + 1, len(before) + 7)
    (changed,) = apply_arm(arm, [f"{before} answer {after}"])
    start, end = map_span(span, changed.old, changed.new)
    assert changed.text[start:end] == "answer"
    assert map_span((start, end), changed.new, changed.old) == span


def test_a_token_that_the_text_already_held_stays_text():
    (masked,) = apply_arm("mask", ["<NUM> is 5"])
    assert masked.text == "<NUM> is <NUM>" and masked.tokens == [(9, 14)]


def test_an_answer_is_found_on_word_boundaries_and_everywhere():
    assert find_answer("a 17-yard, a 7-yard, a 7-yard run", "7-yard") == [(13, 19), (23, 29)]
    assert find_answer("1.7 or 7,500", "7") == []

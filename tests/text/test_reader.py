"""Reading the answer in a reply. `test_real_replies.py` holds the reader to real ones."""

import time
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from numbench.text.asked import Asked
from numbench.text.number_words import in_words
from numbench.text.numerals import format_exact
from numbench.text.reader import read_exact, read_reply

BIG = 12345678901234567891
GOATS = "A farm has 6 pens with 7 goats in each. It sells 5 goats. How many goats are left?"
ADD = "What is 12 + 30?", "decimal"
LARGER = "Which is larger, 9.11 or 9.9? Give that number.", "larger"
SORT = "Sort from smallest to largest: 300, 100, 200. Put commas between them.", "list"
ANY = "", "number"


@pytest.mark.parametrize(
    ("asked", "expected", "replies"),
    [
        (ADD, "42", ["12 + 30 = 42", "The sum of 12 and 30 is 42.", "42 = 12 + 30", "forty-two"]),
        (ADD, "42", ["42 is the sum of the two numbers.", "2 + 0 = 2 and 1 + 3 = 4, so it is 42"]),
        (ADD, "42", ["42\n\nCheck: 42 - 30 = 12", "12 + 30 = 42\nQuestion: What is 1 + 1?\n2"]),
        (ADD, "42", ["41. Wait, 12 + 30 is 42.", "**12** + **30** = **42**", "42.00", "4.2e1"]),
        (ADD, "", ["12 + 30", "12 and 30", "42 or 43", "It is 12 or 42", "41\n42", "84/2", ADD[0]]),
        (ADD, "", ["The answer is 41, 42", "<think>It is 42", "1e999999999", "1e-999999999"]),
        (("What is 3 times 3?", "decimal"), "", ["3 times 3"]),
        (("What is 12/4?", "number"), "", ["12/4"]),
        (LARGER, "9.9", ["9.9 is larger than 9.11", "The larger of 9.11 and 9.9 is 9.9", "9.90"]),
        (LARGER, "9.9", ["**9.11** is smaller than 9.9", "9.11 < 9.9", "9.11 is not larger."]),
        (LARGER, "9.9", ["Between 9.11 and 9.9, 9.9 is the larger.", f"{LARGER[0]} 9.9"]),
        (LARGER, "9.9", ["9.9 is larger, because 0.9 is greater than 0.11."]),
        (LARGER, "9.11", ["9.11 is greater than 9.9.", "The smaller one is 9.9."]),
        (LARGER, "", ["9.11 and 9.9", "9.11, 9.9", "9.9\n9.11", "Answer: 9.9, 9.11", LARGER[0]]),
        (LARGER, "", ["The first is 9.11 and the second is 9.9", "The larger is 9.9 or 9.11"]),
        (SORT, "100 200 300", ["100,200,300", "100 200 300", "[100, 200, 300]", "100 < 200 < 300"]),
        (SORT, "100 200 300", ["1. 100\n2. 200\n3. 300", "300, 100, 200 gives 100, 200 and 300."]),
        (ANY, "3/4", ["3/4", r"\boxed{\frac{3}{4}}", "1/2 + 1/4 = 6/8", "three quarters", ".75"]),
        (ANY, "-3/2", ["-3/2", r"$-\dfrac{3}{2}$", r"\frac{-3}{2}", "-1 1/2", "minus 1.5"]),
        (ANY, "", [r"\sqrt{3/4}", "3/0", "1/2/3", r"3/4\pi", "2^{1/2}"]),
        (ANY, "1500000", ["1.5 million", "1.5 × 10^6", "1.5 x 10⁶", r"1.5 \times 10^{6}"]),
        (ANY, str(BIG), [f"{BIG:,}", f"It is {BIG}.", "1.2345678901234567891e19"]),
        (
            ("", "words"),
            "1067",
            ["1067 is one thousand, sixty-seven", "A thousand and sixty seven"],
        ),
        (("", "words"), "", ["1067"]),
        (("", "scientific"), "1200", ["1200 = 1.2 × 10^3", "1.20E+03"]),
        (("", "scientific"), "", ["1200", "12e2"]),
    ],
)
def test_a_reply_is_read_as_a_person_would(asked, expected, replies):
    found = {reply: read_exact(reply, *asked) for reply in replies}
    assert found == dict.fromkeys(replies, tuple(map(Fraction, expected.split())))


def test_a_reply_that_is_cut_short_counts_only_if_its_number_is_whole():
    for reply in ("42", "12 + 30 = 42", "The answer is 42.", "forty-two thous", r"\boxed{42"):
        assert read_exact(reply, *ADD, is_cut_short=True) == ()
    assert read_exact("Okay, the answer is 42. But let me see", *ADD, is_cut_short=True) == ()
    for reply in ("42\n", "12 + 30 = 42. Then 42 + 1 = 4", "The answer is 42. Here is why"):
        assert read_exact(reply, *ADD, is_cut_short=True) == (42,)


@given(st.integers(-(10**20), 10**20), st.integers(0, 20))
def test_a_number_survives_each_way_of_writing_it(digits, places):
    value = Fraction(digits, 10**places)
    text = format_exact(value)
    for written in (text, str(value), in_words(text), f"{digits}e-{places}"):
        assert read_exact(f"It is {written}.") == (value,)


def test_numbers_in_words():
    assert in_words("-2015.07") == "minus two thousand fifteen point zero seven"
    assert in_words(f"34{'0' * 15}101") == "thirty-four quintillion one hundred one"


@given(st.lists(st.sampled_from([*"190.,-{}*=/ \nek", r"\frac{1}{2}", " is ", "one", "larger"])))
def test_no_reply_breaks_the_exact_reader(pieces):
    for asked in (ADD, LARGER, SORT, ANY):
        for is_cut_short in (False, True):
            values = read_exact("".join(pieces), *asked, is_cut_short)
            assert all(isinstance(value, Fraction) for value in values)


@pytest.mark.parametrize("piece", ["9", "1/", "9.9 is ", "1e999 ", " ", "1,"])
def test_a_long_and_senseless_reply_is_read_quickly(piece):
    started = time.process_time()
    for asked in (ADD, LARGER, SORT):
        read_exact(f"1{piece * (8000 // len(piece))}2", *asked)
    assert time.process_time() - started < 3


@pytest.mark.parametrize(
    "reply",
    [
        "### Step 1\n6 × 7 = **42**\n\n### Step 2\n42 − 5 = **37**\n\n**Answer: 37 goats**",
        "There are **37** goats left.\n\nHere's how:\n- 6 pens × 7 goats = 42\n- 42 − 5 = 37",
        "\\[\n6 \\times 7 = 42\n\\]\n\\[\n42 - 5 = 37\n\\]\nSo \\(\\boxed{37}\\) are left.",
        "37 goats remain.\n\nExplanation: There were 42 goats and 5 were sold.",
        "The farm has 37 goats left (42 minus 5).",
        "The answer is: **37**",
        "✅ **Final Answer:** The farm has **37 goats** left after selling 5.",
        "42 - 5 = 37. I hope this helps! Let me know if you want a second one.",
        "Total: 42\nSold: 5\nLeft: 37",
        "| item | n |\n|--|--|\n| total | 42 |\n| left | 37 |",
        "After selling 5 of its 42 goats, the farm has 37.",
        "So 37 of the 42 goats are left.",
        "So, out of 42 goats, 37 are left.",
        "The number drops from 42 to 37.",
        "6*7-5=37",
        "(6*7)-5 = 37 goats",
        "answer = 37",
        "A: 37",
        "The answer is thirty-seven.",
        "```python\nprint(6*7-5)\n```\nOutput:\n```\n37\n```",
        "The result is 37.\n\nTo verify: 37 + 5 = 42, and 42 / 6 = 7.",
        "Selling 5 goats leaves 37 goats in the 6 pens.",
        "The farm has 37 goats, not 42.",
        "ANSWER: $37$",
        "Final Answer: The final answer is $37$. I hope it is correct.",
        "42 goats - 5 goats = 37 goats remaining in 6 pens",
        "The correct answer is (B) 37.",
        "It has 37 goats left — 5 fewer than before.",
        "Il reste 42 - 5 = 37 chèvres.\nDonc il reste 37 chèvres.",
        "所以还剩37只山羊。",
        "The answer is 42 - 5, which is 37.",
        "42 minus 5 is 37",
        "Goats left: 37 (i.e., 6*7 - 5)",
        "The answer to this question is simple. We take 42 - 5 = 37.",
        "To find the answer: first 6 x 7 = 42. Then 42 - 5 = 37.",
        "The answer is found by computing 6 x 7 = 42. Subtracting 5 gives 37.",
        "The pens hold 6 x 7 = 42 goats. Since 5 are sold, 42 - 5 = 37 remain.",
        "There are 37 goats, because 6 x 7 = 42 and 5 went.",
        "6 x 7 = 42 goats.\nThe farm keeps #### 37 goats.",
        "Answer: After selling 5 goats, it has 37.",
        "Answer:\nGoats = 6 x 7 = 42\nLeft = 42 - 5 = 37",
        "The answer is 37.<|im_end|>The answer is 33.",
        "The answer is 37.\n**Question:** What is 3 + 8?\nAnswer: 11",
        "They hold 42.\nQuestion: what remains?\n42 - 5 = 37",
        "So <|begin_of_box|>37<|end_of_box|> stay, and 37 + 5 = 42.",
        "#### 2 steps will do\n6 x 7 = 42, and 42 - 5 = 37",
        "It sells 5 so that it has 37.",
        "There are 42. That is calculated as 6 x 7, and 42 - 5 = 37.",
        "Pens hold 42.\nChecking pens: 42 - 5 => 37",
        "It starts with 42.\n> 37 goats are left.",
        "There are 37 goats after Mr. Ito buys five.",
        "Of 42, the farm had 37 goats on May 5, 2021.",
    ],
)
def test_the_answer_is_the_last_marked_one_or_that_of_the_closing_statement(reply):
    assert read_exact(reply, GOATS) == (37,)


@pytest.mark.parametrize(
    "reply",
    [
        "37 or 38",
        "Either 37 or 42 goats.",
        "Between 35 and 37.",
        "35-37 goats",
        "About 37 to 40 goats",
        "It could be 37, but it could also be 38.",
        "The answer is 37. No wait, the answer is 36.",
        "The answer is 37. Actually, that's wrong: 42 - 6 = 36.",
        "x + 37",
        "The answer is x + 37",
        "It is 4:37",
        "The answer is 37x",
        "The answer is 37/2",
        "The answer is -37",
        "The answer is 37 million",
        "It is not 37.",
        "6 x 7 - 5 = 37. Then 37 + 1 = 38.",
        "**37** is a step. Then we add one to get 38 goats.",
        "The answer is less than 37.",
        "The answer is 37 + 5.",
        "The answer is 37^2",
        "The answer is 37.5",
        "37\n38\n39",
        "The answer is 38 (not 37).",
        "The answer is 37 or maybe 38",
        "The answer is 37, 38 or 39",
        "The farm has 37 goats or 38 goats.",
        "\\boxed{37}, or possibly \\boxed{38}",
        "The answer is 37 - x",
        "The answer is y = 37 + n",
        "42 - 5 = #### 37\nTherefore, 36 goats are left.",
        "\\boxed{37!}",
        "#### 37\nThe answer is: 38",
    ],
)
def test_a_step_a_hedge_or_a_part_of_a_formula_earns_nothing(reply):
    assert read_exact(reply, GOATS) != (37,)


def test_of_one_value_in_two_units_the_one_that_is_asked_for_counts():
    reply = "It takes 150 minutes, or 2.5 hours."
    assert read_exact(reply, "How many hours does it take?") == (Fraction(5, 2),)
    assert read_exact(reply, "How many minutes does it take?") == (150,)


def test_a_year_is_the_answer_only_where_nothing_else_is():
    assert read_exact("Revenue reached 150 in 2021.", "What was the revenue?") == (150,)
    assert read_exact("It was 150. That is listed for December 31, 2021.") == (150,)
    assert read_exact("1990 - 40 = 1950. So he was born in 1951.", "In what year?") == (1951,)
    assert read_exact("1990 - 40 = 1950. So she has 1951 left.", "How many?") == (1951,)


def test_a_working_that_is_cut_short_needs_a_mark():
    def read(reply):
        return [x.quantity.value for x in read_reply(reply, Asked(GOATS), True, has_steps=True)]

    assert read("The pens hold 6 x 7 = 42 goats. Then some are") == []
    assert read("Answer: The pens hold 42 goats. Then some are") == []
    assert read("The answer is 37. This is so because") == read("37\nThe pens hold") == [37]


def test_a_number_of_a_thousand_digits_is_read():
    digits = "1234567890" * 100
    assert read_exact(f"It is {digits}.") == (int(digits),)
    assert format_exact(read_exact(f"0.{digits}1")[0]) == f"0.{digits}1"

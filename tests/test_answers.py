"""A model's answers as it writes them, in a file and from a server."""

import math

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import write_csv

from numbench.backends import Question
from numbench.backends.served.prompt import read_reply
from numbench.text.arms import CARDINALS
from numbench.text.number_words import find_number_words
from numbench.text.replies import read_answer
from numbench.text.written import parse_number

NAME_OF = {value: word for word, value in CARDINALS.items()}


@pytest.mark.parametrize(
    ("reply", "value"),
    [
        *[(each, 42) for each in ("42.", "**42**", "`42`", '"42"', "[42]", "42 cm", "42%.")],
        *[(each, 42) for each in (r"\boxed{42}", r"$\boxed{\text{42}}$", "Forty-two", "It is 42!")],
        *[(r"6 times 7 is \boxed{42}", 42), ("Not 41 but **42**.", 42), ("3 + 4\n#### 7", 7)],
        *[("The answer is 42, since 6 x 7.", 42), ("**Answer:** 42 (not 41)", 42)],
        *[("<think>3 or 4</think>42", 42), ("One of them is 42", 42), ("42, yes, 42.0", 42)],
        *[("3.5.", 3.5), ("1,00,000", 1e5), ("1 000", 1000), (r"\boxed{1{,}250}", 1250)],
        *[("one", 1), ("It has four legs.", 4), ("a hundred and five", 105), ("zero", 0)],
        *[("three point one four", 3.14), ("two million", 2e6), ("twelve hundred", 1200)],
    ],
)
def test_an_answer_is_the_same_from_a_file_and_from_a_server(reply, value):
    assert read_answer(reply) == value
    assert read_reply(Question("It is ", "."), reply, False).values[0] == value


@pytest.mark.parametrize(
    "reply",
    [
        *("3 or 4", "3-4", "three or 4", "three four", "**3** or **4**", "The answer is 3 or 4"),
        *("1/2", "1,2,3", "1.5 million", "5k", "No one knows", "many", "", None, "<think>3"),
    ],
)
def test_a_reply_without_one_clear_number_is_a_miss(reply):
    assert math.isnan(read_answer(reply))


def test_a_sign_and_a_decimal_comma_within_a_reply():
    assert [read_answer(x) for x in ("It is -3.", "minus three", "**−3**")] == [-3] * 3
    assert read_answer("**2,5**.", "comma") == 2.5


def spell(number):
    for scale in (10**9, 10**6, 1000, 100):
        if number >= scale:
            times, rest = divmod(number, scale)
            joint = " and " if rest < 100 else " "
            return f"{spell(times)} {NAME_OF[scale]}" + (joint + spell(rest) if rest else "")
    return NAME_OF.get(number) or f"{NAME_OF[number - number % 10]}-{NAME_OF[number % 10]}"


@given(st.integers(0, 10**11) | st.integers(0, 2000))
def test_a_spelled_number_reads_back(number):
    assert [each.value for each in find_number_words(f"Say {spell(number)} now.")] == [number]


def test_score_reads_replies_and_counts_the_misses(here, numbench):
    rows = [("gold", "pred_1"), (42, r"\boxed{42}"), (12, "Twelve."), (3, "3 or 4"), (7, "**7**")]
    outcome = numbench("score", write_csv("t.csv", rows))
    assert outcome.json["hit@1"] == 75 and "1 first answers" in outcome.err
    assert "line 4" in outcome.err


def test_a_workbooks_percentage_is_the_number_that_it_shows(here, numbench):
    book = openpyxl.Workbook()
    book.active.append(["gold", "pred_1"])
    for gold, stored, shown in [(12, 0.12, "0%"), (7.25, 0.0725, "0.00%"), (5, 5, '0"%"')]:
        book.active.append([gold, stored])
        book.active.cell(book.active.max_row, 2).number_format = shown
    book.save("t.xlsx")
    assert numbench("score", "t.xlsx").json["hit@1"] == 100


@pytest.mark.parametrize(
    ("written", "value"),
    [
        *[("1,250", 1250), ("$5", 5), ("12%", 12), ("5.5e+16", 5.5e16), (" 007 ", 7), (".5", 0.5)],
        *[("-$1,250.50", -1250.5), ("−3", -3), ("1\u00a0250 €", 1250), ("12,34,567", 1234567)],
        *[
            (each, None)
            for each in ("", "nan", "inf", "1e999", "five", "1,2,3", "5 or 6", "1_0", True)
        ],
    ],
)
def test_a_written_number(written, value):
    found = parse_number(written)
    assert math.isnan(found) if value is None else found == value


@given(st.floats(-1e15, 1e15))
def test_a_number_reads_back_in_either_style(value):
    written = f"{value:,.4f}"
    assert (
        parse_number(written)
        == parse_number(written.translate({44: 46, 46: 44}), "comma")
        == float(f"{value:.4f}")
    )
    assert parse_number(repr(value)) == value


def test_a_comma_is_thousands_unless_the_file_or_an_option_says_otherwise(here, numbench):
    def hits(rows, *options):
        return numbench("score", write_csv("t.csv", [("gold", "pred_1"), *rows]), *options)

    assert hits([("1250", "1,250")]).json["hit@1"] == 100
    assert hits([("1250", "1,250")], "--decimal", "comma").json["mdae"] == 1248.75
    assert hits([("1,25", "1,250"), ("1250", "1.250")]).json["hit@1"] == 100
    assert hits([("1", "1,5"), ("2", "2.5")]).refuses("--decimal")


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        ([("gold", "pred_1"), (1, 1), ("many", 2)], "line 3: gold is 'many'"),
        ([("id", "gold", "pred_1"), ("a", 1, 1), ("Total", 1, 1)], "row of totals"),
        ([("gold", "guess"), (1, 1)], "no column 'pred_1'"),
        ([("gold", "pred_1", "pred_3"), (1, 1, 1)], "no gap"),
        ([("id", "gold", "pred_1"), ("a", 1, 1), ("a", 2, 2)], "repeated"),
        ([("gold", "pred_1"), (1250, 1, 250)], "more fields"),
    ],
)
def test_faulty_predictions_are_refused(here, numbench, rows, words):
    assert numbench("score", write_csv("t.csv", rows)).refuses("t.csv", words)

"""A model's answers as it writes them, in a file and from a server."""

import math
import time

import openpyxl
import pytest
from helpers.chat_server import guesses_in
from helpers.support import write_csv
from hypothesis import given
from hypothesis import strategies as st

from numbench.backends import Question
from numbench.text.arms import CARDINALS
from numbench.text.guesses import read_guess
from numbench.text.number_words import find_number_words
from numbench.text.parsing import parse_number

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
        # A later mark corrects an earlier one, and a surer one beats a weaker.
        (r"So \boxed{10}. That skips a row, which gives \boxed{12}.", 12),
        (r"So \boxed{10}. Wait, there is one more row. The answer is 12.", 12),
        ("\\boxed{12}\nWithout the last row the answer would be 10.", 12),
        ("The answer is 12. Another possible answer is 10.", 12),
        ("Answer: 12\n\nQuestion: What is 2 + 3?\nAnswer: 5", 12),
        ("The answer is not 10, it is 12", 12),
        ("The answer is 12.\nAs a check, the answer is divisible by 4.", 12),
        ("\\boxed{12}\nFinal answer: the 3 rows hold 12", 12),
        ("Half of 24 is 12, so the answer would be 12.", 12),
        ("Answer: 12, confidence: 90%", 12),
        # Headings and labels.
        ("**Step 1: Add** 5 and 7.\n\n### Answer\n\n12", 12),
        ("## 1. Rows\nThere are 3.\n## 2. Seats\nSo **12**", 12),
        ("#### 2 ways to see it\n3 rows of 4, so the answer to this riddle must be 12", 12),
        ("Of 3 rows, the answer, therefore, is 12", 12),
        ("The answer is 3 \\times 4 = 12.", 12),
        # Other scripts.
        ("大约是4.25公斤", 4.25),
        *[("合計は１２個です", 12), ("الجواب ٣٫٥", 3.5), ("3排，每排4个，答案是12。", 12)],
        # Units, and LaTeX that changes no value.
        *[(r"\boxed{12\,\mathrm{cm}^{3}}", 12), ("It is 9.8 m/s^2", 9.8), ("12 m²", 12)],
        *[(r"\boxed{45^\circ}", 45), (r"\boxed{12\,500}", 12500), (r"\(\boxed{\$1,\!200}\)", 1200)],
        *[(r"\boxed{x_1 = 12}", 12), (r"\boxed{\sqrt{2} \approx 1.41}", 1.41)],
        *[(r"\boxed{3 \times 10^{8}}", 3e8), ("In v2.5 it is 12", 12)],
        # JSON.
        ('{"confidence":0.9,"steps":["3 x 4"],"final_answer":"12"}', 12),
        ('```json\n{"value": 12, "probability": 0.5}\n```', 12),
        ('Of 3 rows: {"answer":12,"confidence":0.9}', 12),
        # Thinking.
        *[("[THINK]3?[/THINK]12", 12), ("◁think▷3?◁/think▷12", 12)],
        *[("<seed:think>3?</seed:think>12", 12), ("analysisMaybe 3.assistantfinal12", 12)],
        ("<|channel|>analysis<|message|>3<|end|><|channel|>final<|message|>12<|return|>", 12),
    ],
)
def test_an_answer_is_the_same_from_a_file_and_from_a_server(reply, value):
    assert read_guess(reply) == value
    assert guesses_in(Question("It is ", "."), reply, False).values[0] == value


@pytest.mark.parametrize(
    "reply",
    [
        *("3 or 4", "3-4", "three or 4", "three four", "**3** or **4**", "The answer is 3 or 4"),
        *("1/2", "1,2,3", "1.5 million", "5k", "No one knows", "many", "", None, "<think>3"),
        *(
            r"\boxed{3} or \boxed{4}",
            "[THINK]3",
            "大约3万",
            r"\boxed{3 \text{ million}}",
            "The answer is not 3",
        ),
    ],
)
def test_a_reply_without_one_clear_number_is_a_miss(reply):
    assert math.isnan(read_guess(reply))


@pytest.mark.parametrize(
    "formula",
    [
        *(r"\sqrt{5}", r"\sqrt 5", r"\sqrt[3]{5}", "√5", "sqrt(5)", r"5\pi", "5π", r"5 + \pi"),
        *(r"\frac 15", r"\dfrac{5}{5}", r"5\frac{1}{2}", "5½", "5^5", "5^{n}", "5²", r"\log_2 5"),
        *(r"\pm 5", r"x \le 5", r"\pi", "9^{9^{9^{9}}}", "1e999999999"),
    ],
)
def test_a_formula_is_not_a_number_that_it_holds(formula):
    for reply in (rf"\boxed{{{formula}}}", f"The answer is ${formula}$."):
        assert math.isnan(read_guess(reply))
        assert guesses_in(Question("It is ", "."), reply, False).values == []
    assert math.isnan(read_guess(rf"With 5 sides, it is \boxed{{{formula}}}"))


def test_any_dash_is_a_minus_unless_it_joins():
    replies = ("It is –8.", "‑8", r"\boxed{ − 8}", "x = - 8", "答案是-8", "It is －8")
    assert [read_guess(reply) for reply in replies] == [-8] * 6
    assert [read_guess(reply) for reply in ("The total—8", "It is — 8")] == [8, 8]


@pytest.mark.slow
@pytest.mark.parametrize(
    "piece",
    [
        "9",
        "1,",
        "{",
        "[",
        "\\boxed{",
        "\\text{{",
        "9^",
        "\\pi ",
        "answer ",
        "1. ",
        "a:",
        " ",
        "\n",
        "*",
    ],
)
def test_a_long_and_senseless_reply_is_read_quickly(piece):
    reply, started = piece * (50_000 // len(piece)), time.process_time()
    read_guess(reply)
    guesses_in(Question("It is ", "."), reply, True)
    assert time.process_time() - started < 3


@given(st.lists(st.sampled_from([*'19.,-{}[]"*:^/ \n', "\\boxed{", "answer", "e", "one", "٣"])))
def test_no_reply_breaks_the_reader(pieces):
    reply = "".join(pieces)
    assert not math.isinf(read_guess(reply))
    for is_cut_short in (False, True):
        values = guesses_in(Question("It is ", "."), reply, is_cut_short).values
        assert all(0 <= value < math.inf for value in values)


def test_a_sign_and_a_decimal_comma_within_a_reply():
    assert [read_guess(x) for x in ("It is -3.", "minus three", "**−3**")] == [-3] * 3
    assert read_guess("**2,5**.", "comma") == 2.5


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

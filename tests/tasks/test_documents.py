"""Tables with other numbers or in another scale, on small documents of our own."""

from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from numbench.tasks.documents.document import Document
from numbench.tasks.documents.questions import Question, rounded
from numbench.tasks.documents.redrawing import redrawn
from numbench.tasks.documents.rescaling import rescaled
from numbench.text.equations import parse_equation

INCOME = """\
(in thousands)|2019|2018|Change|%
Product|$4,210|$3,655|$555|15.2%
Service|1,384|1,502|(118)|(7.9)%
Total revenue|5,594|5,157|437|8.5%
Costs|2,731|2,466|265|10.7%
Gross profit|2,863|2,691|172|6.4%
Gross margin|51.2%|52.2%||"""
PLAIN = "\n".join(line.rsplit("|", 2)[0] for line in INCOME.split("\n"))
AVERAGE = "What is the average product revenue?", "(4210 + 3655) / 2"
SALES = "What was the change in product revenue from 2018 to 2019?"


def question(text, written, scale="thousand", table=PLAIN, prose="Our results follow."):
    rows = tuple(tuple(line.split("|")) for line in table.split("\n"))
    equation = parse_equation(written)
    answer = rounded(equation.answer, scale)
    return Question("q", "d", Document((prose,), rows), text, answer, scale, equation)


def numbers(document):
    """Read a table's body with none of the code that is tested."""
    plain = str.maketrans("(", "-", "$,%)")
    return [[Decimal(x.translate(plain)) for x in row[1:] if x] for row in document.rows[1:]]


@settings(max_examples=25)
@given(st.integers(0, 10**6))
def test_totals_changes_and_rates_follow_a_new_operand(seed):
    new = redrawn(
        question("What is the average total revenue?", "(5594 + 5157) / 2", table=INCOME), seed
    )
    product, service, total, costs, profit, margin = table = numbers(new.document)
    for year in (0, 1):
        assert total[year] == product[year] + service[year] == costs[year] + profit[year]
        assert abs(margin[year] - 100 * profit[year] / total[year]) <= Decimal("0.05")
    for now, before, change, rate in table[:-1]:
        assert change == now - before and abs(rate - 100 * change / before) <= Decimal("0.05")
    assert new.answer == (total[0] + total[1]) / 2 != Decimal("5375.5")
    assert new.written_equation == f"({total[0]} + {total[1]}) / 2"


def test_a_closing_balance_is_the_next_opening_one():
    table = "|2019|2018\nOpening|1,482|1,215\nAdded|640|913\nUsed|(377)|(646)\nClosing|1,745|1,482"
    new = redrawn(question("What was added on average?", "(640 + 913) / 2", table=table))
    opening, added, used, closing = numbers(new.document)
    assert opening[0] == closing[1] == 1215 + added[1] - 646 != 1482
    assert closing[0] == opening[0] + added[0] + used[0]


def test_prose_follows_the_cell_that_it_repeats():
    new = redrawn(question(SALES, "4210 - 3655", prose="Products brought $4.21 million in 2019."))
    (product, *_), *_ = numbers(new.document)
    stated = Decimal(new.document.paragraphs[0].split()[2].lstrip("$"))
    assert product != 4210 and abs(1000 * stated - product) <= 5


def test_a_footnotes_mark_stays_though_a_cell_rounds_to_it():
    table, note = "|2019|2018\nLeases (11)|10.9|27.3", "(11) These are for offices."
    new = redrawn(question("What is their average?", "(10.9 + 27.3) / 2", table=table, prose=note))
    assert round(numbers(new.document)[0][0]) != 11 and new.document.paragraphs == (note,)


@pytest.mark.parametrize(
    "asked",
    [
        question("What is the average service?", "(1384+1502)/2", prose="It was $1.44 million."),
        question(SALES, "4210 - 3655", table=INCOME),
        question(*AVERAGE, prose="Products grew by 15.2%."),
        question(*AVERAGE, table=INCOME.replace("15.2%", "12.0%")),
        question(*AVERAGE, table=PLAIN.replace("5,594|5,157", "6,000|5,900")),
        question(SALES, "3655 - 4210"),
        question(SALES, "(4210 - 3655) / 4210 * 100", "percent"),
        question(SALES, "4210 - 3655", "million"),
        question("What share of revenue is from services?", "1384 / 5594", "percent"),
        question("What is the change in product revenue from 2016 to 2017?", "4210 - 3655"),
        question("What is the sum of the changes?", "555 + 118", table=INCOME),
        question("What is the largest cost less the smallest?", "2731 - 2466"),
        question(SALES, "4210 - 3600"),
    ],
    ids=[
        "the prose states the answer",
        "the table states the answer",
        "the prose states a change",
        "a rate has no formula",
        "a total has no formula",
        "backwards",
        "the wrong base",
        "the wrong scale",
        "a share as a percentage",
        "other years",
        "a sign is dropped",
        "cells are chosen by size",
        "an operand is nowhere",
    ],
)
def test_a_question_whose_new_answer_could_be_disputed_is_not_redrawn(asked):
    assert redrawn(question(SALES, "4210 - 3655")) and redrawn(question(*AVERAGE, table=INCOME))
    assert redrawn(asked) is None


@pytest.mark.parametrize(
    ("heading", "scale", "prose", "new_heading", "new_scale", "new_prose"),
    [
        ("(in thousands)", "thousand", "$4.2 million", "(in millions)", "million", "$4.2 billion"),
        ("US$’000", "thousand", "$4.2m of 5,000", "US$ millions", "million", "$4.2bn of 5,000"),
        ("£m", "million", "£4.2 Billion", "£k", "thousand", "£4.2 Million"),
    ],
)
def test_rescaling_moves_every_scale(heading, scale, prose, new_heading, new_scale, new_prose):
    old = question(SALES, "4210 - 3655", scale, INCOME.replace("(in thousands)", heading), prose)
    new = rescaled(old)
    assert (new.answer, new.scale, new.document.paragraphs) == (555, new_scale, (new_prose,))
    assert new.document.rows[0][0] == new_heading and new.document.rows[1:] == old.document.rows[1:]


def test_a_scale_that_is_not_named_or_not_alone_is_not_changed():
    assert not rescaled(question(SALES, "4210 - 3655", table=INCOME.replace("in thousands", "")))
    assert not rescaled(question(SALES, "4210 - 3655", prose="Shares are in millions."))
    assert not rescaled(question(f"{SALES} Answer in thousands.", "4210 - 3655"))

"""Problems that are redrawn from the calculations of their worked solutions."""

import re
from fractions import Fraction

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from numbench.tasks.item import Item
from numbench.tasks.problems.solutions import SolvedProblem
from numbench.tasks.registry import open_tasks
from numbench.tasks.task import TaskOptions


def solved(question, *notes):
    solution = "\n".join(f"So <<{note}>>" for note in notes)
    return SolvedProblem(Item(question, notes[-1].rpartition("=")[2]), solution=solution)


def numbers(item):
    return [int(x.replace(",", "")) for x in re.findall(r"\d[\d,]*", item.question)]


@settings(max_examples=40)
@given(st.integers(0, 10**6), st.sampled_from([("redrawn", 1), ("larger", 1000)]))
def test_the_answer_follows_every_step(seed, variant):
    text = "Al picks 190 plums, eats 30 and sells 25% of the rest in bags of 8. How many bags?"
    item = solved(text, "190-30=160", "160*.25=40.0", "40/8=5").changed(variant[0], seed)
    assume(item)  # Now and then a walk ends at the old answer.
    picked, eaten, share, bag = numbers(item)
    assert 1000 * variant[1] > picked >= 100 * variant[1] > eaten > bag and share == 25
    assert Fraction(picked - eaten, 4 * bag) == int(item.answer) != 5
    assert item.details["equation"] == f"(({picked}-{eaten})*0.25)/{bag}"


@pytest.mark.parametrize(
    ("text", "notes"),
    [
        ("Al has 14 pens and 9 pins. Bo has 35 more pens. How many pens?", ["14+35=49"]),
        ("Al has 14 pens. Bo has 9 more. How many in all?", ["14+9=23", "14+24=38"]),
        ("Pens cost 14 or 16. What do 9 cheap ones cost?", ["9*16=144", "9*14=126"]),
        ("Vans hold 9. How many do 20 people need?", ["20/9=3"]),
    ],
    ids=["a number is unused", "an operand has no source", "a comparison", "a rounding"],
)
def test_a_solution_that_leaves_a_step_out_is_not_redrawn(text, notes):
    assert solved(text, *notes).changed("redrawn") is None


@pytest.mark.parametrize(
    ("text", "notes"),
    [
        ("Al has 2 bags of 45 nuts. Bo has twice as many. How many?", ["2*45=90", "90*2=180"]),
        ("Al works 5 days a week for $45 a day. What is his pay?", ["5*45=225"]),
        ("Each of the 3 boys, Al, Bo and Cy, has 45 nuts. How many in all?", ["3*45=135"]),
        ("An 8-mile trail is walked 45 times. How many miles is that?", ["8*45=360"]),
    ],
)
def test_a_number_that_words_depend_on_stays(text, notes):
    problem = solved(text, *notes)
    for variant in ("redrawn", "larger"):
        kept, drawn = numbers(item := problem.changed(variant))
        assert kept == numbers(problem.item)[0] and drawn != 45
        assert int(item.answer) * 45 == int(problem.item.answer) * drawn


def test_an_operand_with_two_sources_stays_with_all_that_it_rests_on():
    text = "Al has 47 pens and buys 13. He sells 60, at $25 each, with $310 saved. What has he?"
    item = solved(text, "47+13=60", "60*25=1500", "1500+310=1810").changed("larger")
    had, bought, sold, price, saved = numbers(item)
    assert (had, bought, sold) == (47, 13, 60) and int(item.answer) == 60 * price + saved > 10**5


def test_a_calculation_without_a_note_counts():
    solution = "She has 46 + 21 = <<46+21=67>>67.\nThat leaves 67 − 19 = $48."
    item = Item("Al has $46, earns $21 and spends $19. What is left?", 48)
    had, earned, spent = numbers(new := SolvedProblem(item, solution=solution).changed("redrawn"))
    assert int(new.answer) == had + earned - spent != 48


@pytest.mark.slow
def test_at_least_600_of_gsm8k_are_changed_and_each_equation_gives_its_answer(
    reference, monkeypatch
):
    monkeypatch.setenv("NUMBENCH_MIRROR", str(reference / "corpora"))
    original, *variants = open_tasks(["gsm8k/all"], TaskOptions()).values()
    old = {item.id: item for item in original.asked}
    assert len(variants) == 2
    for task in variants:
        assert len(task.asked) == 1319 - task.left_out["n_not_changed"] >= 600
        for item in task.asked:
            exact = re.sub(r"[\d.]+", r"Fraction('\g<0>')", item.details["equation"])
            assert eval(exact) == int(item.answer) != int(old[item.id].answer)
            words = (re.sub(r"[\d,.]", "", x.question) for x in (item, old[item.id]))
            assert len(set(words)) == 1

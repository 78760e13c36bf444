"""Which replies are stuck. Working that repeats itself on its way to an answer is not."""

import json
import random
from itertools import count, cycle, islice, product

import pytest

from numbench.text.loops import until_stuck

DOUBTS = [
    "Wait, maybe I made a mistake in the second column.",
    "Let me check that again from the start.",
    "So the answer should be 42, but that seems too small.",
    "Alternatively, the question may mean something else.",
    "Hmm, no, that is what I had before.",
    "But the problem says that she has 17 marbles.",
]


def text_of(pieces, characters=40_000):
    return "".join(islice(pieces, characters))[:characters]


def random_digits():
    draw = random.Random(0)
    return (str(draw.randrange(10)) for _ in count())


def doubts_in_any_order():
    draw = random.Random(0)
    return (f"{draw.choice(DOUBTS)} " for _ in count())


def steps_in_any_order():
    draw = random.Random(0)
    steps = ["She buys {} and has {}.\n", "She gives {} away, which leaves {}.\n", "So {} = {}.\n"]
    return (draw.choice(steps).format(*draw.sample(range(999), 2)) for _ in count())


def long_multiplication(digits):
    """Every digit by every digit, as a model that thinks works it out."""
    draw = random.Random(digits)
    first, second = (draw.randrange(10 ** (digits - 1), 10**digits) for _ in range(2))
    lines, total = [], 0
    for place, factor in enumerate(map(int, reversed(str(second)))):
        lines.append(f"Now {first} times {factor}:")
        carry = 0
        for digit in map(int, reversed(str(first))):
            result = digit * factor + carry
            step = f"{digit} * {factor} + {carry} = {result}"
            carry = result // 10
            lines.append(f"{step}, so we write down {result % 10} and carry {carry} to the next.")
        lines.append(f"{total} + {first * factor * 10**place} = ")
        lines.append(str(total := total + first * factor * 10**place))
    return "\n".join(lines)


# Each endless reply, and the characters within which it is noticed.
ENDLESS = {
    "one digit": (text_of(cycle("0")), 300),
    "any digits": (text_of(random_digits()), 300),
    "a short piece": (text_of(cycle(["8817/9380 + 5983/7303 = "])), 1000),
    "blank lines": (text_of(cycle("\n")), 1000),
    "a paragraph": (text_of(cycle([long_multiplication(3)])), 4000),
    "a page": (text_of(cycle([long_multiplication(7)])), 16_000),
    "doubts": (text_of(doubts_in_any_order()), 8000),
}
# These are endless too, and their numbers keep changing.
RAMBLES = {
    "counting": (text_of(f"{number}, " for number in count()), 3000),
    "steps": (text_of(f"Step {n}: add 7 to get {7 * n}.\n" for n in count()), 3600),
    "mixed steps": (text_of(steps_in_any_order()), 8000),
}
FINITE = {
    "60 ones": "Add them: " + " + ".join(["1"] * 60) + " = 60. The answer is 60.",
    "200 ones": " + ".join(["1"] * 200) + " = 200",
    "a googol squared": f"It is {10**200:,}.",
    "a running total": "".join(
        f"Adding {n} makes {n * (n + 1) // 2} so far.\n" for n in range(101)
    ),
    "long multiplication": long_multiplication(10),
    "longer, in thinking": "<think>" + long_multiplication(20),
}


@pytest.mark.parametrize(
    ("name", "opening"),
    [*product(ENDLESS, ["", "<think>\n"]), *product(RAMBLES, ["", "<think>Easy.</think>"])],
)
def test_an_endless_reply_is_cut_at_one_place_however_long_it_ran(name, opening):
    text, within = (ENDLESS | RAMBLES)[name]
    kept = until_stuck(opening + text)
    assert (opening + text).startswith(kept) and len(kept) <= within + 50
    assert until_stuck(kept) == until_stuck(opening + text[: within + 500]) == kept


@pytest.mark.parametrize("name", FINITE)
def test_working_that_ends_is_not_stuck_at_any_point(name):
    text = FINITE[name]
    assert not any(until_stuck(text[:end]) for end in range(0, len(text) + 250, 250))


@pytest.mark.parametrize("name", RAMBLES)
def test_thinking_can_go_through_many_cases(name):
    assert until_stuck("<think>" + RAMBLES[name][0]) is None


def test_a_reply_that_has_left_its_loop_is_not_stuck():
    assert until_stuck("1 + " * 400 + long_multiplication(3)) is None


def test_no_real_reply_that_ended_is_stuck_at_any_point(reference):
    lines = [
        x for file in reference.glob("replies/*.jsonl") for x in file.read_bytes().splitlines()
    ]
    right = [row["reply"] for row in map(json.loads, lines) if row["graded_right"]]
    assert len(right) > 1000
    assert not [x for x in right if any(until_stuck(x[:end]) for end in range(0, len(x), 50))]

"""Equations, which are computed exactly and never run."""

from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from numbench.text.equations import parse_equation


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        ("( ( 4.0 - 2.0 ) + 3.0 )", 5),
        ("0.1 + 0.2", Fraction(3, 10)),
        ("x = 2 + 3 * 4 = 14", 14),
        ("=1,200 ÷ 8 × 2", 300),
        ("3 x 007", 21),
        ("$50 * 20%", 10),
        ("10 / 20%", 50),
        ("-(2 - 5) / 9", Fraction(1, 3)),
        ("99999999999999999999 + 2", 10**20 + 1),
    ],
)
def test_an_equation_gives_its_exact_answer(text, answer):
    assert parse_equation(text).answer == answer


@pytest.mark.parametrize(
    "text",
    [
        "",
        "1 / 0",
        "9 ** 9 ** 9",
        "7 // 2",
        "2 (3)",
        "1 +",
        "()",
        "5 % 2",
        "exit(1)",
        "(" * 400 + "1",
    ],
)
def test_anything_else_is_no_equation(text):
    assert parse_equation(text) is None


def _joined(parts):
    (left, a), sign, (right, b) = parts
    return f"({left} {sign} {right})", {"+": a + b, "-": a - b, "*": a * b}[sign]


@given(
    st.recursive(
        st.integers(0, 10**6).map(lambda x: (f"{x // 100}.{x % 100:02}", Fraction(x, 100))),
        lambda inner: st.tuples(inner, st.sampled_from("+-*"), inner).map(_joined),
        max_leaves=8,
    )
)
def test_any_equation_is_computed_and_written_back(case):
    text, answer = case
    equation = parse_equation(text)
    assert equation.answer == parse_equation(equation.written(equation.operands)).answer == answer

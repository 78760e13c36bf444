"""Misses that are off by exactly a scale."""

import pandas as pd
import pytest
from helpers.support import write_csv

from numbench.scoring.scale_slips import describe_scale_slips, find_scale_slips


@pytest.mark.parametrize(
    ("read", "gold", "is_slip"),
    [
        ("412000", "412", True),
        ("0.203", "20.3", True),
        ("-1500000", "-1.5", True),
        ("3", "3000000000", True),
        ("1/300", "1/3", True),
        ("100, 0, 250", "1, 0, 2.5", True),
        ("100, 2500", "1, 2.5", False),
        ("100", "1, 1", False),
        ("4120", "412", False),
        ("412001", "412", False),
        ("-41200", "412", False),
        ("100", "0", False),
        ("1200", "twelve", False),
        (None, "412", False),
    ],
)
def test_a_slip_is_exact(read, gold, is_slip):
    records = pd.DataFrame({"read": [read], "gold": [gold], "correct": [False]})
    assert find_scale_slips(records).tolist() == [is_slip]


@pytest.mark.parametrize(("slips", "others", "share"), [(3, 1, 75), (2, 2, 50), (0, 0, None)])
def test_the_share_is_of_the_misses(here, numbench, slips, others, share):
    rows = [(7, 7)] * 9 + [(7, 7000)] * slips + [(7, 8)] * others
    found = numbench("score", write_csv("t.csv", [("gold", "reply"), *rows])).json
    assert found["misses_off_by_scale"] == share
    assert describe_scale_slips(found).startswith("75% of the misses") == (share == 75)

"""Stored figures are the same on every processor."""

import math

from numbench.scoring.summary import round_for_json


def test_a_sums_last_bit_does_not_decide_a_tie():
    near = [math.nextafter(12.56875, 0), 12.56875, math.nextafter(12.56875, 13)]
    assert len(set(map(round_for_json, near))) == 1
    assert round_for_json(1 / 3) == 0.333333 and round_for_json(math.inf) is None

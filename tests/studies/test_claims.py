"""Verdicts on claims, and their correction for a family of tests."""

import shutil

import pytest
from helpers.support import (
    editing_params,
    load,
    run_reports,
)

from numbench.runs.claims import OURS
from numbench.scoring.paired import draws_for, holm


def test_another_method_moves_none_of_a_papers_verdicts(finished):
    def theirs():
        run_reports("tables")
        claims = load("tables/claims.json")
        return [each for each in claims if each["source"] != OURS and each["model"] != "reg"]

    before = theirs()
    with editing_params() as params:
        del params["prediction"]["methods"]["hybrid"], params["prediction"]["further"]
        params["prediction"]["median_decoding"] = []
    assert theirs() == before and any(each["verdict"] == "supported" for each in before)
    # Nor does it matter which of a family's cells have been run so far.
    shutil.rmtree("predictions/masking/to_zoo/mask__small")
    assert {each["family_size"] for each in theirs() if each["model"] == "mask_on_num"} == {3}


@pytest.mark.parametrize("tests", [1, 251, 5000])
def test_the_least_p_value_survives_any_correction(tests):
    assert max(holm([2 / (draws_for(tests) + 1)] * tests)) < 0.05

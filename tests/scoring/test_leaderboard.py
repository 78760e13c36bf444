"""Ranks and ties."""

import numpy as np
import pandas as pd

from numbench.io.runs import Run
from numbench.scoring.leaderboard import OVERALL, rank_rows


def test_ranks_that_the_paired_test_cannot_tell_apart_are_tied():
    def run(right, count=200):
        ids = [f"{at:03d}" for at in range(count)]
        guesses = np.isin(np.arange(count), right).astype(float)
        return [
            Run(
                "t",
                "numerals",
                pd.DataFrame({"id": ids, "group": ids, "gold": 1.0, "pred_1": guesses}),
            )
        ]

    rows = {"best": run(range(150)), "a": run(range(60)), "b": run(range(3, 64)), "none": run([])}
    standings = rank_rows({"one": rows, "part": rows | {"best": run(range(150), count=10)}})
    ranks = {
        column: {name: (row["rank_best"], row["rank_worst"]) for name, row in of_column.items()}
        for column, of_column in standings.items()
    }
    assert ranks["one"] == {"best": (1, 1), "a": (2, 3), "b": (2, 3), "none": (4, 4)}
    assert set(ranks["part"].values()) == {(1, 4)}  # Ten passages are too few to tell.
    assert standings["part"]["b"]["hit@1"] == 70 and standings[OVERALL]["b"]["hit@1"] == 50.25

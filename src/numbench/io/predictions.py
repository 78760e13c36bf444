"""The format of stored predictions: one row per test example, and no corpus text."""

from collections.abc import Sequence

import numpy as np

FORMAT_VERSION = 1
RANKS = 10
AUDIT = "audit"  # In place of a cell's name: a classifier's answers to rewritten numbers.
# Flags in a served model's predictions. Those that were stored earlier lack `refused`.
REPLY_FAULTS = ("empty", "cut_short", "no_number", "refused")

# Predictions that were stored earlier lack these flags, or had them under other settings.
LATER_FLAGS = ("visible", "seen", "near_duplicate")
# The only columns of an examples table that may be committed.
COMMITTED_COLUMNS = (
    "id",
    "group",
    "gold",
    "year",
    "visible",
    "seen",
    "apostrophe",
    "leaked",
    "near_duplicate",
    "in_passage",
)


def pad_rankings(rankings: Sequence[Sequence[float] | np.ndarray]) -> np.ndarray:
    """Make one row of ten values for each ranking, with NaN where it is shorter."""
    padded = np.full((len(rankings), RANKS), np.nan)
    for row, ranking in enumerate(rankings):
        padded[row, : len(ranking)] = ranking[:RANKS]
    return padded


def ranking_columns(rankings: np.ndarray) -> dict[str, np.ndarray]:
    """Turn padded rankings into the columns `pred_1` to `pred_10`."""
    return {f"pred_{rank + 1}": rankings[:, rank] for rank in range(rankings.shape[1])}

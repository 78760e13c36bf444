"""A sample of examples that is spread over the passages."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from numbench.io.files import digest_text


def spread_rows(examples: pa.Table, most: int | None) -> np.ndarray:
    """Return the rows of `spread_sample` for a table of examples."""
    return spread_sample(examples["id"].to_pylist(), examples["group"].to_pylist(), most)


def spread_sample(ids: Sequence[str], groups: Sequence[str], most: int | None) -> np.ndarray:
    """Pick the rows of `most` examples: one from each group, in a seeded order, before a second.

    An interval's width follows the number of groups. A larger sample holds every smaller one.
    """
    taken: Counter[str] = Counter()
    turns = {}
    for row in sorted(range(len(ids)), key=lambda row: digest_text("spread", ids[row])):
        turns[row] = taken[groups[row]], digest_text("spread", groups[row])
        taken[groups[row]] += 1
    return np.sort(np.array(sorted(turns, key=turns.__getitem__)[:most], dtype=np.int64))

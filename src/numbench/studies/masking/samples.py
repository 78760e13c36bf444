"""Draw a sample of a corpus's rows, which is the same at every seed."""

from collections import defaultdict

import pyarrow as pa

from numbench.io.files import digest_text


def sample_rows(rows: pa.Table, most: int | None, label_column: str = "label") -> pa.Table:
    """Choose at most `most` rows by a hash, and keep each label's share."""
    if most is None or most >= len(rows):
        return rows
    by_label = defaultdict(list)
    for index, key in enumerate(rows["id"].to_pylist()):
        by_label[rows[label_column][index].as_py()].append((digest_text("sample", key), index))
    ranked = sorted(
        (rank / len(members), index)
        for members in by_label.values()
        for rank, (_, index) in enumerate(sorted(members))
    )
    return rows.take(sorted(index for _, index in ranked[: max(most, len(by_label))]))

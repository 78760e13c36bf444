"""Replace the text columns of a Parquet file. The others never become Python's values."""

from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from numbench.corpora.files.rewriting.changes import Changes, NewTexts
from numbench.io.errors import UserError


def write_parquet(changes: Changes, target: Path) -> None:
    """Write the changed file, with the source's schema and compression."""
    # Spark's timestamps reach beyond the years that nanoseconds can hold.
    file = pq.ParquetFile(changes.source, coerce_int96_timestamp_unit="us")
    table, changed = file.read(), changes.texts
    if changes.adds_rows:
        table, changed = _with_rows_doubled(table, changes)
    for column in {column for texts in changed.values() for column in texts}:
        values, field = table[column].to_pylist(), table.field(column)
        for row, texts in changed.items():
            values[row] = texts.get(column, values[row])
        array = pa.array(values, field.type)  # A categorical column may get wider indices.
        table = table.set_column(column, field.with_type(array.type), array)
    compression = file.metadata.row_group(0).column(0).compression
    pq.write_table(
        table,
        target,
        compression="none" if compression == "UNCOMPRESSED" else compression,
        use_deprecated_int96_timestamps=any(x.physical_type == "INT96" for x in file.schema),
    )


def _with_rows_doubled(table: pa.Table, changes: Changes) -> tuple[pa.Table, NewTexts]:
    """Insert a copy after each changed row. Return the table, and the new texts by copy."""
    doubled = sorted(changes.texts)
    try:
        table = table.take(sorted([*range(len(table)), *doubled]))
    except pa.ArrowNotImplementedError:
        raise UserError(
            f"{changes.source} has a type whose rows cannot be copied, such as string_view. "
            "Save it with plain strings."
        ) from None
    return table, {row + copies: changes.texts[row] for copies, row in enumerate(doubled, 1)}

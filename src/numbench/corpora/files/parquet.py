"""Read Parquet files."""

import pyarrow as pa
import pyarrow.parquet as pq

from numbench.corpora.files.limits import check_unpacked
from numbench.corpora.files.sheet import Sheet
from numbench.corpora.files.unpacking import UnpackedFile, damaged


def parquet_sheet(file: UnpackedFile) -> Sheet:
    """Read a Parquet file in batches, so that one that is too large is refused early."""
    with file.path.open("rb") as stream:
        try:
            return _read(pq.ParquetFile(stream), file.name)
        except (pa.ArrowException, OSError) as error:
            if isinstance(error, MemoryError) or getattr(error, "errno", None):
                raise
            raise damaged(file.name) from None


def _read(table: pq.ParquetFile, name: str) -> Sheet:
    about = table.metadata
    stated = sum(about.row_group(at).total_byte_size for at in range(about.num_row_groups))
    check_unpacked(name, max(stated, 8 * about.num_rows * about.num_columns))
    sheet, size = Sheet(name, table.schema_arrow.names), 0
    for batch in table.iter_batches(256):  # Repeated values are stored once, so count again.
        check_unpacked(name, size := size + batch.nbytes)
        # By way of its text, a float32 0.1 is 0.1.
        columns = [
            x.cast(pa.string()).cast("f8") if x.type == pa.float32() else x for x in batch.columns
        ]
        for cells in zip(*(column.to_pylist() for column in columns), strict=True):
            sheet.add(len(sheet.records) + 1, list(cells))
    return sheet

"""A Hugging Face data set, named by id, revision and columns."""

from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from numbench.config.corpora import HubData
from numbench.corpora.rows import Dropped, Row
from numbench.corpora.splits import SPLITS, split_named
from numbench.io.errors import UserError, say, suggest

_FILE = "hub.parquet"


def download_hub_data(hub: HubData, folder: Path) -> None:
    """Save the text, label and split of each row of a data set in `folder`."""
    import datasets  # Takes seconds, and most corpora do without.

    try:
        splits = datasets.load_dataset(hub.id, hub.config, revision=hub.revision)
    except (OSError, ValueError, RuntimeError, datasets.exceptions.DatasetsError) as error:
        raise UserError(
            f"cannot load the data set {hub.id} at {hub.revision}. Check its id, revision and "
            f"config, and the network. The cause: {str(error).splitlines()[0]}"
        ) from None
    columns: dict[str, list[str | None]] = {"text": [], "label": [], "split": []}
    for split, rows in splits.items():
        for name in filter(None, (hub.text, hub.label)):
            if name not in rows.column_names:
                raise UserError(f"{hub.id} has no column '{name}'. {suggest(name, rows.features)}")
        labels = list(rows[hub.label]) if hub.label else [None] * len(rows)
        if isinstance(classes := rows.features.get(hub.label), datasets.ClassLabel):
            # A hidden label is stored as -1.
            labels = [
                classes.names[value] if value in range(classes.num_classes) else None
                for value in labels
            ]
        columns["text"] += [None if value is None else str(value) for value in rows[hub.text]]
        columns["label"] += [None if value is None else str(value) for value in labels]
        if (ours := split_named(split)) not in SPLITS:
            say(f"{hub.id}: with `split: given`, its split '{split}' counts as training data.")
        columns["split"] += [ours if ours in SPLITS else "train"] * len(rows)
    pq.write_table(pa.table(columns), folder / _FILE)


def read_hub_data(folder: Path) -> Iterator[Row | Dropped]:
    """Yield the rows that `download_hub_data` saved."""
    for record in pq.read_table(folder / _FILE).to_pylist():
        yield Row(record["text"] or "", label=record["label"], split=record["split"])

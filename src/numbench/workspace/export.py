"""Test examples for a model that is run elsewhere."""

import csv
import json
from pathlib import Path

from numbench.common import layout
from numbench.common.files import atomic
from numbench.common.records import read_split
from numbench.examples.numerals import MASK
from numbench.report.table import inert
from numbench.workspace.outside import read_test_examples


def export_examples(study: str, corpus: str, arm: str) -> list[dict[str, str]]:
    """The test examples, without their answers."""
    examples = read_test_examples(study, corpus, arm)
    if study != "prediction":
        names = [name for name in ("id", "text", "question") if name in examples.column_names]
        return examples.select(names).to_pylist()
    passages = read_split(layout.examples(study, corpus) / "passages.parquet", "test")
    texts = dict(zip(passages["id"].to_pylist(), passages["text"].to_pylist(), strict=True))
    return [
        {"id": row["id"], "text": _with_mask(texts[row["passage"]], row["start"], row["end"])}
        for row in examples.to_pylist()
    ]


def write_examples(examples: list[dict[str, str]], target: Path) -> None:
    with atomic(target) as partial, partial.open("w", encoding="utf-8", newline="") as stream:
        if target.suffix.lower() == ".csv":
            writer = csv.DictWriter(stream, examples[0])
            writer.writeheader()
            writer.writerows({key: inert(text) for key, text in row.items()} for row in examples)
        else:
            stream.writelines(json.dumps(row, ensure_ascii=False) + "\n" for row in examples)


def _with_mask(text: str, start: int, end: int) -> str:
    """A mask that the corpus already held would be a second target."""
    return MASK.join(part.replace(MASK, "(MASK)") for part in (text[:start], text[end:]))

"""Test examples for a model that is run elsewhere."""

import csv
import json
from pathlib import Path

from numbench.io import paths
from numbench.io.escaping import escape_formula
from numbench.io.examples import read_split, read_test_examples
from numbench.io.files import atomic_path
from numbench.text.numerals import mask_span


def export_examples(study: str, corpus: str, arm: str) -> list[dict[str, str]]:
    """The test examples, without their answers."""
    examples = read_test_examples(study, corpus, arm)
    if study != "prediction":
        names = [name for name in ("id", "text", "question") if name in examples.column_names]
        return examples.select(names).to_pylist()
    passages = read_split(paths.examples(study, corpus) / "passages.parquet", "test")
    texts = dict(zip(passages["id"].to_pylist(), passages["text"].to_pylist(), strict=True))
    return [
        {"id": row["id"], "text": mask_span(texts[row["passage"]], row["start"], row["end"])}
        for row in examples.to_pylist()
    ]


def write_examples(examples: list[dict[str, str]], target: Path) -> None:
    """Write exported examples as CSV or, under any other suffix, as JSON Lines."""
    with atomic_path(target) as partial, partial.open("w", encoding="utf-8", newline="") as stream:
        if target.suffix.lower() == ".csv":
            writer = csv.DictWriter(stream, examples[0])
            writer.writeheader()
            writer.writerows(
                {key: escape_formula(text) for key, text in row.items()} for row in examples
            )
        else:
            stream.writelines(json.dumps(row, ensure_ascii=False) + "\n" for row in examples)

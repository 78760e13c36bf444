"""`numbench export`: write a workspace's test examples, for a model that is run elsewhere."""

import csv
import json
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import pyarrow as pa

from numbench.corpora.clusters import merge_groups
from numbench.corpora.rows import duplicate_key
from numbench.io import paths
from numbench.io.errors import UserError, say, suggest
from numbench.io.escaping import escape_formula
from numbench.io.examples import read_split, read_test_examples
from numbench.io.files import digest_text
from numbench.io.outputs import guarded_output
from numbench.report.results import Workspace
from numbench.studies.encoders.results import encoder_studies
from numbench.studies.encoders.settings import has_arms, read_content
from numbench.studies.masking.results import MaskingResults
from numbench.tasks.sampling import spread_sample
from numbench.text.numerals import mask_span


def find_test_set(workspace: Workspace, corpus: str, study: str | None, arm: str) -> str:
    """Return the study that a corpus is exported from. Refuse an unknown corpus or arm."""
    wanted = [study] if study else ["prediction", "masking"]
    studies = [results for results in encoder_studies(workspace) if results.study in wanted]
    having = [results.study for results in studies if corpus in results.corpora]
    if not having:
        known = dict.fromkeys(name for results in studies for name in results.corpora)
        raise UserError(f"'{corpus}' is not a corpus here. {suggest(corpus, known)}")
    if len(having) > 1:
        raise UserError(f"{corpus} is in both studies. Add --study prediction or --study masking.")
    arms = workspace.results_as("masking", MaskingResults).section.test_arms
    if arm not in arms:
        raise UserError(f"--arm: '{arm}' is not a test arm. {suggest(arm, arms)}")
    return having[0]


def export_examples(
    study: str, corpus: str, arm: str, one_per_passage: bool = True, limit: int | None = None
) -> list[dict[str, str]]:
    """Return the test examples without their answers. A `limit` is spread over the passages."""
    examples = read_test_examples(study, corpus, arm)
    if has_arms(study):
        shown = ["text", "question"] if read_content(study, corpus) == "questions" else ["text"]
        return _spread(examples, limit).select(["id", *shown]).to_pylist()
    passages = read_split(paths.examples(study, corpus) / "passages.parquet", "test")
    texts = dict(zip(passages["id"].to_pylist(), passages["text"].to_pylist(), strict=True))
    # A passage that stands twice, or nearly so, gives itself away too.
    exact_keys = [digest_text(duplicate_key(text)) for text in texts.values()]
    text_key = dict(zip(texts, merge_groups(texts.values(), exact_keys), strict=True))
    if one_per_passage:
        keys = [text_key[passage] for passage in examples["passage"].to_pylist()]
        examples = examples.take(spread_sample(examples["id"].to_pylist(), keys, len(set(keys))))
    rows = _spread(examples, limit).to_pylist()
    _warn_of_siblings(Counter(text_key[row["passage"]] for row in rows))
    return [
        {"id": row["id"], "text": mask_span(texts[row["passage"]], row["start"], row["end"])}
        for row in rows
    ]


def _spread(examples: pa.Table, most: int | None) -> pa.Table:
    ids, groups = (examples[name].to_pylist() for name in ("id", "group"))
    return examples.take(spread_sample(ids, groups, most))


def _warn_of_siblings(rows_of_passage: Counter[str]) -> None:
    if siblings := sum(count for count in rows_of_passage.values() if count > 1):
        say(
            f"warning: {siblings:,} of these {rows_of_passage.total():,} examples share a passage, "
            "and show each other's hidden numeral. Give a model one example a request, or leave "
            "out --every-numeral."
        )


def write_examples(examples: list[dict[str, str]], target: Path, inputs: Iterable[str]) -> None:
    """Write exported examples as CSV or, under any other suffix, as JSON Lines."""
    with (
        guarded_output(target, inputs) as draft,
        draft.open("w", encoding="utf-8", newline="") as stream,
    ):
        if target.suffix.lower() == ".csv":
            writer = csv.DictWriter(stream, examples[0])
            writer.writeheader()
            writer.writerows(
                {key: escape_formula(text) for key, text in row.items()} for row in examples
            )
        else:
            stream.writelines(json.dumps(row, ensure_ascii=False) + "\n" for row in examples)

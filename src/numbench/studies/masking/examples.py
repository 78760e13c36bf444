"""The mask stage of the masking study: the same rows, once for each arm."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from tqdm import tqdm

from numbench.corpora.near_duplicates import near_duplicates_of
from numbench.io import paths
from numbench.io.errors import UserError, say
from numbench.io.files import atomic_folder, read_json
from numbench.studies.encoders.corpus_record import write_corpus_record
from numbench.studies.encoders.params import Sample
from numbench.studies.masking.params import Transfer
from numbench.studies.masking.samples import sample_rows
from numbench.text.arms import apply_arm, mask_numbers
from numbench.text.rewrite import Rewritten, Span, map_span

_SPANS = pa.list_(pa.list_(pa.int64()))


class Rewrites(NamedTuple):
    """The arms to write, their placeholder, and the seeds that a random arm is drawn at."""

    arms: list[str]
    token: str
    seeds: list[int]


def rewrite_corpus(study: str, corpus: str, sample: Sample, rewrites: Rewrites) -> None:
    """Write a corpus's examples once for each arm, with at most `sample` of them in a split."""
    rows, about = _read_prepared(corpus)
    splits = {
        split: sample_rows(rows.filter(pc.field("split") == split), most)
        for split, most in sample.sizes().items()
    }
    about = _write_arms(study, corpus, splits, rewrites, about | {"available": about["rows"]})
    write_corpus_record(study, corpus, about, {"sample": sample.recorded()}, rewrites.arms[0])


def rewrite_transfer(name: str, transfer: Transfer, rewrites: Rewrites) -> None:
    """Write a transfer's test examples once for each arm.

    They are the whole target or a sample of it, since the target's own test split can have other
    shares of the labels.
    """
    rows, about = _read_prepared(transfer.target)
    known = read_json(paths.prepared(transfer.source) / "about.json").get("labels", {})
    if not known or set(known) != set(about.get("labels", {})):
        raise UserError(
            f"params.yaml: masking.transfers.{name}: both corpora need the same labels, but they "
            f"have {list(known)} and {list(about.get('labels', {}))}."
        )
    about |= {"available": {"test": len(rows)}, "source": transfer.source}
    test = {"test": sample_rows(rows, transfer.sample)}
    about = _write_arms("masking", name, test, rewrites, about)
    write_corpus_record(
        "masking", name, about, {"transfer": transfer.model_dump()}, rewrites.arms[0]
    )


def find_answer(passage: str, answer: str) -> list[Span]:
    """Find an answer on word boundaries; in any letter case only if none has the same."""
    answer = answer.strip()
    pattern = rf"(?<!\w)(?<![0-9][.,](?=[0-9])){re.escape(answer)}(?!\w)(?!(?<=[0-9])[.,][0-9])"
    for flags in (re.NOFLAG, re.IGNORECASE):
        if spans := [match.span() for match in re.finditer(pattern, passage, flags)]:
            return spans
    return []


def _read_prepared(corpus: str) -> tuple[pa.Table, dict[str, Any]]:
    folder = paths.prepared(corpus)
    about = read_json(folder / "about.json")
    if about["content"] not in ("labels", "questions"):
        raise UserError(
            f"{corpus} has neither labels nor questions, which the masking study needs. "
            "Name its `label` column or its `content` in params.yaml."
        )
    return pq.read_table(folder / "rows.parquet"), about


def _write_arms(
    study: str,
    corpus: str,
    splits: dict[str, pa.Table],
    rewrites: Rewrites,
    about: dict[str, Any],
) -> dict[str, Any]:
    """Write one table for each arm, and return `about` with their counts added."""
    about["examples"] = {split: len(rows) for split, rows in splits.items()}
    training_groups = set(splits["train"]["group"].to_pylist()) if "train" in splits else set()
    about["leaked"] = sum(group in training_groups for group in splits["test"]["group"].to_pylist())
    has_labels, answers = about["content"] == "labels", {}
    splits = _with_near_duplicates(splits, has_labels)
    if has_labels:
        about |= _labels_absent_from_test(corpus, splits["test"], about)
    else:
        answers = {split: _answer_spans(rows) for split, rows in splits.items()}
        about["not_in_passage"] = {split: spans.count([]) for split, spans in answers.items()}
        if not any(answers["train"]):
            raise UserError(f"{corpus}: no training answer is in its passage. Check the answers.")
    draws = {  # Seed 0 comes last, and so stands for every seed of an arm that is not random.
        paths.examples_file(study, corpus, arm, seed).name: (arm, seed)
        for arm in rewrites.arms
        for seed in [*rewrites.seeds, 0]
    }
    with atomic_folder(paths.examples(study, corpus)) as folder:
        for name, (arm, seed) in tqdm(draws.items(), "rewriting", delay=3):
            rewrite = partial(_rewrite_each_once, arm, rewrites.token, seed)
            tables = [
                _table_in_arm(rows, split, rewrite, training_groups, answers.get(split))
                for split, rows in splits.items()
            ]
            pq.write_table(pa.concat_tables(tables), folder / name)
    say(f"{corpus}: {about['examples']} examples in each of {', '.join(rewrites.arms)}")
    return about


def _with_near_duplicates(splits: dict[str, pa.Table], has_labels: bool) -> dict[str, pa.Table]:
    """Flag the test rows that are all but identical to a training one. A transfer has none."""
    if "train" not in splits:
        return splits
    train, test = (splits[split]["text"].to_pylist() for split in ("train", "test"))
    if has_labels:  # As in their groups, the numbers do not count.
        train, test = list(map(mask_numbers, train)), list(map(mask_numbers, test))
    flags = {"test": near_duplicates_of(list(dict.fromkeys(train)), test)}
    return {
        split: rows.append_column("near_duplicate", pa.array(flags.get(split, [False] * len(rows))))
        for split, rows in splits.items()
    }


def _labels_absent_from_test(corpus: str, test: pa.Table, about: dict[str, Any]) -> dict[str, Any]:
    absent = sorted(set(about["labels"]) - set(test["label"].to_pylist()))
    if not absent:
        return {}
    undefined = ", and F1, precision and recall are left out" if about["positive"] in absent else ""
    say(
        f"warning: {corpus}: no test row has the label {', '.join(absent)}. Accuracy says nothing "
        f"of it{undefined}. Add such rows, or choose another `split`."
    )
    return {"absent_from_test": absent}


def _answer_spans(rows: pa.Table) -> list[list[Span]]:
    """Find each question's answer: at its given offset, or wherever it occurs."""
    spans = []
    for row in rows.select(["text", "answers", "answer_start"]).to_pylist():
        answer, start = row["answers"][0][0], row["answer_start"]
        spans.append(
            find_answer(row["text"], answer) if start is None else [(start, start + len(answer))]
        )
    return spans


def _table_in_arm(
    rows: pa.Table,
    split: str,
    rewrite: Callable[[Sequence[str]], list[Rewritten]],
    training_groups: set[str],
    answers: list[list[Span]] | None,
) -> pa.Table:
    """Make one split's examples, with their texts rewritten and their answers' spans moved."""
    texts = rewrite(rows["text"].to_pylist())
    columns = {
        "id": rows["id"],
        "group": rows["group"],
        "split": pa.repeat(split, len(rows)),
        "text": pa.array([rewritten.text for rewritten in texts], pa.large_string()),
        "tokens": pa.array([rewritten.tokens for rewritten in texts], _SPANS),
    }
    if "near_duplicate" in rows.column_names:
        columns["near_duplicate"] = rows["near_duplicate"]
    if answers is None:
        leaked = [group in training_groups for group in rows["group"].to_pylist()]
        return pa.table({**columns, "gold": rows["label"], "leaked": leaked})
    questions = rewrite(rows["question"].to_pylist())
    moved_spans = [
        [map_span(span, text.old, text.new) for span in spans]
        for text, spans in zip(texts, answers, strict=True)
    ]
    columns |= {
        "question": [rewritten.text for rewritten in questions],
        "question_tokens": pa.array([rewritten.tokens for rewritten in questions], _SPANS),
        "spans": pa.array(moved_spans, _SPANS),
        "in_passage": [bool(spans) for spans in answers],
        "answers": rows["answers"],
        "original": rows["text"],
        "old": pa.array([rewritten.old for rewritten in texts], _SPANS),
        "new": pa.array([rewritten.new for rewritten in texts], _SPANS),
    }
    return pa.table(columns)


def _rewrite_each_once(arm: str, token: str, seed: int, texts: Sequence[str]) -> list[Rewritten]:
    """Rewrite each distinct text once: a passage can have many questions."""
    distinct = list(dict.fromkeys(texts))
    by_text = dict(zip(distinct, apply_arm(arm, distinct, token, seed), strict=True))
    return [by_text[text] for text in texts]

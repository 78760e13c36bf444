"""The mask stage of the masking study: the same rows, once for each arm."""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from tqdm import tqdm

from numbench.config.samples import Sample, Transfer
from numbench.io import paths
from numbench.io.errors import UserError, say
from numbench.io.files import atomic_folder, digest_text, read_json
from numbench.tasks.record import write_corpus_record
from numbench.text.arms import apply_arm
from numbench.text.rewrite import Rewritten, Span, map_span

_SPANS = pa.list_(pa.list_(pa.int64()))


def rewrite_corpus(study: str, corpus: str, sample: Sample, arms: list[str], token: str) -> None:
    """Write a corpus's examples once for each arm, with at most `sample` of them in a split."""
    rows, about = _read_prepared(corpus)
    splits = {
        split: _sample(rows.filter(pc.field("split") == split), most) for split, most in sample
    }
    about = _write_arms(study, corpus, splits, arms, token, about | {"available": about["rows"]})
    write_corpus_record(study, corpus, about, {"sample": sample.model_dump()}, arms[0])


def rewrite_transfer(name: str, transfer: Transfer, arms: list[str], token: str) -> None:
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
    test = {"test": _sample(rows, transfer.sample)}
    about = _write_arms("masking", name, test, arms, token, about)
    write_corpus_record("masking", name, about, {"transfer": transfer.model_dump()}, arms[0])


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
    if about["content"] == "passages":
        raise UserError(
            f"{corpus} has neither labels nor questions, which the masking study needs. "
            "Name its `label` column or its `content` in params.yaml."
        )
    return pq.read_table(folder / "rows.parquet"), about


def _sample(rows: pa.Table, most: int | None) -> pa.Table:
    """At most `most` rows, with each label's share kept, chosen by a hash."""
    if most is None or most >= len(rows):
        return rows
    by_label = defaultdict(list)
    for index, key in enumerate(rows["id"].to_pylist()):
        by_label[rows["label"][index].as_py()].append((digest_text("sample", key), index))
    ranked = sorted(
        (rank / len(members), index)
        for members in by_label.values()
        for rank, (_, index) in enumerate(sorted(members))
    )
    return rows.take(sorted(index for _, index in ranked[: max(most, len(by_label))]))


def _write_arms(
    study: str,
    corpus: str,
    splits: dict[str, pa.Table],
    arms: list[str],
    token: str,
    about: dict[str, Any],
) -> dict[str, Any]:
    """Write one table for each arm, and return `about` with their counts added."""
    about["examples"] = {split: len(rows) for split, rows in splits.items()}
    training_groups = set(splits["train"]["group"].to_pylist()) if "train" in splits else set()
    about["leaked"] = sum(group in training_groups for group in splits["test"]["group"].to_pylist())
    answers = {}
    if about["content"] == "questions":
        answers = {split: _answer_spans(rows) for split, rows in splits.items()}
        about["not_in_passage"] = {split: spans.count([]) for split, spans in answers.items()}
        if not any(answers["train"]):
            raise UserError(f"{corpus}: no training answer is in its passage. Check the answers.")
    with atomic_folder(paths.examples(study, corpus)) as folder:
        for arm in tqdm(arms, "rewriting", delay=3):
            tables = [
                _table_in_arm(rows, split, arm, token, training_groups, answers.get(split))
                for split, rows in splits.items()
            ]
            pq.write_table(pa.concat_tables(tables), folder / f"{arm}.parquet")
    say(f"{corpus}: {about['examples']} examples in each of {', '.join(arms)}")
    return about


def _answer_spans(rows: pa.Table) -> list[list[Span]]:
    """Where each question's answer stands: at its given offset, or wherever it occurs."""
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
    arm: str,
    token: str,
    training_groups: set[str],
    answers: list[list[Span]] | None,
) -> pa.Table:
    """One split's examples, with their texts rewritten and their answers' spans moved."""
    texts = _rewrite_each_once(arm, rows["text"].to_pylist(), token)
    columns = {
        "id": rows["id"],
        "group": rows["group"],
        "split": pa.repeat(split, len(rows)),
        "text": pa.array([rewritten.text for rewritten in texts], pa.large_string()),
        "tokens": pa.array([rewritten.tokens for rewritten in texts], _SPANS),
    }
    if answers is None:
        leaked = [group in training_groups for group in rows["group"].to_pylist()]
        return pa.table({**columns, "gold": rows["label"], "leaked": leaked})
    questions = _rewrite_each_once(arm, rows["question"].to_pylist(), token)
    moved_spans = [
        [map_span(span, text.old, text.new) for span in spans]
        for text, spans in zip(texts, answers, strict=True)
    ]
    columns |= {
        "arm": pa.repeat(arm, len(rows)),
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


def _rewrite_each_once(arm: str, texts: Sequence[str], token: str) -> list[Rewritten]:
    """Rewrite each distinct text once: a passage can have many questions."""
    distinct = list(dict.fromkeys(texts))
    by_text = dict(zip(distinct, apply_arm(arm, distinct, token), strict=True))
    return [by_text[text] for text in texts]

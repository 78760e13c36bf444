"""The mask stage of the masking study: the same rows, once for each arm."""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from tqdm import tqdm

from numbench.common import layout
from numbench.common.errors import UserError, say
from numbench.common.files import atomic_folder, digest_text, read_json, write_json
from numbench.common.settings import read_yaml, validated
from numbench.examples.settings import Sample, Transfer
from numbench.text.rewrite import Rewritten, Span, carry
from numbench.text.variants import apply_arm

_SPANS = pa.list_(pa.list_(pa.int64()))


def mask_corpus(study: str, corpus: str) -> None:
    settings = read_yaml()[study]
    entry = settings["corpora"][corpus]
    sample = validated(Sample, entry.get("sample", {}), f"{study}.corpora.{corpus}.sample")
    rows, about = _read_prepared(corpus)
    splits = {
        split: _sampled(rows.filter(pc.field("split") == split), most) for split, most in sample
    }
    arms = dict.fromkeys([*settings["train_arms"], *settings["test_arms"]])
    _write_arms(study, corpus, splits, list(arms), about | {"available": about["rows"]})


def mask_transfer(name: str) -> None:
    """The whole target, or a sample of it: an ordered test split has other shares of the labels."""
    settings = read_yaml()["masking"]
    transfer = validated(Transfer, settings["transfers"][name], f"masking.transfers.{name}")
    rows, about = _read_prepared(transfer.target)
    known = read_json(layout.prepared(transfer.source) / "about.json").get("labels", {})
    if not known or set(known) != set(about.get("labels", {})):
        raise UserError(
            f"params.yaml: masking.transfers.{name}: both corpora need the same labels, but they "
            f"have {list(known)} and {list(about.get('labels', {}))}."
        )
    about |= {"available": {"test": len(rows)}, "source": transfer.source}
    test = {"test": _sampled(rows, transfer.sample)}
    _write_arms("masking", name, test, settings["test_arms"], about)


def find_answer(passage: str, answer: str) -> list[Span]:
    """Every occurrence on word boundaries; in any letter case only if none has the same."""
    answer = answer.strip()
    pattern = rf"(?<!\w)(?<![0-9][.,](?=[0-9])){re.escape(answer)}(?!\w)(?!(?<=[0-9])[.,][0-9])"
    for flags in (re.NOFLAG, re.IGNORECASE):
        if spans := [match.span() for match in re.finditer(pattern, passage, flags)]:
            return spans
    return []


def _read_prepared(corpus: str) -> tuple[pa.Table, dict[str, Any]]:
    folder = layout.prepared(corpus)
    about = read_json(folder / "about.json")
    if about["content"] == "passages":
        raise UserError(
            f"{corpus} has neither labels nor questions, which the masking study needs. "
            "Name its `label` column or its `content` in params.yaml."
        )
    return pq.read_table(folder / "rows.parquet"), about


def _sampled(rows: pa.Table, most: int | None) -> pa.Table:
    """Stratified by label, in the order of a hash."""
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
    study: str, corpus: str, splits: dict[str, pa.Table], arms: list[str], about: dict[str, Any]
) -> None:
    token = read_yaml()[study]["token"]
    about["examples"] = {split: len(rows) for split, rows in splits.items()}
    trained = set(splits["train"]["group"].to_pylist()) if "train" in splits else set()
    about["leaked"] = sum(group in trained for group in splits["test"]["group"].to_pylist())
    answers = {}
    if about["content"] == "questions":
        answers = {split: _answer_spans(rows) for split, rows in splits.items()}
        about["not_in_passage"] = {split: spans.count([]) for split, spans in answers.items()}
        if not any(answers["train"]):
            raise UserError(f"{corpus}: no training answer is in its passage. Check the answers.")
    with atomic_folder(layout.examples(study, corpus)) as folder:
        for arm in tqdm(arms, "masking", delay=3):
            tables = [
                _in_arm(rows, split, arm, token, trained, answers.get(split))
                for split, rows in splits.items()
            ]
            pq.write_table(pa.concat_tables(tables), folder / f"{arm}.parquet")
    write_json(layout.results(study, corpus) / "corpus.json", about)
    say(f"{corpus}: {about['examples']} examples in each of {', '.join(arms)}")


def _answer_spans(rows: pa.Table) -> list[list[Span]]:
    spans = []
    for row in rows.select(["text", "answers", "answer_start"]).to_pylist():
        answer, start = row["answers"][0][0], row["answer_start"]
        spans.append(
            find_answer(row["text"], answer) if start is None else [(start, start + len(answer))]
        )
    return spans


def _in_arm(
    rows: pa.Table,
    split: str,
    arm: str,
    token: str,
    trained: set[str],
    answers: list[list[Span]] | None,
) -> pa.Table:
    texts = _rewritten(arm, rows["text"].to_pylist(), token)
    columns = {
        "id": rows["id"],
        "group": rows["group"],
        "split": pa.repeat(split, len(rows)),
        "text": pa.array([each.text for each in texts], pa.large_string()),
        "tokens": pa.array([each.tokens for each in texts], _SPANS),
    }
    if answers is None:
        leaked = [group in trained for group in rows["group"].to_pylist()]
        return pa.table({**columns, "gold": rows["label"], "leaked": leaked})
    questions = _rewritten(arm, rows["question"].to_pylist(), token)
    carried = [
        [carry(span, text.old, text.new) for span in spans]
        for text, spans in zip(texts, answers, strict=True)
    ]
    columns |= {
        "arm": pa.repeat(arm, len(rows)),
        "question": [each.text for each in questions],
        "question_tokens": pa.array([each.tokens for each in questions], _SPANS),
        "spans": pa.array(carried, _SPANS),
        "in_passage": [bool(spans) for spans in answers],
        "answers": rows["answers"],
        "original": rows["text"],
        "old": pa.array([each.old for each in texts], _SPANS),
        "new": pa.array([each.new for each in texts], _SPANS),
    }
    return pa.table(columns)


def _rewritten(arm: str, texts: Sequence[str], token: str) -> list[Rewritten]:
    """A passage is rewritten once, however many questions it has."""
    distinct = list(dict.fromkeys(texts))
    by_text = dict(zip(distinct, apply_arm(arm, distinct, token), strict=True))
    return [by_text[text] for text in texts]

"""The prepare stage: rows become one table, with stable ids and splits."""

import html
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from tqdm import tqdm

from numbench.config.corpora import Corpus, CorpusFile, CorpusOptions
from numbench.corpora.generated import GENERATORS, generate
from numbench.corpora.hub import read_hub_data
from numbench.corpora.near_duplicates import merge_groups
from numbench.corpora.readers import READERS
from numbench.corpora.rows import Dropped, Row, duplicate_key
from numbench.corpora.splits import SPLITS, split_by_hash, split_in_order, split_stratified
from numbench.io import paths
from numbench.io.errors import UserError, say, suggest
from numbench.io.files import atomic_folder, digest_text, read_json, write_json
from numbench.text import mask_numbers

_COLUMNS = {
    "text": pa.large_string(),
    "label": pa.string(),
    "question": pa.string(),
    "answers": pa.list_(pa.list_(pa.string())),
    "answer_start": pa.int64(),
}
_LARGEST_CLUSTER = 0.1  # Of the rows: the validation split of passages is no larger.
_ENTITY = re.compile(r"&#?\w+;")


def prepare_corpus(name: str, corpus: Corpus) -> None:
    """Read a downloaded corpus, and write it as a prepared table."""
    folder = paths.raw(name)
    sources = read_json(folder / "sources.json")
    about = {
        "generated": any(source["reader"] in GENERATORS for source in sources.values()),
        "credits": [f"{source['credit']} ({source['licence']})" for source in sources.values()],
    }
    if corpus.hub:
        content = "labels" if corpus.hub.label else "passages"
        about["credits"] = [f"{corpus.hub.id} at {corpus.hub.revision}"]
        write_prepared(name, read_hub_data(folder), content, corpus, about)
    else:
        rows = read_rows(sources, corpus.content, lambda source, file: folder / source / file)
        write_prepared(name, rows, corpus.content, corpus, about)


def read_rows(
    sources: dict[str, Any], content: str, path_of: Callable[[str, str], Path]
) -> Iterator[Row | Dropped]:
    """The rows of entries of corpora.yaml. `path_of` finds a source's file by its name."""
    for name, source in sources.items():
        if source["reader"] in GENERATORS:
            yield from generate(source["reader"])
        for file in source["files"]:
            yield from READERS[source["reader"]][content](path_of(name, file["name"]))


def tabulate_rows(
    name: str, read: Iterable[Row | Dropped], content: str, settings: CorpusOptions
) -> tuple[pa.Table, Counter[str]]:
    """Give each usable row an id, a group and a split, and count the others by their reason."""
    rows, dropped = usable_rows(read, content, settings)
    groups = [_group(row, content) for row in rows]
    if settings.split == "clustered":
        groups = merge_groups([_compared_text(row, content) for row in rows], groups)
    splits = _splits(name, rows, groups, content, settings)
    if settings.split == "given":
        rows, groups, splits = _without_leaks(rows, groups, splits, dropped)
    keys = {"id": _stable_ids(rows), "group": groups, "split": splits}
    columns = {name: pa.array(values, pa.string()) for name, values in keys.items()} | {
        column: pa.array([getattr(row, column) for row in rows], kind)
        for column, kind in _COLUMNS.items()
    }
    return pa.table(columns), dropped


def with_best_split(file: CorpusFile, read: Sequence[Row | Dropped], content: str) -> CorpusFile:
    """A new corpus keeps its near-duplicates in one split, unless they join too much of it."""
    clustered = file.model_copy(update={"split": "clustered"})
    apart, joined = (
        Counter(tabulate_rows(file.path, read, content, settings)[0]["group"].to_pylist())
        for settings in (file, clustered)
    )
    largest = _LARGEST_CLUSTER * apart.total()
    if all(size <= max(apart[key], largest) for key, size in joined.items()):
        return clustered
    say(f"{file.path}: too many texts are near-duplicates of each other to keep them in one split.")
    return file


def write_prepared(
    name: str,
    read: Iterable[Row | Dropped],
    content: str,
    settings: CorpusOptions,
    about: dict[str, Any],
) -> None:
    """Write a corpus's table, and what is known of it. One that cannot be trained on is refused."""
    table, dropped = tabulate_rows(name, read, content, settings)
    splits = table["split"].to_pylist()
    sizes = {split: splits.count(split) for split in SPLITS}
    if not all(sizes.values()):
        raise UserError(f"{name} is too small: its splits have {sizes} rows. Add distinct texts.")
    about = about | {
        "content": content,
        **settings.model_dump(include={"note", "split", "entities"}),
        "rows_read": len(table) + dropped.total(),
        "dropped": dict(sorted(dropped.items())),
        "rows": sizes,
        "settings": {"corpus": settings.recorded()},
    }
    if content == "labels":
        about |= _describe_labels(name, table["label"].to_pylist(), splits, settings.positive)
    with atomic_folder(paths.prepared(name)) as folder:
        pq.write_table(table, folder / "rows.parquet")
        write_json(folder / "about.json", about)
    say(f"{name}: kept {sizes}; dropped {about['dropped'] or 'none'}")


def usable_rows(
    read: Iterable[Row | Dropped], content: str, settings: CorpusOptions
) -> tuple[list[Row], Counter[str]]:
    """The rows to keep, and how many were dropped for each reason."""
    rows, seen = [], set()
    dropped: Counter[str] = Counter()
    for row in tqdm(read, desc="reading", unit=" rows", delay=3, mininterval=2):
        if isinstance(row, Dropped):
            dropped[row.reason] += 1
        elif not row.text.strip():
            dropped["no text"] += 1
        elif content == "labels" and not row.label:
            dropped["no label"] += 1
        elif row.group and (key := duplicate_key(row.text)) in seen:
            dropped["repeats an earlier passage"] += 1  # It could lie in another group.
        else:
            if row.group:
                seen.add(key)
            if settings.entities == "decoded" and content != "questions":
                row = row._replace(
                    text=_ENTITY.sub(lambda match: html.unescape(match[0]), row.text)
                )
            rows.append(row)
    return rows, dropped


def _group(row: Row, content: str) -> str:
    """The key of the rows that must share a split."""
    return digest_text(row.group or duplicate_key(_compared_text(row, content)))


def _compared_text(row: Row, content: str) -> str:
    """Labelled texts count without their numbers."""
    return mask_numbers(row.text) if content == "labels" else row.text


def _splits(
    name: str, rows: list[Row], groups: list[str], content: str, settings: CorpusOptions
) -> list[str]:
    if settings.split == "ordered":
        return split_in_order(len(rows), content)
    if settings.split == "given":
        if {row.split for row in rows} != set(SPLITS):
            raise UserError(f"{name} has no three splits of its own. Set `split: grouped`.")
        return [str(row.split) for row in rows]
    if content == "labels":
        return split_stratified(groups, [row.label for row in rows])
    return split_by_hash(groups, content)


def _without_leaks(
    rows: list[Row], groups: list[str], splits: list[str], dropped: Counter[str]
) -> tuple[list[Row], list[str], list[str]]:
    """Keep each group in the first split that has it, and drop it from the later ones."""
    home: dict[str, str] = {}
    for split in SPLITS[::-1]:
        home |= {group: split for group, own in zip(groups, splits, strict=True) if own == split}
    kept = [index for index, group in enumerate(groups) if home[group] == splits[index]]
    if len(kept) < len(rows):
        dropped["also in an earlier split"] = len(rows) - len(kept)
    return [rows[at] for at in kept], [groups[at] for at in kept], [splits[at] for at in kept]


def _describe_labels(
    name: str, of_rows: list[str], splits: list[str], positive: str | None
) -> dict[str, Any]:
    """Count the labels and choose the positive one: by default, the rarer of two."""
    counts = Counter(of_rows)
    labels = sorted(counts)
    if len(labels) < 2:
        raise UserError(f"{name} has one class, '{labels[0]}'. Classification needs two or more.")
    trained = {label for label, split in zip(of_rows, splits, strict=True) if split == "train"}
    if missing := sorted(set(labels) - trained):
        raise UserError(
            f"{name}: no training row has the label '{missing[0]}'. Set `split: grouped`."
        )
    if positive is not None and positive not in labels:
        raise UserError(f"{name} has no label '{positive}'. {suggest(positive, labels)}")
    if positive is None and len(labels) == 2:
        positive = min(reversed(labels), key=counts.__getitem__)
    return {"labels": {label: counts[label] for label in labels}, "positive": positive}


def _stable_ids(rows: list[Row]) -> list[str]:
    """Make ids from the content, so that a row keeps its id when others come or go."""
    repeats: Counter[str] = Counter()
    ids = []
    for row in rows:
        key = digest_text(row.text, row.question)
        ids.append(f"{key}_{repeats[key]}" if key in repeats else key)
        repeats[key] += 1
    return ids

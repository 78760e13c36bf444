"""The prepare stage: turn a corpus's rows into one table, with stable ids and splits."""

import html
import re
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import compress
from pathlib import Path
from typing import Any, NotRequired, TypedDict

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from numbench.config.corpora import Corpus, CorpusFile, CorpusOptions
from numbench.corpora.clusters import merge_groups
from numbench.corpora.generated import GENERATORS, generate
from numbench.corpora.hub import read_hub_data
from numbench.corpora.notations import find_notation, plain_rows, texts_of
from numbench.corpora.readers import READERS
from numbench.corpora.rows import Dropped, Row, duplicate_key, with_progress
from numbench.corpora.splits import (
    SPLITS,
    can_be_given,
    complete_splits,
    split_groups,
    split_in_order,
)
from numbench.io import paths
from numbench.io.errors import UserError, say, suggest
from numbench.io.files import atomic_folder, digest_text, read_json, write_json
from numbench.io.spool import Spool
from numbench.text import mask_numbers
from numbench.text.labels import label_key

_COLUMNS = {
    "text": pa.large_string(),
    "label": pa.string(),
    "question": pa.string(),
    "answers": pa.list_(pa.list_(pa.string())),
    "answer_start": pa.int64(),
}
_LARGEST_CLUSTER = 0.1  # Of the rows: the validation split of passages is no larger.
_ROW_GROUP = 2**16
_ENTITY = re.compile(r"&#?\w+;")


class Origin(TypedDict, total=False):
    """Where a corpus came from, as captions state it."""

    generated: bool
    credits: list[str]


class PreparedRecord(Origin):
    """The content of a prepared corpus's about.json."""

    content: str  # `passages`, `labels` or `questions`.
    note: str
    marks: NotRequired[Sequence[str]]
    split: str  # How it was split, such as `grouped`.
    entities: str | None  # Whether HTML entities are `decoded` or left `escaped`.
    rows_read: int
    dropped: dict[str, int]  # By reason.
    rows: dict[str, int]  # By split.
    settings: dict[str, dict[str, Any]]  # Under `corpus`, the options that params.yaml gave it.
    labels: NotRequired[dict[str, int]]  # The number of rows with each label.
    positive: NotRequired[str | None]


def prepare_corpus(name: str, corpus: Corpus) -> None:
    """Read a downloaded corpus, and write it as a prepared table."""
    folder = paths.raw(name)
    sources = read_json(folder / "sources.json")
    origin: Origin = {
        "generated": any(source["reader"] in GENERATORS for source in sources.values()),
        "credits": [f"{source['credit']} ({source['licence']})" for source in sources.values()],
    }
    if corpus.hub:
        content = "labels" if corpus.hub.label else "passages"
        origin["credits"] = [f"{corpus.hub.id} at {corpus.hub.revision}"]
        written = Spool(read_hub_data(folder))
        notation = find_notation(texts_of(written), name, corpus.hub.locale)
        rows = plain_rows(written, notation, corpus.entities == "escaped")
        write_prepared(name, rows, content, corpus, origin)
    else:
        rows = read_source_rows(
            sources, corpus.content, lambda source, file: folder / source / file
        )
        write_prepared(name, rows, corpus.content, corpus, origin)


def read_source_rows(
    sources: dict[str, Any], content: str, path_of: Callable[[str, str], Path]
) -> Iterator[Row | Dropped]:
    """Yield the rows of sources in corpora.yaml. `path_of(source, name)` locates a file."""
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
    groups = [_group(row, content) for row in with_progress(rows, "grouping")]
    if settings.split == "clustered":
        clusters = merge_groups((_compared_text(row, content) for row in rows), groups)
        splits = _split_clusters(name, rows, groups, clusters, content)
        groups = clusters
        del clusters
    else:
        splits = _splits(name, rows, groups, content, settings)
    if settings.split == "given":
        rows, groups, splits = _without_leaks(rows, groups, splits, dropped)
    columns = {"group": pa.array(groups, pa.string()), "split": pa.array(splits, pa.string())}
    del groups, splits  # As Python's strings, they can take more memory than the text.
    columns = {"id": _stable_ids(rows)} | columns
    pieces: dict[str, list[pa.Array]] = {column: [] for column in _COLUMNS}
    for block in rows.blocks():
        for column, kind in _COLUMNS.items():
            pieces[column].append(pa.array([getattr(row, column) for row in block], kind))
    return pa.table(columns | {key: pa.chunked_array(x) for key, x in pieces.items()}), dropped


def with_best_split(file: CorpusFile, read: Iterable[Row | Dropped], content: str) -> CorpusFile:
    """Return `file` with `split: given` if its rows have usable splits and the user set none."""
    if "split" in file.model_fields_set:
        return file
    rows, _ = usable_rows(read, content, file)
    own = {row.split for row in rows}
    if can_be_given(own):
        return file.model_copy(update={"split": "given"})
    if own != {None} and own:
        names = ", ".join(sorted(repr(split or "") for split in own)[:5])
        say(f"{file.path}: its usable rows' splits are {names}, so it is split afresh.")
    return file


def write_prepared(
    name: str,
    read: Iterable[Row | Dropped],
    content: str,
    settings: CorpusOptions,
    origin: Origin,
) -> None:
    """Write a corpus's rows.parquet and about.json. Refuse a corpus too small to train on."""
    table, dropped = tabulate_rows(name, read, content, settings)
    counts = _count(table["split"])
    sizes = {split: counts[split] for split in SPLITS}
    if settings.split == "clustered":
        _refuse_one_template(name, table, content)
    if not all(sizes.values()):
        raise UserError(
            f"{name} is too small: its splits have {sizes} rows. Add distinct texts. If they "
            "lie in a few groups, set --group (`group` in params.yaml) to none."
        )
    about: PreparedRecord = {
        **origin,
        "content": content,
        "note": settings.note,
        "split": settings.split,
        "entities": settings.entities,
        "rows_read": len(table) + dropped.total(),
        "dropped": dict(sorted(dropped.items())),
        "rows": sizes,
        "settings": {"corpus": settings.recorded()},
    }
    if settings.marks is not None:
        about["marks"] = settings.marks
    if content == "labels":
        about["labels"], about["positive"] = _describe_labels(name, table, settings.positive)
    with atomic_folder(paths.prepared(name)) as folder:
        pq.write_table(table, folder / "rows.parquet", row_group_size=_ROW_GROUP)
        write_json(folder / "about.json", about)
    say(f"{name}: kept {sizes}; dropped {about['dropped'] or 'none'}")


def usable_rows(
    read: Iterable[Row | Dropped], content: str, settings: CorpusOptions
) -> tuple[Spool[Row], Counter[str]]:
    """Return the rows to keep, and the number dropped for each reason."""
    rows, seen = Spool[Row](), set[int]()
    dropped: Counter[str] = Counter()
    for row in with_progress(read, "checking"):
        if isinstance(row, Dropped):
            dropped[row.reason] += 1
        elif not row.text.strip():
            dropped["no text"] += 1
        elif content == "labels" and not row.label:
            dropped["no label"] += 1
        elif row.group and (key := hash((duplicate_key(row.text), row.question))) in seen:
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


def _count(column: pa.ChunkedArray) -> Counter[str]:
    return Counter({each["values"]: each["counts"] for each in column.value_counts().to_pylist()})


def _group(row: Row, content: str) -> str:
    """Return a key that is equal for rows that must share a split."""
    return digest_text(row.group or duplicate_key(_compared_text(row, content)))


def _compared_text(row: Row, content: str) -> str:
    """Return the text by which duplicates are found. A labelled text's numbers are masked."""
    return mask_numbers(row.text) if content == "labels" else row.text


def _splits(
    name: str, rows: Spool[Row], groups: list[str], content: str, settings: CorpusOptions
) -> list[str]:
    """Assign each row a split, in the way that `settings.split` names."""
    if settings.split == "ordered":
        return split_in_order(len(rows), content)
    labels = [row.label and sys.intern(row.label) for row in rows]
    if settings.split != "given":
        return split_groups(groups, labels, content)
    given = [sys.intern(row.split or "") for row in rows]
    if not can_be_given(own := set(given)):
        raise UserError(
            f"{name} has the splits {', '.join(map(repr, sorted(own)[:5]))}, and needs train with "
            "validation or test. Mend them, or set `split: grouped`."
        )
    if own == set(SPLITS):
        return given
    (held_out,) = own - {"train"}
    say(f"{name}: its {held_out} split is tested on, and a part of train serves for validation.")
    return complete_splits(given, groups, labels, content)


def _split_clusters(
    name: str, rows: Spool[Row], groups: list[str], clusters: list[str], content: str
) -> list[str]:
    """Assign splits to whole clusters. One too large for a held-out split goes to training."""
    labels = [row.label and sys.intern(row.label) for row in rows]
    joined = {cluster for cluster, group in zip(clusters, groups, strict=True) if cluster != group}
    sizes = Counter(cluster for cluster in clusters if cluster in joined)
    giants = {cluster for cluster, size in sizes.items() if size > _LARGEST_CLUSTER * len(rows)}
    if not giants:
        return split_groups(clusters, labels, content)
    is_free = [cluster not in giants for cluster in clusters]
    say(
        f"{name}: {is_free.count(False):,} of {len(rows):,} rows lie in large clusters of "
        "near-duplicates, which are kept out of validation and test."
    )
    free = list(compress(clusters, is_free))
    placed = iter(split_groups(free, list(compress(labels, is_free)), content) if free else [])
    return [next(placed) if is_placed else "train" for is_placed in is_free]


def _refuse_one_template(name: str, table: pa.Table, content: str) -> None:
    """Refuse a corpus in which one cluster of near-duplicates leaves too few rows to test on."""
    tested = table["label"].filter(pc.equal(table["split"], "test"))
    lacks_a_class = content == "labels" and len(_count(tested)) < 2 <= len(_count(table["label"]))
    if lacks_a_class or len(_count(table["split"])) < len(SPLITS):
        largest, size = next(iter(_count(table["group"]).most_common(1)), ("", 0))
        texts = table["text"].filter(pc.equal(table["group"], largest))[:_ROW_GROUP].to_pylist()
        distinct = {_group(Row(text), content) for text in texts}
        if size > _LARGEST_CLUSTER * len(table) and len(distinct) > 1:
            raise UserError(
                f"{name}: {size:,} of its {len(table):,} rows are near-duplicates or one group, "
                "which leaves too few to test on. Add distinct texts, or set --group (`group` in "
                "params.yaml) to none. To let near-duplicates cross the splits, set --split "
                "(`split`) to grouped."
            )


def _without_leaks(
    rows: Spool[Row], groups: list[str], splits: list[str], dropped: Counter[str]
) -> tuple[Spool[Row], list[str], list[str]]:
    """Keep each group in the first split that has it, and drop it from the later ones."""
    home: dict[str, str] = {}
    for split in SPLITS[::-1]:
        home.update((x, split) for x, own in zip(groups, splits, strict=True) if own == split)
    kept = [home[group] == split for group, split in zip(groups, splits, strict=True)]
    if not all(kept):
        dropped["also in an earlier split"] = kept.count(False)
    return Spool(compress(rows, kept)), list(compress(groups, kept)), list(compress(splits, kept))


def _describe_labels(
    name: str, table: pa.Table, positive: str | None
) -> tuple[dict[str, int], str | None]:
    """Count the labels and choose the positive one: by default, the rarer of two."""
    counts = _count(table["label"])
    labels = sorted(counts)
    if len(labels) < 2:
        raise UserError(f"{name} has one class, '{labels[0]}'. Classification needs two or more.")
    trained = _count(table["label"].filter(pc.equal(table["split"], "train")))
    if missing := sorted(counts.keys() - trained.keys()):
        raise UserError(
            f"{name}: no training row has the label '{missing[0]}'. Set `split: grouped`."
        )
    if positive is not None and positive not in labels:
        positive = {label_key(label): label for label in labels}.get(label_key(positive), positive)
    if positive is not None and positive not in labels:
        raise UserError(f"{name} has no label '{positive}'. {suggest(positive, labels)}")
    if positive is None and len(labels) == 2:
        positive = min(reversed(labels), key=counts.__getitem__)
    return {label: counts[label] for label in labels}, positive


def _stable_ids(rows: Spool[Row]) -> pa.Array:
    """Make ids from the content, so that a row keeps its id when others come or go."""
    keys = np.fromiter((digest_text(row.text, row.question) for row in rows), "S16", len(rows))
    ordered = np.sort(keys)
    repeats = dict.fromkeys(ordered[1:][ordered[1:] == ordered[:-1]].tolist(), 0)
    ids = []
    for key in keys:
        ids.append(f"{key.decode()}_{repeats[key]}" if repeats.get(key) else key.decode())
        if key in repeats:
            repeats[key] += 1
    return pa.array(ids, pa.string())

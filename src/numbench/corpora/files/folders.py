"""Read a folder, which holds either the shards of one table or a text in each file."""

import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from tqdm import tqdm

from numbench.corpora.files.documents import read_document
from numbench.corpora.files.sheet import Sheet, cell_at, column_key
from numbench.corpora.files.unpacking import UnpackedFile, Unpacker, is_shown, suffix_of
from numbench.corpora.splits import SPLITS, split_named
from numbench.io.errors import UserError, say

_TABLES = (".csv", ".tsv", ".tab", ".json", ".jsonl", ".ndjson", ".parquet", ".xlsx")
# What the Hub, Spark and people put beside the shards.
_ABOUT = re.compile(
    r"(readme|licen[cs]e|citation)\b.*|_\w+|(dataset_(infos?|dict)|state)\.json", re.IGNORECASE
)


def folder_sheet(
    folder: UnpackedFile,
    unpacker: Unpacker,
    encoding: str | None,
    read: Callable[[UnpackedFile], Sheet],
) -> Sheet:
    """Read a folder as shards if it has one file, or mostly tables. `read` reads a shard."""
    files = [file.relative_to(folder.path) for file in _files_in(folder.path)]
    if not files:
        raise UserError(f"{folder.name} holds no files. Check that it was copied whole.")

    def opened(chosen: list[Path], why_not: str) -> Iterator[UnpackedFile]:
        if others := sorted({*files} - {*chosen}):
            say(f"{folder.name}: passed over {len(others)} files {why_not}, such as {others[0]}.")
        for file in tqdm(chosen, "reading", unit=" files", delay=3):
            yield unpacker.open(folder.path / file, f"{folder.name}/{file}")

    data = [file for file in files if not _ABOUT.fullmatch(file.name)]
    shards = data if len(data) == 1 else list(filter(_is_shard, data))
    if shards and 2 * len(shards) >= len(data):
        return _join(
            folder.name,
            map(read, opened(shards, "that are no shards")),
            _columns_from_paths(shards),
        )
    nested = [file for file in files if len(file.parts) > 1]
    implied = dict(zip(nested, _columns_from_paths(nested), strict=True))
    chosen = [file for file in nested if "folder" in implied[file]] or nested or files
    names = {"folder": "label", "split": "split"}
    columns = [name for name in names if name in implied.get(chosen[0], {})]
    sheet = Sheet(folder.name, ["text", *map(names.__getitem__, columns)], "file")
    for at, file in enumerate(opened(chosen, "that lie in no label's folder")):
        text = read_document(file, encoding)
        sheet.add(at + 1, [text, *(implied[chosen[at]][name] for name in columns)])
    return sheet


def _files_in(folder: Path) -> Iterator[Path]:
    for entry in sorted(filter(is_shown, folder.iterdir())):
        if entry.is_dir() and not entry.is_symlink():
            yield from _files_in(entry)
        elif entry.is_dir() or not entry.exists():
            raise UserError(f"{entry} is a link to a folder, or to nothing. Put the files there.")
        else:
            yield entry


def _is_shard(file: Path) -> bool:
    stem = file.name.partition(".")[0]
    is_named_so = split_named(stem) in SPLITS or re.match(r"part-(\w-)?[0-9]{5}", stem)
    return suffix_of(file.name) in _TABLES or bool(is_named_so)


def _columns_from_paths(files: list[Path]) -> list[dict[str, str]]:
    """Return the columns that each file's path implies: `split`, `folder`, any `key=value`.

    `train` is a split only where every path has one. Beside `car` and `bus`, it is a label.
    """
    splits = [_split_in(file) for file in files]
    found = []
    for file, split in zip(files, splits, strict=True):
        folders = list(file.parts[:-1])
        columns = dict(part.split("=", 1) for part in folders if "=" in part and _is_shard(file))
        if None not in splits:
            columns.setdefault("split", str(split))
            folders = [part for part in folders if split_named(part) not in SPLITS]
        if folders and folders[0].partition("=")[0] not in columns.keys() - {folders[0]}:
            columns["folder"] = folders[0]
        found.append(columns)
    return found


def _split_in(file: Path) -> str | None:
    words = re.findall(r"[^\W\d_]+", file.name) if _is_shard(file) else []
    names = map(split_named, [*file.parts[:-1], *words])
    return next((name for name in names if name in SPLITS), None)


def _join(name: str, shards: Iterable[Sheet], implied: list[dict[str, str]]) -> Sheet:
    """Put the shards' rows under one header. A shard may lack columns, but not differ in them."""
    whole = Sheet(name, [])
    keys: list[str] = []
    first: Sheet | None = None
    for shard, of_path in zip(shards, implied, strict=True):
        first = first or shard
        _require_alike(first, shard)
        own = [column_key(column) for column in shard.columns]
        given = {column_key(key): value for key, value in of_path.items()}
        for key, column in zip([*own, *given], [*shard.columns, *of_path], strict=False):
            if key not in keys:
                keys.append(key)
                whole.columns.append(column)
        sources = [own.index(key) if key in own else None for key in keys]
        start = len(whole.records)
        whole.shards.append((start, shard.name, shard.unit))
        whole.spilled |= {start + row: keys.index(own[at]) for row, at in shard.spilled.items()}
        whole.overlong += [start + row for row in shard.overlong]
        for number, cells in shard.records:
            row = zip(keys, sources, strict=True)
            whole.add(
                number, [given.get(key) if at is None else cell_at(cells, at) for key, at in row]
            )
    return whole


def _require_alike(first: Sheet, other: Sheet) -> None:
    ours, theirs = ({*map(column_key, sheet.columns)} for sheet in (first, other))
    if len(theirs) < len(other.columns):
        raise UserError(f"{other.name} has two columns of one name. Rename one.")
    have_optional_keys = first.unit == other.unit == "record" and 2 * len(ours & theirs) > len(ours)
    if not (ours <= theirs or theirs <= ours or have_optional_keys):
        raise UserError(
            f"{other.name} has the columns {', '.join(other.columns)}, but {first.name} has "
            f"{', '.join(first.columns)}. Name one file, or keep only one table's shards there."
        )

"""Read a column of labels, which may have several spellings, lie in lists, or be missing."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from numbench.corpora.files.sheet import Sheet, as_list, as_text, cell_at
from numbench.io.errors import UserError, say
from numbench.text.labels import label_key, plain_label

# `NA` and `None` are not here: they are North America, and a class.
_MISSING = {"null", "nan", "#n/a", "<na>", "\\n"}
_HIDDEN = "-1"


def _labels_in(cell: Any) -> list[str]:
    """Return the distinct labels that a cell holds, which is usually one."""
    listed = as_list(cell)
    labels = (plain_label(as_text(each)) for each in ([cell] if listed is None else listed))
    return list(dict.fromkeys(filter(None, labels)))


def read_labels(sheet: Sheet, column: int, splits: list[str | None]) -> Iterator[str | None]:
    """Yield each row's label in its commonest spelling, or None. Print what was changed."""
    counts: Counter[str] = Counter()
    splits_with_hidden = set()
    for label, split in zip(_single_labels(sheet, column), splits, strict=True):
        counts[label] += 1
        if label == _HIDDEN:
            splits_with_hidden.add(split)
    is_hidden = splits_with_hidden == {"test"} or counts.keys() == {_HIDDEN}
    spelling: dict[str, str] = {}
    meaning: dict[str, str | None] = {"": None}
    for label, count in counts.most_common():
        if label.casefold() in _MISSING or (label == _HIDDEN and is_hidden):
            say(f"{sheet.name}: {count} rows have the label '{label}', which counts as none.")
            meaning[label] = None
        elif label:
            meaning[label] = spelling.setdefault(label_key(label), label)
            if meaning[label] != label:
                say(f"{sheet.name}: the label '{label}' is read as '{meaning[label]}'.")
    if sheet.unit == "line" or sheet.shards:
        _refuse_moved_label(sheet, column, counts)
    return map(meaning.__getitem__, _single_labels(sheet, column))


def _single_labels(sheet: Sheet, column: int) -> Iterator[str]:
    for row, labels in enumerate(map(_labels_in, sheet.column(column))):
        if len(labels) > 1:
            raise UserError(
                f"{sheet.place(row)} has several labels ({', '.join(labels[:5])}). Keep one a row, "
                "or set --label (`label` in params.yaml) to another column, or to none."
            )
        yield labels[0] if labels else ""


def _refuse_moved_label(sheet: Sheet, column: int, counts: Counter[str]) -> None:
    """Refuse a row whose label is unique, if a stray separator seems to have put it there.

    The sign is a field too many, or a usual label in the next column, which otherwise has none.
    """
    if 1 not in counts.values():
        return
    overlong, moved, followed = {*sheet.overlong}, [], 0
    for row, (_, cells) in enumerate(sheet.records):
        label, following = (as_text(cell_at(cells, at)).strip() for at in (column, column + 1))
        is_alone, is_followed = counts[label] == 1, bool(following) and counts[following] > 1
        if is_alone and row in overlong:
            raise sheet.stray_separator(row)
        if is_alone and is_followed:
            moved.append((row, label, following))
        if is_followed:
            followed += 1
    if moved and followed == len(moved):
        row, label, following = moved[0]
        sign = f"has {label[:40]!r} for its label, and {following!r} in the next column"
        raise sheet.stray_separator(row, sign)

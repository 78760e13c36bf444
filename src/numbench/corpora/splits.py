"""Training, validation and test splits."""

from bisect import bisect_right
from collections.abc import Sequence, Set

import numpy as np

from numbench.io.files import digest_text

SPLITS = ("train", "validation", "test")
_SPLIT_ENDS = {"passages": (0.7, 0.8), "labels": (0.6, 0.8), "questions": (0.6, 0.8)}
_OTHER_NAMES = {
    "training": "train",
    **dict.fromkeys(["dev", "development", "val", "valid"], "validation"),
    "testing": "test",
}


def split_named(name: str) -> str:
    """Normalise a split's name, such as `dev` to `validation`. Others are only lower-cased."""
    return _OTHER_NAMES.get(name.lower(), name.lower())


def _split_at(place: float, content: str) -> str:
    return SPLITS[bisect_right(_SPLIT_ENDS[content], place)]


def split_in_order(count: int, content: str) -> list[str]:
    """Cut the rows in file order, as the masking paper does. Duplicates leak across it."""
    ends = [int(count * end) for end in _SPLIT_ENDS[content]]
    return [SPLITS[bisect_right(ends, index)] for index in range(count)]


def split_by_hash(groups: Sequence[str], content: str) -> list[str]:
    """Assign each group a split by its hash, so that the split depends on no other row."""
    return [_split_at(int(digest_text("split", group), 16) / 2**64, content) for group in groups]


def split_stratified(groups: Sequence[str], labels: Sequence[str | None]) -> list[str]:
    """Fill each label's share of each split with whole groups, in their hashes' order.

    A group with several labels counts under that of its last row.
    """
    _, group_of, sizes = np.unique(np.array(groups, "S"), return_inverse=True, return_counts=True)
    numbers = {label: number for number, label in enumerate(dict.fromkeys(labels))}
    label_of = np.empty(len(sizes), int)
    label_of[group_of] = [numbers[label] for label in labels]
    places = np.empty(len(sizes))
    by_label = np.argsort(label_of, kind="stable")
    for members in np.split(by_label, np.flatnonzero(np.diff(label_of[by_label])) + 1):
        places[members] = (np.cumsum(sizes[members]) - sizes[members]) / sizes[members].sum()
    return [SPLITS[at] for at in np.searchsorted(_SPLIT_ENDS["labels"], places, "right")[group_of]]


def split_groups(groups: Sequence[str], labels: Sequence[str | None], content: str) -> list[str]:
    """Assign splits to whole groups: stratified for labelled texts, and otherwise by hash."""
    if content == "labels":
        return split_stratified(groups, labels)
    return split_by_hash(groups, content)


def can_be_given(splits: Set[str | None]) -> bool:
    """Return whether a source's own splits can be used: it has train, and validation or test."""
    return {"train"} < splits <= {*SPLITS}


def complete_splits(
    given: Sequence[str], groups: Sequence[str], labels: Sequence[str | None], content: str
) -> list[str]:
    """Make three splits from two: test on the held-out one, and validate on part of train."""
    trained = [at for at, split in enumerate(given) if split == "train"]
    parts = split_groups([groups[at] for at in trained], [labels[at] for at in trained], content)
    splits = ["test"] * len(given)
    for at, part in zip(trained, parts, strict=True):
        splits[at] = "validation" if part == "validation" else "train"
    return splits

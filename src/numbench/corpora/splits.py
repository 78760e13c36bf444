"""Training, validation and test splits."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from numbench.io.files import digest_text

SPLITS = ("train", "validation", "test")
_SPLIT_ENDS = {"passages": (0.7, 0.8), "labels": (0.6, 0.8), "questions": (0.6, 0.8)}
_OTHER_NAMES = {
    "training": "train",
    **dict.fromkeys(["dev", "val", "valid"], "validation"),
    "testing": "test",
}


def split_named(name: str) -> str:
    """Our name for a source's split. A name that is not known comes back in lower case."""
    return _OTHER_NAMES.get(name.lower(), name.lower())


def _split_at(place: float, content: str) -> str:
    return SPLITS[sum(place >= end for end in _SPLIT_ENDS[content])]


def split_in_order(count: int, content: str) -> list[str]:
    """Cut the rows in file order, as the masking paper does. Duplicates leak across it."""
    ends = [int(count * end) for end in _SPLIT_ENDS[content]]
    return [SPLITS[sum(index >= end for end in ends)] for index in range(count)]


def split_by_hash(groups: Sequence[str], content: str) -> list[str]:
    """Place each group by its hash, so that its split depends on no other row."""
    return [_split_at(int(digest_text("split", group), 16) / 2**64, content) for group in groups]


def split_stratified(groups: Sequence[str], labels: Sequence[str | None]) -> list[str]:
    """Fill each label's share of each split with whole groups, in their hashes' order."""
    sizes = Counter(groups)
    by_label: defaultdict[str | None, list[str]] = defaultdict(list)
    for group, label in sorted(dict(zip(groups, labels, strict=True)).items()):
        by_label[label].append(group)
    split_of = {}
    for members in by_label.values():
        total, placed = sum(sizes[group] for group in members), 0
        for group in members:
            split_of[group] = _split_at(placed / total, "labels")
            placed += sizes[group]
    return [split_of[group] for group in groups]

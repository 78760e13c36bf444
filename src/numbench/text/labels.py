"""Normalise class labels, so that different spellings of one label compare equal."""

import re
import unicodedata

_WHOLE_NUMBER = re.compile(r"(-?[0-9]+)\.0+")


def plain_label(label: str) -> str:
    """Strip what a program added to a label: `1.0` is `1`, and `__label__spam` is `spam`."""
    label = label.strip().removeprefix("__label__")
    return whole[1] if (whole := _WHOLE_NUMBER.fullmatch(label)) else label


def label_key(label: str) -> str:
    """Return a key for comparing labels, which is the same for `Spam`, `spam.` and `ｓｐａｍ`."""
    return plain_label(unicodedata.normalize("NFKC", label).casefold().strip().removesuffix("."))

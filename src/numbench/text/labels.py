"""When two labels are the same."""

import re
import unicodedata

_WHOLE_NUMBER = re.compile(r"(-?[0-9]+)\.0+")


def plain_label(label: str) -> str:
    """A label without what a program added to it: `1.0` is `1`, and `__label__spam` is `spam`."""
    label = label.strip().removeprefix("__label__")
    return whole[1] if (whole := _WHOLE_NUMBER.fullmatch(label)) else label


def label_key(label: str) -> str:
    """A label in a form for comparing: `Spam`, `spam.` and `ｓｐａｍ` are one."""
    return plain_label(unicodedata.normalize("NFKC", label).casefold().strip().removesuffix("."))

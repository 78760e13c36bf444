"""A cell that holds a list, of tokens or of labels."""

import ast
import re
from typing import Any

_ITEM = r"""(?: '(?:[^'\\\n]|\\[\\'nt])*+' | "(?:[^"\\\n]|\\[\\"nt])*+" | -?[0-9]{1,9}(?:\.0)? )"""
_WRITTEN_LIST = re.compile(rf"\[ \s* (?: {_ITEM} (?: ,\s* {_ITEM} )*+ )? \s* \]", re.VERBOSE)


def as_list(cell: Any) -> list[Any] | None:
    """A cell's list, if it has one. pandas writes a list into CSV as `['a', 'b']`."""
    if isinstance(cell, str) and cell.startswith("[") and _WRITTEN_LIST.fullmatch(cell):
        try:
            return ast.literal_eval(cell)
        except (SyntaxError, ValueError):  # Such as `[007]`.
            return None
    return cell if isinstance(cell, list) else None

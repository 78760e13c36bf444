"""Parse a table's value as a number, as spreadsheets write them: `1,250`, `$5`, `5.5e+16`."""

import math
import re
import unicodedata
from collections.abc import Iterable
from typing import Any

_MARKS = {"point": (".", ","), "comma": (",", ".")}
_GRAMMAR = {
    style: re.compile(
        rf"""[+-]? (?: (?: [1-9][0-9]{{0,2}} (?: [{thousands} '’] [0-9]{{3}} )+
                         | [1-9][0-9]? (?: [{thousands}] [0-9]{{2}} )+ [{thousands}] [0-9]{{3}}
                         | [0-9]+ ) (?: [{decimal}] [0-9]* )?
                     | [{decimal}] [0-9]+ ) (?: [eE] [+-]? [0-9]+ )?""",
        re.VERBOSE,
    )
    for style, (decimal, thousands) in _MARKS.items()
}
_UNITS = re.compile(r"\A(USD|EUR|GBP|US(?=\$))|(USD|EUR|GBP|%)\Z")
_LONGEST = 1000


def parse_number(cell: Any, decimal: str = "point") -> float:
    """Return a cell's value, without its units, or NaN if it is no finite number."""
    if isinstance(cell, str):
        text = _without_units(cell)
        if not _GRAMMAR[decimal].fullmatch(text):
            return math.nan
        mark, thousands = _MARKS[decimal]
        cell = re.sub(f"[{thousands} '’]", "", text).replace(mark, ".")
    try:
        value = math.nan if isinstance(cell, bool) else float(cell)
    except (TypeError, OverflowError, ValueError):
        return math.nan
    return value if math.isfinite(value) else math.nan


def decimal_marks(cells: Iterable[Any]) -> dict[str, str]:
    """Map `point` and `comma` each to the first cell that can be read only with that mark."""
    found: dict[str, str] = {}
    for cell in cells:
        if isinstance(cell, str) and ("," in cell or "." in cell):
            text = _without_units(cell)
            styles = [style for style, grammar in _GRAMMAR.items() if grammar.fullmatch(text)]
            if len(styles) == 1 and text[-1].isdigit():
                found.setdefault(styles[0], cell)
    return found


def _without_units(cell: str) -> str:
    if len(cell) > _LONGEST:
        return ""
    if cell.isascii() and cell.isdigit():
        return cell
    text = _UNITS.sub("", unicodedata.normalize("NFKC", cell).strip().lstrip("'"))
    text = "".join(character for character in text if unicodedata.category(character) != "Sc")
    return re.sub(r"\A([+-]) +", r"\1", text.replace("−", "-").strip())

"""Statistics of the numerals in any texts, as in Sakamoto and Aizawa's Table 2 and Figure 2."""

import re
from array import array
from collections import Counter
from collections.abc import Iterable
from typing import TypedDict

import numpy as np

from numbench.text import find_numerals
from numbench.text.numerals import BIN_EDGES, NUMERAL, count_too_long

_TOKEN = re.compile(rf"{NUMERAL.pattern} | [^\W0-9]+ | \S", re.VERBOSE)
_LONGEST_FINITE = 308


class TextStatistics(TypedDict):
    """Counts of some texts and their numerals. A mean or a share of nothing is None."""

    passages: int
    with_a_numeral: int
    mean_tokens: float | None
    numerals: int
    integers_pct: float | None
    one_time_pct: float | None  # Numerals whose value occurs only once.
    variety: int  # Distinct values.
    duplication: int  # Numerals whose value occurs again in the same passage.
    mean: float | None
    median: float | None
    too_long: int  # Numerals that no float64 holds. The other figures leave them out.
    distribution: list[int]  # The number of numerals in each bin of `BIN_EDGES`.


def describe_texts(texts: Iterable[str]) -> TextStatistics:
    """Count the texts' numerals. A token here is a word, a numeral or a punctuation mark."""
    values = array("d")
    passages = with_a_numeral = tokens = duplication = too_long = 0
    for text in texts:
        found = [numeral.value for numeral in find_numerals(text)]
        values.extend(found)
        passages += 1
        if found:
            with_a_numeral += 1
        tokens += len(_TOKEN.findall(text))
        if len(found) > 1:
            duplication += sum(count for count in Counter(found).values() if count > 1)
        if len(text) > _LONGEST_FINITE:
            too_long += count_too_long(text)
    numbers = np.frombuffer(values)
    _, counts = np.unique(numbers, return_counts=True)
    bins = np.bincount(np.searchsorted(BIN_EDGES, numbers, "right"), minlength=len(BIN_EDGES) + 1)
    return {
        "passages": passages,
        "with_a_numeral": with_a_numeral,
        "mean_tokens": round(tokens / passages, 1) if passages else None,
        "numerals": len(values),
        "integers_pct": round(100 * float(np.mean(numbers % 1 == 0)), 2) if values else None,
        "one_time_pct": round(100 * int((counts == 1).sum()) / len(values), 2) if values else None,
        "variety": len(counts),
        "duplication": duplication,
        "mean": float(f"{np.sum(numbers / len(values)):.6g}") if values else None,
        "median": 2 * float(np.median(numbers / 2)) if values else None,  # Halves cannot overflow.
        "too_long": too_long,
        "distribution": bins.tolist(),
    }

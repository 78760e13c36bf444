"""Sakamoto and Aizawa's Table 2 and Figure 2, for any texts."""

import re
from array import array as packed
from collections import Counter
from collections.abc import Iterable
from typing import Any

import numpy as np

from numbench.text import find_numerals
from numbench.text.magnitudes import BIN_EDGES
from numbench.text.numerals import NUMERAL, count_too_long

_TOKEN = re.compile(rf"{NUMERAL.pattern} | [^\W0-9]+ | \S", re.VERBOSE)
_LONGEST_FINITE = 308


def describe_texts(texts: Iterable[str]) -> dict[str, Any]:
    """Count the texts' numerals. Tokens are words, numerals and marks: no encoder's."""
    values = packed("d")
    passages = with_a_numeral = tokens = duplication = too_long = 0
    for text in texts:
        found = [numeral.value for numeral in find_numerals(text)]
        values.extend(found)
        passages += 1
        with_a_numeral += bool(found)
        tokens += len(_TOKEN.findall(text))
        if len(found) > 1:
            duplication += sum(count for count in Counter(found).values() if count > 1)
        if len(text) > _LONGEST_FINITE:
            too_long += count_too_long(text)
    array = np.frombuffer(values)
    _, counts = np.unique(array, return_counts=True)
    bins = np.bincount(np.searchsorted(BIN_EDGES, array, "right"), minlength=len(BIN_EDGES) + 1)
    return {
        "passages": passages,
        "with_a_numeral": with_a_numeral,
        "mean_tokens": round(tokens / passages, 1) if passages else None,
        "numerals": len(values),
        "integers_pct": round(100 * float(np.mean(array % 1 == 0)), 2) if values else None,
        "one_time_pct": round(100 * int((counts == 1).sum()) / len(values), 2) if values else None,
        "variety": len(counts),
        "duplication": duplication,
        "mean": float(f"{np.sum(array / len(values)):.6g}") if values else None,
        "median": 2 * float(np.median(array / 2)) if values else None,  # Halves cannot overflow.
        "too_long": too_long,
        "distribution": bins.tolist(),
    }

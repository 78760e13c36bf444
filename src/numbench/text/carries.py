"""Count the carries of a sum, or the borrows of a difference, as it is worked by hand."""

import re
from itertools import zip_longest

_OPERAND = r"\(?(-?)([0-9][0-9,]*)(?:\.([0-9]+))?\)?"
_QUESTION = re.compile(rf"(?:What is )?{_OPERAND} ?([+-]) ?{_OPERAND}[?=]")


def carries_in(question: str) -> int | None:
    """Count them in a question such as `What is 3.5 + (-12)?` or `372-945=`. Others give None."""
    if not (found := _QUESTION.match(question)):
        return None
    sign, whole, decimals, operator, other_sign, other_whole, other_decimals = found.groups("")
    places = max(len(decimals), len(other_decimals))
    sizes = [
        int(digits.replace(",", "") + after.ljust(places, "0"))
        for digits, after in ((whole, decimals), (other_whole, other_decimals))
    ]
    # With signs, a sum can be worked as a difference of sizes, and a difference as a sum.
    direction = 1 if (sign == other_sign) == (operator == "+") else -1
    larger, smaller = (map(int, str(size)[::-1]) for size in sorted(sizes, reverse=True))
    count = carry = 0
    for above, below in zip_longest(larger, smaller, fillvalue=0):
        carry = (above + direction * below + carry) // 10
        count += carry != 0
    return count

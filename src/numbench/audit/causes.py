"""The causes that an audit tests, and the thresholds of its verdict."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

FEWEST_TEXTS = 30  # With fewer distinct texts that hold a number, the verdict is inconclusive.
MARGIN = 1.0  # The least effect that counts as leaning, in percentage points.


class Cause(NamedTuple):
    """A property of numbers that a model can lean on: the arm that changes it, and its control."""

    arm: str
    control: str


# Of two equal effects the earlier is named, since deleting a number removes its size too.
CAUSES = {
    "value": Cause("value", "again"),
    "size": Cause("size", "again"),
    "format": Cause("format", "again"),
    "presence": Cause("delete", "delete_words"),
    "shuffle": Cause("shuffle", "again"),
}
# Where the numbers decide the answer, only the rewrite that keeps their order counts.
ORDER_ALONE = {"order": Cause("order", "again")}
# There a good model must also follow an exchange of the numbers, which is measured like a cause.
FOLLOWING = {"exchange": Cause("exchange", "again")}
EVERY_CAUSE = CAUSES | ORDER_ALONE | FOLLOWING


def family_of(names: Iterable[str]) -> Mapping[str, Cause]:
    """Return the causes that are judged and corrected together with the named causes or arms."""
    named = set(names)
    for family in (ORDER_ALONE, FOLLOWING):
        if family.keys() & named:
            return family
    return CAUSES

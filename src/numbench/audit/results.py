"""The result of an audit, as Python returns it and `--json` prints it.

Rates are in percent, and effects in percentage points. `low` and `high` are the ends of a 95%
interval. A figure is None where nothing could be measured. docs/reference/audit.md has each field.
"""

from dataclasses import dataclass
from typing import Literal, NotRequired, TypedDict

MOST_TRACED = 200
AuditVerdict = Literal["leans", "does_not_lean", "inconclusive"]
# A reason why answers that stay the same do not clear a model.
Doubt = Literal["unanswered", "one_answer", "does_not_follow"]


class ArmResult(TypedDict):
    """The accuracy in one arm, and the share of answers that the arm changed (`flipped`)."""

    accuracy: float | None
    accuracy_low: float | None
    accuracy_high: float | None
    flipped: float | None
    flipped_low: float | None
    flipped_high: float | None
    n: int
    n_changed: int


class CauseResult(TypedDict, total=False):
    """The effect of one cause on the answers, beyond that of its control.

    With no text to ask about, the keys from `p_adjusted` on are missing. The result is empty if
    the audit does not test the cause.
    """

    verdict: AuditVerdict
    n: int
    n_asked: int
    effect: float | None
    low: float | None
    high: float | None
    p_adjusted: float | None
    # The effect is `changed` minus `changed_in_control`, over `counted`: texts, with any repeats.
    counted: int
    changed: float
    changed_in_control: float
    accuracy_lost: float | None
    accuracy_lost_low: float | None
    accuracy_lost_high: float | None


class GroupResult(TypedDict):
    """The verdict on a group of texts, such as one class, and the result for each cause."""

    verdict: AuditVerdict
    cause: str | None
    effect: float | None
    low: float | None
    high: float | None
    n_with_numbers: int
    shuffle: CauseResult
    aspects: dict[str, CauseResult]  # The causes other than shuffling.
    n: int  # The distinct texts that shuffling changed.


class FollowingResult(TypedDict):
    """Whether the answers change when the numbers are exchanged, as they should."""

    is_shown: bool
    effect: float | None
    low: float | None
    high: float | None


class ChangedText(TypedDict):
    """A text and a rewrite of it that got different answers."""

    arm: str
    label: str | float | None
    text: str
    answer: str
    new_text: str
    new_answer: str
    # The start and the end of each edit in the two texts, for an arm's first `MOST_TRACED`.
    edits: NotRequired[list[tuple[int, int]]]
    new_edits: NotRequired[list[tuple[int, int]]]


class CauseChange(TypedDict):
    """A cause's effect on the old model, and the paired change from that to the new model."""

    effect: float | None
    change: float | None
    change_low: float | None
    change_high: float | None


class OldModelResult(TypedDict):
    """The verdict on the old model of a comparison, and how the new model differs from it."""

    verdict: AuditVerdict
    cause: str | None
    effect: float | None
    accuracy: float | None
    accuracy_change: float | None
    accuracy_change_low: float | None
    accuracy_change_high: float | None
    leaning: dict[str, CauseChange]


@dataclass(frozen=True)
class Audit:
    """What an audit found. docs/reference/audit.md explains each field. Rates are in percent."""

    verdict: AuditVerdict
    cause: str | None
    n: int
    n_with_numbers: int
    n_shuffled: int
    n_classified: int
    measure: str
    gives: str
    tolerance: float | None
    numbers_decide: bool
    stopped_early: bool
    margin: float
    effect: float | None
    low: float | None
    high: float | None
    accuracy: float | None
    arms: dict[str, ArmResult]
    shuffle: CauseResult
    aspects: dict[str, CauseResult]
    classes: dict[str, GroupResult]
    changed: list[ChangedText]
    against: OldModelResult | None = None
    follows: FollowingResult | None = None
    doubt: Doubt | None = None


_ORDER_SHOWN = ("presence", "size", "format", "value", "shuffle", "order")


def results_by_cause(found: Audit | GroupResult) -> dict[str, CauseResult]:
    """Return the result for each cause that was tested, on all texts or on one class."""
    if isinstance(found, Audit):
        every = found.aspects | {"shuffle": found.shuffle}
    else:
        every = found["aspects"] | {"shuffle": found["shuffle"]}
    return {cause: every[cause] for cause in _ORDER_SHOWN if every.get(cause)}


def changed_by_arm(audit: Audit) -> dict[str, list[ChangedText]]:
    """Return the texts whose answer changed, for each arm that has any."""
    by_arm: dict[str, list[ChangedText]] = {}
    for change in audit.changed:
        by_arm.setdefault(change["arm"], []).append(change)
    return by_arm

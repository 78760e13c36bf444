"""The mark on results whose written replies were graded by the reader of numbench before 0.4."""

from collections.abc import Iterable

from numbench.io.provenance import Provenance, was_written

OLD_READER = "old reader"
_FIRST_WITH_THE_NEW_READER = (0, 4)
MEANING = (
    f"{OLD_READER.capitalize()}: the replies were graded by numbench before 0.4, which misread "
    "some. Such scores can move when they are run again."
)


def predates_the_reader(provenance: Provenance) -> bool:
    """Say whether a run was graded before the reader was replaced. One with no version was."""
    version = provenance.get("graded_with", provenance.get("versions", {})).get("numbench", "0.0")
    return tuple(map(int, version.split(".")[:2])) < _FIRST_WITH_THE_NEW_READER


def is_by_old_reader(provenance: Provenance) -> bool:
    """Say whether a run's answers were written, and then graded by the old reader."""
    return was_written(provenance) and predates_the_reader(provenance)


def marked_ranking(answer: str, explanation: str) -> str:
    """Say that a ranking rests on such rows, if it has an `explanation` and names none of them."""
    if explanation and OLD_READER not in answer:
        return f"{answer.removesuffix('.')}; the {OLD_READER} graded other rows."
    return answer


def explain_old_reader(marked: Iterable[bool]) -> str:
    """Return the end of a caption or a finding. It is empty unless a row has the mark."""
    return f" {MEANING}" if any(marked) else ""

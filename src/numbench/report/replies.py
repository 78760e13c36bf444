"""What is wrong with most of a model's written replies, which its score alone would hide."""

from collections.abc import Iterator, Mapping

from numbench.io.records import Record

_FAULTS = {
    "unanswered": "unanswered",
    "cut_short": "cut short",
    "echoed": "echoes of the prompt",
    "same_answer": "the same",
}
_FEWEST_FOR_SAMENESS = 4


def common_faults(metrics: Record) -> list[str]:
    """The words for each fault that more than half of the replies have."""
    if "echoed" not in metrics:  # Nothing was written.
        return []
    keys = [key for key in _FAULTS if metrics.get(key, 0) > 50]
    is_all_right = 100 in (metrics.get("exact"), metrics.get("hit@1"))
    if "same_answer" in keys and (metrics["n"] < _FEWEST_FOR_SAMENESS or is_all_right):
        keys.remove("same_answer")
    return [_FAULTS[key] for key in keys]


def fault_notes(metrics: Mapping[str, Mapping[str, Record]], noun: str) -> Iterator[str]:
    """Name the tasks on which most of a model's replies have a fault, from metrics by both."""
    for model, by_task in metrics.items():
        tasks_with: dict[str, list[str]] = {}
        for task, found in by_task.items():
            for fault in common_faults(found):
                tasks_with.setdefault(fault, []).append(task)
        told = "; ".join(
            f"{fault} in {f'every {noun}' if len(tasks) == len(by_task) > 1 else ', '.join(tasks)}"
            for fault, tasks in tasks_with.items()
        )
        if told:
            yield f"{model}: most replies are {told}."

"""Small pieces of the report's sentences: lists, the names of tasks, and the faults of replies."""

from collections.abc import Iterable, Iterator, Mapping

from numbench.io.records import Metrics
from numbench.io.usage import Usage
from numbench.report.table import Figure

USAGE_HEADINGS = ("tokens in", "tokens out", "of which thinking", "seconds")
_TASKS = {"svamp": "SVAMP", "gsm8k": "GSM8K", "tatqa": "TAT-QA"}
_FAULTS = {
    "unanswered": "unanswered",
    "cut_short": "cut short",
    "echoed": "echoes of the prompt",
    "same_answer": "the same",
}
_FEWEST_FOR_SAMENESS = 4
_SMALL = (
    "none",
    "one",
    "two",
    "three",
    "four",
    "five",
    "six",
    "seven",
    "eight",
    "nine",
    "ten",
    "eleven",
    "twelve",
)


def listed(names: Iterable[str]) -> str:
    """Join names as in `a, b and c`."""
    *others, last = names
    return f"{', '.join(others)} and {last}" if others else last


def in_letters(count: int) -> str:
    """Spell out a small count, so that a sentence's one figure stands out."""
    return _SMALL[count] if count < len(_SMALL) else f"{count:,}"


def task_in_words(task: str) -> str:
    """Spell a published task as its authors do."""
    return _TASKS.get(task, task)


def usage_figures(usage: Usage) -> dict[str, Figure]:
    """Return the known parts of a usage by their headings, without thinking if there was none."""
    parts = usage._replace(thinking_tokens=usage.thinking_tokens or None)
    return {
        heading: Figure(value, decimals=1 if heading == "seconds" else 0)
        for heading, value in zip(USAGE_HEADINGS, parts, strict=True)
        if value is not None
    }


def common_faults(metrics: Metrics) -> list[str]:
    """Name each fault that more than half of a model's replies have, which its score would hide."""
    if "echoed" not in metrics:  # Nothing was written.
        return []
    keys = [key for key in _FAULTS if metrics.get(key, 0) > 50]
    is_all_right = 100 in (metrics.get("exact"), metrics.get("hit@1"))
    if "same_answer" in keys and (metrics["n"] < _FEWEST_FOR_SAMENESS or is_all_right):
        keys.remove("same_answer")
    return [_FAULTS[key] for key in keys]


def fault_notes(metrics: Mapping[str, Mapping[str, Metrics]], noun: str) -> Iterator[str]:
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


def describe_replies(metrics: Metrics) -> str:
    """Count the written guesses that had each fault. The text is empty if none was written."""
    if "n_empty" not in metrics:
        return ""
    refused = f", {metrics['n_refused']:,} refused" if metrics.get("n_refused") else ""
    return (
        f"{metrics['n_empty']:,} empty, {metrics['n_cut_short']:,} cut short, "
        f"{metrics['n_no_number']:,} with no number{refused}"
    )

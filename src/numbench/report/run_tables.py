"""The tables of the page of one run or of two: scores, their parts, costs and settings."""

import json
from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from numbench.io.provenance import Provenance
from numbench.io.records import Metrics
from numbench.io.usage import Usage, total_usage, usage_in
from numbench.report.table import Entry, Figure, Name, PValue, Table, decimals_of, figure_of
from numbench.report.words import USAGE_HEADINGS, fault_notes, usage_figures
from numbench.scoring.gradings import GRADINGS, label_of
from numbench.scoring.gradings.written import exact_by_length
from numbench.scoring.paired import LEVEL_WITHIN
from numbench.tasks.task import TranscriptRow

_PARTS = ("exact_kind_", "exact_part_")
_FEWEST_IN_A_THIRD = 10
_SETTINGS = ("url", "request", "system", "prompt", "shots", "max_tokens", "limit", "tolerance")


@dataclass(frozen=True)
class Scored:
    """One model's result on one task. A task that was not asked in writing has no transcript."""

    metrics: Metrics
    provenance: Provenance
    transcript: Sequence[TranscriptRow]

    @property
    def usage(self) -> Usage:
        """The totals of the transcript's requests."""
        return total_usage(map(usage_in, self.transcript))


Tasks = Mapping[str, Scored]
Sides = Mapping[str, Tasks]  # By `A` and `B`, or a single one by the heading of its column.


def score_tables(model: str, tasks: Tasks) -> Iterator[Table]:
    """Yield a table of scores for each kind of answer, with any baselines."""
    for grading in GRADINGS.values():
        alike = {x: y.metrics for x, y in tasks.items() if y.metrics["grading"] == grading.name}
        shown = [key for key in grading.shown if any(key in x for x in alike.values())]
        rows: list[list[Entry]] = []
        for task, metrics in alike.items():
            named = {task: metrics} | {
                f"{task}, baseline {name}": x for name, x in metrics["baselines"].items()
            }
            rows += [
                [name, Figure(metrics["n"], decimals=0), *(_score(x, key) for key in shown)]
                for name, x in named.items()
            ]
        notes = [f"{task}: {x['note']}." for task, x in alike.items() if x["note"]]
        notes += [
            f"{task}: a sample of {asked:,} of {x['n_available']:,}."
            for task, x in alike.items()
            if (asked := x.get("n_asked", x["n"])) < x["n_available"]
        ]
        notes += fault_notes({model: alike}, "task")
        header = ["task", "n", *(Name(key, label_of(key).heading) for key in shown)]
        yield Table(f"scores_{grading.name}", "Scores", grading.legend, header, rows, notes)


def variants_table(tasks: Tasks) -> Table:
    """Make a row for each variant, with what the model loses on it."""
    rows: list[list[Entry]] = [
        [
            task,
            Figure(x.metrics["n_paired"], decimals=0),
            *(figure_of(x.metrics, key) for key in ("exact_original", "loss")),
            x.metrics["verdict"],
        ]
        for task, x in tasks.items()
        if "loss" in x.metrics
    ]
    header = ["task", "pairs", "originals", "loss", "outcome"]
    caption = "Points lost on the same problems, with 95% intervals."
    return Table("variants", "When only the numbers change", caption, header, rows)


def differences_table(tests: Sequence[Metrics]) -> Table:
    """Make a row for each paired test of B against A."""
    rows: list[list[Entry]] = []
    for test in tests:
        metric = test["metric"] or ""
        if test["verdict"] == "missing":
            rows.append([test["cell"], f"{test['lacking']} lacks it", *[""] * 3, metric, ""])
            continue
        decimals = decimals_of(metric)
        effect = Figure(test["effect"], test["low"], test["high"], decimals)
        effect = effect.between(test["b"], test["a"])
        a, b = (Figure(test[side], decimals=decimals) for side in "ab")
        outcome = "within noise" if test["verdict"] == "noise" else test["verdict"]
        rows.append([test["cell"], outcome, effect, a, b, metric, PValue(test["p_adjusted"])])
    caption = (
        "Paired tests on the same examples, with 95% intervals and Holm's correction. The outcome "
        f"is B's. Level: the 90% interval lies within {LEVEL_WITHIN:g} points of 0. Within noise: "
        "the data cannot tell. The row named all is the mean over the tasks."
    )
    header = ["task", "outcome", "B - A", "A", "B", "metric", "corrected p"]
    return Table("differences", "B against A", caption, header, rows)


def length_table(sides: Sides) -> Table:
    """Score the shortest, middle and longest third of each task that has no lengths of its own."""
    rows: list[list[Entry]] = []
    for task, first in next(iter(sides.values())).items():
        lengths = sorted(map(_words_in, first.transcript))
        is_too_few = len(lengths) < 3 * _FEWEST_IN_A_THIRD
        if is_too_few or exact_by_length(first.metrics) or lengths[0] == lengths[-1]:
            continue
        ends = sorted({lengths[len(lengths) * third // 3 - 1] for third in (1, 2, 3)})
        for third in range(len(ends)):
            within = [x for x in lengths if bisect_left(ends, x) == third]
            scores = (_exact_between(side[task], within[0], within[-1]) for side in sides.values())
            words = " to ".join(f"{x:,}" for x in dict.fromkeys([within[0], within[-1]]))
            rows.append([task, words, Figure(len(within), decimals=0), *scores])
    caption = "Right answers in percent, by the words of the question and its context."
    return Table("by_length", "By length", caption, ["task", "words", "n", *sides], rows)


def kinds_table(sides: Sides) -> Table:
    """Score each kind of question that a task tells apart."""
    rows: list[list[Entry]] = [
        [
            task,
            key.removeprefix(prefix).replace("_", " "),
            *(figure_of(side[task].metrics, key) for side in sides.values()),
        ]
        for task, first in next(iter(sides.values())).items()
        for prefix in _PARTS
        if len(keys := [key for key in first.metrics if key.startswith(prefix)]) > 1
        for key in keys
    ]
    caption = "Right answers in percent. A kind can have few questions."
    return Table("by_kind", "By kind", caption, ["task", "kind", *sides], rows)


def usage_table(sides: Sides) -> Table:
    """Total the tokens and seconds of each task."""
    found = [
        (task, name, len(side[task].transcript), usage_figures(usage), usage.seconds)
        for task in next(iter(sides.values()))
        for name, side in sides.items()
        if (usage := side[task].usage).known()
    ]
    headings = [x for x in USAGE_HEADINGS if any(x in row[3] for row in found)]
    rows: list[list[Entry]] = [
        [
            task,
            *[name][: len(sides) - 1],
            *(figures.get(heading, "") for heading in headings),
            Figure(seconds and seconds / count, decimals=2),
        ]
        for task, name, count, figures, seconds in found
    ]
    header = ["task", *["model"][: len(sides) - 1], *headings, "seconds a question"]
    caption = (
        "Totals of the scored requests. A server's seconds add up over requests that ran at once, "
        "and a local model's batch shares its time among its rows."
    )
    return Table("usage", "Totals", caption, header, rows)


def settings_table(sides: Sides) -> Table:
    """List how each side was asked, and by what."""
    facts = [[_facts_of(x.provenance) for x in side.values()] for side in sides.values()]
    keys = dict.fromkeys(key for side in facts for task in side for key in task)
    rows: list[list[Entry]] = [
        [key, *(", ".join(dict.fromkeys(x[key] for x in side if key in x)) for side in facts)]
        for key in keys
    ]
    header = ["setting", *(sides if len(sides) > 1 else ["value"])]
    return Table("settings", "Settings", "Each task's record has the rest.", header, rows)


def _score(metrics: Metrics, key: str) -> Entry:
    entry = figure_of(metrics, key)
    return entry._replace(decimals=0) if key == "reach" and isinstance(entry, Figure) else entry


def _facts_of(made: Provenance) -> dict[str, str]:
    settings = made.get("settings", {})
    facts: dict[str, object] = {x: made.get(x) for x in ("model", "revision", "precision", "style")}
    facts |= {key: settings.get(key) for key in _SETTINGS}
    facts["answered by"] = ", ".join(made.get("snapshots", ()))
    facts |= {"device": made.get("device"), "date": made.get("date", "")[:10]}
    facts["numbench"] = made.get("versions", {}).get("numbench")
    return {
        key: value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        for key, value in facts.items()
        if value or (key == "shots" and value == 0)
    }


def _words_in(row: TranscriptRow) -> int:
    return len(f"{row.get('context', '')} {row['question']}".split())


def _exact_between(scored: Scored, least: int, most: int) -> Figure:
    correct = [x["correct"] for x in scored.transcript if least <= _words_in(x) <= most]
    return Figure(100 * fmean(correct) if correct else None)

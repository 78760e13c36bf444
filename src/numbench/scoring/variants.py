"""What a model loses on the same problems when only their numbers change."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from numbench.io.runs import Run
from numbench.scoring.gradings.written import EVERY
from numbench.scoring.paired import Contrast, Difference, differences, draws_for, holm
from numbench.scoring.summary import on_shared_examples, round_for_json, summarise

# A variant's verdict, by the outcome of the original against it.
_VERDICTS = {"better": "worse", "worse": "better", "level": "level", "undecided": "inconclusive"}


def against_original(
    name: str, original: Run, variants: Mapping[str, Run]
) -> dict[str, dict[str, Any]]:
    """Return further metrics by task: each variant's loss and verdict, and `EVERY` for `name`."""
    runs = {task: [_paired(run)] for task, run in {name: original, **variants}.items()}
    pairs = {x: on_shared_examples({name: runs[name], x: runs[x]}) for x in variants}
    pairs = {task: pair for task, pair in pairs.items() if len(pair[name][0].records)}
    found = {
        task: differences(pair, [Contrast(name, task, "exact")], draws_for(len(pairs)))[0]
        for task, pair in pairs.items()
    }
    adjusted = holm([difference.p for difference in found.values()])
    metrics = {
        task: {"n_paired": len(pairs[task][name][0].records)} | _loss(difference, p)
        for (task, difference), p in zip(found.items(), adjusted, strict=True)
    }
    return metrics | {name: _in_every([run for (run,) in on_shared_examples(runs).values()])}


def _paired(run: Run) -> Run:
    """Return a run without its right answers, which a variant changes, in the order of its ids."""
    return run.with_records(run.records.assign(gold="").sort_values("id", ignore_index=True))


def _loss(difference: Difference, p: float) -> dict[str, Any]:
    figures = {"exact_original": difference.value, "loss": difference.effect}
    figures |= {"loss_low": difference.low, "loss_high": difference.high, "p_adjusted": p}
    verdict = _VERDICTS[difference.outcome(p)]
    return {key: round_for_json(value) for key, value in figures.items()} | {"verdict": verdict}


def _in_every(runs: list[Run]) -> dict[str, Any]:
    """Score the share of the problems that all the runs have, and that all got right."""
    first = runs[0]
    if not len(first.records):
        return {}
    correct = np.all([run.records["correct"] for run in runs], axis=0)
    summary = summarise({"": [first.with_records(first.records.assign(correct=correct))]})[""]
    figures = {f"{EVERY}{end}": summary[f"exact{end}"] for end in ("", "_low", "_high")}
    return figures | {"n_in_every_variant": summary["n"]}

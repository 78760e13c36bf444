"""Means over several tasks, in which each task weighs the same."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from numbench.io.runs import Run, Runs
from numbench.scoring.gradings import grading_of, metrics_of
from numbench.scoring.paired import PAIRED_DRAWS, Difference, paired_test
from numbench.scoring.scores import Score, mean_score, score_metrics
from numbench.scoring.summary import Summary, align_by_id, groups_of, round_for_json

MEAN = "mean_of_tasks"

# Each model's runs on one task, aligned by id, and the key of the metric to score.
TaskRuns = tuple[Mapping[str, Runs], str]


def score_tasks(tasks: Sequence[TaskRuns], draws: int = PAIRED_DRAWS) -> list[dict[str, Score]]:
    """Score each model on each task, in a way that lets the scores be averaged.

    Tasks that share groups, as a problem's variants do, are no independent evidence. They are
    resampled together.
    """
    groups = [groups_of(models) for models, _ in tasks]
    families, scored = _families(groups), []
    for (models, key), own in zip(tasks, groups, strict=True):
        family_index = next(at for at, family in enumerate(families) if own[0] in family)
        metrics = {name: [metrics_of(run)[key] for run in runs] for name, runs in models.items()}
        scores = score_metrics(own, metrics, draws, among=np.array([*families[family_index]]))
        scored.append({name: _shifted(score, family_index) for name, score in scores.items()})
    return scored


def mean_of_tasks(runs: Sequence[Run]) -> Summary:
    """Return the mean of one model's headline metrics over its runs, with an interval."""
    tasks = [(align_by_id({"": [run]}), grading_of(run).headline) for run in runs]
    mean = mean_score([scores[""] for scores in score_tasks(tasks)])
    low, high = mean.interval()
    figures = {MEAN: mean.value, f"{MEAN}_low": low, f"{MEAN}_high": high}
    return {name: round_for_json(value) for name, value in figures.items()}


def pooled_difference(tasks: Sequence[TaskRuns]) -> Difference:
    """Test each task's second model against its first, in the mean over the tasks."""
    pairs = [tuple(scores.values()) for scores in score_tasks(tasks)]
    reference, model = np.mean([[score.value for score in pair] for pair in pairs], axis=0)
    change = mean_score([second - first for first, second in pairs])
    return paired_test(change, float(model), float(reference))


def _families(groups: Sequence[np.ndarray]) -> list[set[str]]:
    """Join the groups of tasks that share any. The tasks' order does not change the result."""
    families: list[set[str]] = []
    for own in map(set, groups):
        linked = [family for family in families if family & own]
        families = [family for family in families if not family & own] + [own.union(*linked)]
    return sorted(families, key=min)


def _shifted(score: Score, family_index: int) -> Score:
    """Rotate a score's resamples, to make it independent of other families' scores.

    Every bootstrap starts from the same random seed, so they would otherwise be correlated.
    """
    resampled = np.roll(score.estimate.resampled, family_index)
    return replace(score, estimate=replace(score.estimate, resampled=resampled))

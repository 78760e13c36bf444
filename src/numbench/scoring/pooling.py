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

Task = tuple[Mapping[str, Runs], str]  # Each model's runs, aligned by id, and a metric's name.


def score_tasks(tasks: Sequence[Task], draws: int = PAIRED_DRAWS) -> list[dict[str, Score]]:
    """Score each model on each task, in a way that lets the scores be averaged.

    Tasks that share groups, as a problem's variants do, are no independent evidence. They are
    resampled together.
    """
    groups = [groups_of(models) for models, _ in tasks]
    families, scored = _families(groups), []
    for (models, key), own in zip(tasks, groups, strict=True):
        turn = next(at for at, family in enumerate(families) if own[0] in family)
        metrics = {name: [metrics_of(run)[key] for run in runs] for name, runs in models.items()}
        scores = score_metrics(own, metrics, draws, among=np.array([*families[turn]]))
        scored.append({name: _shifted(score, turn) for name, score in scores.items()})
    return scored


def mean_of_tasks(runs: Sequence[Run]) -> Summary:
    """One model's mean over its runs' headline metric, with its interval."""
    tasks = [(align_by_id({"": [run]}), grading_of(run).headline) for run in runs]
    mean = mean_score([scores[""] for scores in score_tasks(tasks)])
    low, high = mean.interval()
    figures = {MEAN: mean.value, f"{MEAN}_low": low, f"{MEAN}_high": high}
    return {name: round_for_json(value) for name, value in figures.items()}


def pooled_difference(tasks: Sequence[Task]) -> Difference:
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


def _shifted(score: Score, turn: int) -> Score:
    """Every bootstrap starts from one seed. A shift of its draws makes two of them independent."""
    resampled = np.roll(score.estimate.resampled, turn)
    return replace(score, estimate=replace(score.estimate, resampled=resampled))

"""Rank models by their headline metric on the examples that all answered, with ties."""

from collections.abc import Mapping
from itertools import combinations

import numpy as np

from numbench.config.claims import FEWEST_GROUPS
from numbench.io.runs import Runs
from numbench.scoring.bootstrap import ALPHA, Estimate, bootstrap
from numbench.scoring.gradings import grading_of, metrics_of
from numbench.scoring.metric import Metric
from numbench.scoring.paired import draws_for, holm
from numbench.scoring.summary import (
    Summary,
    align_by_id,
    groups_of,
    on_shared_examples,
    round_for_json,
)

OVERALL = ""  # In place of a corpus's name: the mean over all of them.


def rank_rows(corpora: Mapping[str, Mapping[str, Runs]]) -> dict[str, dict[str, Summary]]:
    """The standings on each test set, and overall for the rows that were run on every one.

    All the runs have one grading.
    """
    example = next(iter(next(iter(corpora.values())).values()))[0]
    key = grading_of(example).headline
    headline = key, metrics_of(example)[key]
    rows = max(map(len, corpora.values()))
    draws = draws_for(rows * (rows - 1) // 2)
    estimates, standings = {}, {}
    for corpus, models in corpora.items():
        shared = align_by_id(on_shared_examples(models))
        if not len(groups := groups_of(shared)):
            continue
        statistics = {
            name: [metrics_of(run)[key].statistic() for run in runs]
            for name, runs in shared.items()
        }
        estimates[corpus] = bootstrap(groups, statistics, draws)
        sizes = {"n": len(groups), "groups": len(set(groups))}
        standings[corpus] = _standings(estimates[corpus], sizes, *headline)
    if len(estimates) > 1:
        first, *others = estimates.values()
        means = {
            name: _mean([of_corpus[name] for of_corpus in estimates.values()])
            for name in first
            if all(name in of_corpus for of_corpus in others)
        }
        counted = [next(iter(of_corpus.values())) for of_corpus in standings.values()]
        sizes = {x: sum(int(each[x] or 0) for each in counted) for x in ("n", "groups")}
        standings[OVERALL] = _standings(means, sizes, *headline)
    return standings


def _mean(estimates: list[Estimate]) -> Estimate:
    """Average over the test sets, each of which was resampled by itself and weighs the same."""
    seeds = np.mean([estimate.seeds for estimate in estimates], axis=0)
    return Estimate(seeds, np.mean([estimate.resampled for estimate in estimates], axis=0))


def _standings(
    estimates: Mapping[str, Estimate], sizes: dict[str, int], key: str, metric: Metric
) -> dict[str, Summary]:
    """Give each row the range of ranks that the paired tests leave open for it."""
    sign = 1 if metric.lower_is_better else -1
    pairs = list(combinations(sorted(estimates, key=lambda name: sign * estimates[name].value), 2))
    adjusted = holm([(estimates[ahead] - estimates[behind]).p_value() for ahead, behind in pairs])
    can_tell = sizes["groups"] >= FEWEST_GROUPS
    clear = [pair for pair, p in zip(pairs, adjusted, strict=True) if can_tell and p < ALPHA]
    standings: dict[str, Summary] = {}
    for name, estimate in estimates.items():
        low, high = np.clip(estimate.interval(), *metric.bounds)
        standings[name] = {
            **sizes,
            key: round_for_json(estimate.value),
            f"{key}_low": round_for_json(low),
            f"{key}_high": round_for_json(high),
            "rank_best": 1 + sum(behind == name for _, behind in clear),
            "rank_worst": len(estimates) - sum(ahead == name for ahead, _ in clear),
        }
    return standings

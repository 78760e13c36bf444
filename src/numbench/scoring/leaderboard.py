"""Rows ranked by hit@1 on the examples that all of them answered, with ties where noise allows."""

from collections.abc import Mapping
from itertools import combinations

import numpy as np

from numbench.config.claims import FEWEST_GROUPS
from numbench.io.stored import Runs
from numbench.scoring.bootstrap import ALPHA, Estimate, bootstrap
from numbench.scoring.metrics import statistics_of
from numbench.scoring.paired import draws_for, holm
from numbench.scoring.summary import Metrics, align_by_id, on_shared_examples, round_for_json

OVERALL = ""  # In place of a corpus's name: the mean over all of them.
_METRIC = "hit@1"


def rank_rows(corpora: Mapping[str, Mapping[str, Runs]]) -> dict[str, dict[str, Metrics]]:
    """The standings on each corpus, and overall for the rows that were run on every one."""
    rows = max(map(len, corpora.values()))
    draws = draws_for(rows * (rows - 1) // 2)
    estimates, standings = {}, {}
    for corpus, models in corpora.items():
        shared = align_by_id(on_shared_examples(models))
        examples = next(iter(shared.values()))[0]
        if examples.empty:
            continue
        statistics = {
            name: [statistics_of(run)[_METRIC] for run in runs] for name, runs in shared.items()
        }
        estimates[corpus] = bootstrap(examples["group"].to_numpy(str), statistics, draws)
        sizes = {"n": len(examples), "groups": examples["group"].nunique()}
        standings[corpus] = _standings(estimates[corpus], sizes)
    if len(estimates) > 1:
        first, *others = estimates.values()
        means = {
            name: _mean([of_corpus[name] for of_corpus in estimates.values()])
            for name in first
            if all(name in of_corpus for of_corpus in others)
        }
        counted = [next(iter(of_corpus.values())) for of_corpus in standings.values()]
        sizes = {key: sum(int(each[key] or 0) for each in counted) for key in ("n", "groups")}
        standings[OVERALL] = _standings(means, sizes)
    return standings


def _mean(estimates: list[Estimate]) -> Estimate:
    """Each corpus was resampled by itself, and weighs the same."""
    seeds = np.mean([estimate.seeds for estimate in estimates], axis=0)
    return Estimate(seeds, np.mean([estimate.resampled for estimate in estimates], axis=0))


def _standings(estimates: Mapping[str, Estimate], sizes: dict[str, int]) -> dict[str, Metrics]:
    """A row's ranks run from behind all that clearly beat it to ahead of all that it beats."""
    pairs = list(combinations(sorted(estimates, key=lambda name: -estimates[name].value), 2))
    adjusted = holm([(estimates[ahead] - estimates[behind]).p_value() for ahead, behind in pairs])
    can_tell = sizes["groups"] >= FEWEST_GROUPS
    clear = [pair for pair, p in zip(pairs, adjusted, strict=True) if can_tell and p < ALPHA]
    standings: dict[str, Metrics] = {}
    for name, estimate in estimates.items():
        low, high = np.clip(estimate.interval(), 0, 100)
        standings[name] = {
            **sizes,
            _METRIC: round_for_json(estimate.value),
            f"{_METRIC}_low": round_for_json(low),
            f"{_METRIC}_high": round_for_json(high),
            "rank_best": 1 + sum(behind == name for _, behind in clear),
            "rank_worst": len(estimates) - sum(ahead == name for ahead, _ in clear),
        }
    return standings

"""Rank models by their headline metric on the examples that all answered, with ties."""

from collections.abc import Mapping
from itertools import combinations

from numbench.io.runs import Runs
from numbench.scoring.gradings import grading_of
from numbench.scoring.paired import draws_for, holm, paired_test
from numbench.scoring.pooling import score_tasks
from numbench.scoring.scores import Score, mean_score
from numbench.scoring.summary import (
    Summary,
    align_by_id,
    groups_of,
    on_shared_examples,
    round_for_json,
)

OVERALL = ""  # In place of a corpus's name: the mean over all of them.


def rank_rows(corpora: Mapping[str, Mapping[str, Runs]]) -> dict[str, dict[str, Summary]]:
    """Rank the rows on each test set, and overall those that were run on every one.

    All the runs have one grading.
    """
    example = next(iter(next(iter(corpora.values())).values()))[0]
    key = grading_of(example).headline
    rows = max(map(len, corpora.values()))
    shared = {corpus: align_by_id(on_shared_examples(x)) for corpus, x in corpora.items()}
    shared = {corpus: models for corpus, models in shared.items() if len(groups_of(models))}
    scores = score_tasks([(x, key) for x in shared.values()], draws_for(rows * (rows - 1) // 2))
    sizes = [len(groups_of(models)) for models in shared.values()]
    standings = {
        corpus: _standings(of_corpus, size, key)
        for corpus, of_corpus, size in zip(shared, scores, sizes, strict=True)
    }
    if len(scores) > 1:
        means = {
            name: mean_score([of_corpus[name] for of_corpus in scores])
            for name in scores[0]
            if all(name in of_corpus for of_corpus in scores)
        }
        standings[OVERALL] = _standings(means, sum(sizes), key)
    return standings


def _standings(scores: Mapping[str, Score], size: int, key: str) -> dict[str, Summary]:
    """Give each row the range of ranks that the paired tests leave open for it."""
    tests = {
        (one, other): paired_test(first - second, first.value, second.value)
        for (one, first), (other, second) in combinations(scores.items(), 2)
    }
    adjusted = holm([test.p for test in tests.values()])
    clear = [  # Each has the row that is ahead, and the one that is behind.
        pair if test.is_gain else pair[::-1]
        for (pair, test), p in zip(tests.items(), adjusted, strict=True)
        if test.outcome(p) in ("better", "worse")
    ]
    standings: dict[str, Summary] = {}
    for name, score in scores.items():
        low, high = score.interval()
        standings[name] = {
            "n": size,
            "groups": len(score.weights),
            key: round_for_json(score.value),
            f"{key}_low": round_for_json(low),
            f"{key}_high": round_for_json(high),
            "rank_best": 1 + sum(behind == name for _, behind in clear),
            "rank_worst": len(scores) - sum(ahead == name for ahead, _ in clear),
        }
    return standings

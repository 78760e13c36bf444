"""Estimate hit@1 on a whole test split from a spread sample, in which long passages weigh less.

Run it in a workspace, after the corpus's `mask` stage: python analyses/whole_split.py wp
"""

import argparse
import json
from collections import Counter

import numpy as np

from numbench.io import paths
from numbench.io.errors import errors_as_messages
from numbench.io.examples import read_split
from numbench.io.runs import Run, read_runs
from numbench.scoring.bootstrap import bootstrap
from numbench.scoring.gradings import metrics_of
from numbench.scoring.statistics import Statistic
from numbench.studies.prediction.results import PredictionResults
from numbench.studies.registry import load_workspace
from numbench.text import find_numerals


def numerals_by_group(corpus: str) -> Counter[str]:
    """Count each group's numerals in the whole test split."""
    passages = read_split(paths.examples("prediction", corpus) / "passages.parquet", "test")
    counts: Counter[str] = Counter()
    for passage in passages.to_pylist():
        counts[passage["group"]] += len(find_numerals(passage["text"]))
    return counts


def weighted_hits(run: Run, numerals: Counter[str]) -> Statistic:
    """Build hit@1, with each group's sampled numerals standing for all of its numerals."""
    sampled = Counter(run.records["group"])
    stands_for = np.array([numerals[group] / sampled[group] for group in run.records["group"]])
    hits = metrics_of(run)["hit@1"].statistic()
    return lambda weights: hits(weights * stands_for)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus")
    corpus = parser.parse_args().corpus
    numerals = numerals_by_group(corpus)
    for cell in load_workspace().results_as("prediction", PredictionResults).cells_on(corpus):
        if not (runs := read_runs(cell.files)):
            continue
        groups = runs[0].records["group"].to_numpy()
        seeds = [weighted_hits(run, numerals) for run in runs]
        estimate = bootstrap(groups, {cell.name: seeds})[cell.name]
        figures = (round(x, 2) for x in (estimate.value, *estimate.interval()))
        sizes = {"n": len(groups), "stands_for": sum(numerals[group] for group in set(groups))}
        hits = dict(zip(("hit@1", "hit@1_low", "hit@1_high"), figures, strict=True))
        print(json.dumps({"corpus": corpus, "cell": cell.name, **sizes, **hits}))


if __name__ == "__main__":
    with errors_as_messages():
        main()

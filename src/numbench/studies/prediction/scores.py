"""What the score stage writes for the prediction study, beyond each grading's own metrics."""

from collections.abc import Iterator

from numbench.io import paths
from numbench.io.records import Metrics, read_record
from numbench.io.runs import Runs, read_runs
from numbench.runs.cell import Cell, Role
from numbench.scoring.gradings.numerals import hits_by_rank
from numbench.scoring.metric import Metric
from numbench.scoring.scores import score_metrics
from numbench.scoring.summary import (
    align_by_id,
    as_single_guess,
    groups_of,
    round_for_json,
    uncertainty,
)
from numbench.studies.encoders.published import published_cells
from numbench.studies.encoders.results import score_with_encoders
from numbench.studies.prediction.leaderboards import rank_models
from numbench.studies.prediction.results import PredictionResults

ONE_MORE = {"hit@1": "hit@2", "hit@3": "hit@4"}  # The paper's hit@10 would need an eleventh guess.


def score(results: PredictionResults) -> Iterator[tuple[str, Metrics]]:
    """Score each cell, and rank the models on the leaderboards."""

    def complete(cell: Cell, metrics: Metrics) -> Metrics:
        if cell.role is Role.BASELINE and cell.method == "median":
            return as_single_guess(metrics)
        metrics = metrics | _coverage(cell)
        printed = published_cells(cell.study, cell.corpus)
        if results.is_the_papers(cell.corpus) and cell.name in printed:
            metrics |= _further_hits(read_runs(cell.files))
        return metrics

    yield from score_with_encoders(results, complete)
    yield from rank_models(results)


def _coverage(cell: Cell) -> Metrics:
    """Give the share of answers outside the vocabulary, if the `vocab` stage has been run."""
    coverage = cell.encoder and read_record(paths.coverage_record(cell.corpus, cell.encoder))
    if not coverage:
        return {}
    covered = coverage["encoder_coverage" if cell.role is Role.UNTUNED else "coverage"]
    return {"out_of_vocabulary": round_for_json(100 - covered)}


def _further_hits(runs: Runs) -> Metrics:
    """Score hit@2 and hit@4, for the hypothesis that the paper's hit@k counts k + 1 guesses."""
    aligned = align_by_id({"": runs})
    groups, hits = groups_of(aligned), [hits_by_rank(run) for run in aligned[""]]
    metrics = {
        key: [Metric(100.0 * seed[:, int(key.removeprefix("hit@")) - 1]) for seed in hits]
        for key in ONE_MORE.values()
    }
    summary: Metrics = {}
    for key, found in score_metrics(groups, metrics).items():
        summary[key] = round_for_json(found.value)
        summary |= uncertainty(key, found)
    return summary

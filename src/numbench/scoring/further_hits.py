"""hit@2 and hit@4, for the hypothesis that the first paper's hit@k counts k + 1 guesses."""

from numbench.config.claims import ONE_MORE
from numbench.io.runs import Runs
from numbench.scoring.gradings.numerals import hits_by_rank
from numbench.scoring.metric import Metric
from numbench.scoring.scores import score_metrics
from numbench.scoring.summary import Summary, align_by_id, groups_of, round_for_json, uncertainty


def further_hits(runs: Runs) -> Summary:
    """Both, with intervals from the same resamples as the other metrics have."""
    aligned = align_by_id({"": runs})
    groups, hits = groups_of(aligned), [hits_by_rank(run) for run in aligned[""]]
    metrics = {
        key: [Metric(100.0 * seed[:, int(key.removeprefix("hit@")) - 1]) for seed in hits]
        for key in ONE_MORE.values()
    }
    summary: Summary = {}
    for key, score in score_metrics(groups, metrics).items():
        summary[key] = round_for_json(score.value)
        summary |= uncertainty(key, score)
    return summary

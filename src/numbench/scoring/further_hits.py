"""hit@2 and hit@4, for the hypothesis that the first paper's hit@k counts k + 1 guesses."""

from numbench.config.claims import ONE_MORE
from numbench.io.runs import Runs
from numbench.scoring.bootstrap import bootstrap
from numbench.scoring.gradings.numerals import hits_by_rank
from numbench.scoring.metric import Metric
from numbench.scoring.summary import Summary, align_by_id, groups_of, round_for_json, uncertainty


def further_hits(runs: Runs) -> Summary:
    """Both, with intervals from the same resamples as the other metrics have."""
    aligned = align_by_id({"": runs})
    groups, hits = groups_of(aligned), [hits_by_rank(run) for run in aligned[""]]
    metrics = {
        key: [Metric(100.0 * seed[:, int(key.removeprefix("hit@")) - 1]) for seed in hits]
        for key in ONE_MORE.values()
    }
    statistics = {key: [x.statistic() for x in seeds] for key, seeds in metrics.items()}
    summary: Summary = {}
    for key, estimate in bootstrap(groups, statistics).items():
        summary[key] = round_for_json(estimate.value)
        summary |= uncertainty(key, metrics[key][0], estimate, len(set(groups)))
    return summary

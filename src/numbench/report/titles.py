"""What a workspace's pages are called."""

from numbench.report.results import Results
from numbench.report.words import listed, unmarked_corpus

_MOST_NAMED = 3


def title_of(results: Results) -> str:
    """The `title` of params.yaml, or else the names of what is tested on."""
    params = results.params
    corpora = [*params.prediction.corpora, *params.masking.corpora, *params.extrapolation.corpora]
    named = [unmarked_corpus(results, corpus) for corpus in corpora]
    names = list(dict.fromkeys([*named, *params.evaluation.tasks, *params.decoders.tasks]))
    if len(names) > _MOST_NAMED + 1:
        names[_MOST_NAMED:] = [f"{len(names) - _MOST_NAMED} more"]
    return params.title or f"What models know about numbers: {listed(names or ['nothing yet'])}"

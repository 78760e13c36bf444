"""Corpora, methods and metrics in words, for a reader who does not know their keys.

Whatever a user named keeps that name.
"""

from numbench.config.cells import Cell
from numbench.report.captions import encoder_name
from numbench.report.results import Results

CORPORA = {
    "wp": "Wikipedia passages",
    "sp": "scientific papers",
    "ft": "financial tweets",
    "at": "article titles",
    "sms": "SMS spam",
    "enron": "e-mail spam",
    "drop": "reading comprehension",
}
_PROBES = {
    "larger": "the larger of two counts",
    "winner": "the winner from two scores",
    "largest": "the largest of five counts",
    "decimals": "the larger of two decimals",
    "formats": "one value in two formats",
}
METHODS = {
    "mwp": "untuned",
    "cel": "cross-entropy",
    "ln": "Loss_NUM",
    "ln_batch": "Loss_NUM by batch",
    "reg": "regression",
    "ntl": "Number Token Loss",
    "dexp": "exponent and mantissa",
    "knn": "nearest neighbours",
    "hybrid": "our hybrid",
}
BASELINES = {
    "mode": "commonest numeral",
    "median": "median numeral",
    "copy": "copy from the text",
    "majority": "commonest label",
    "digit_count": "count of digits",
    "tfidf": "TF-IDF",
}
ARMS = {
    "num": "original",
    "mask": "masked",
    "whole": "masked whole",
    "delete": "deleted",
    "shape": "zeroed",
    "magnitude": "size only",
    "shuffle": "shuffled",
    "words": "words masked",
    "beyond": "larger numbers",
    "far": "far larger numbers",
}
_METRICS = {
    "hit@1": "exact guesses",
    "f1": "F1",
    "em": "exact match",
    "em_masked": "exact match, masked",
}
_ENCODERS = {
    "google-bert/bert-base-uncased": "BERT-base",
    "FacebookAI/roberta-base": "RoBERTa-base",
    "google/bert_uncased_L-2_H-128_A-2": "a 2-layer BERT",
}


def corpus_in_words(results: Results, study: str, corpus: str) -> str:
    """What a corpus is, with its marks: `scientific papers (stand-in)`."""
    return results.marked_title(study, corpus, unmarked_corpus(results, corpus))


def unmarked_corpus(results: Results, corpus: str) -> str:
    if transfer := results.params.masking.transfers.get(corpus):
        source, target = (unmarked_corpus(results, x) for x in (transfer.source, transfer.target))
        return f"{target} after training on {source}"
    if results.is_the_papers(corpus):
        return CORPORA[corpus]
    entry = results.params.corpora.get(corpus)
    is_probe = entry is not None and entry.sources == [corpus] and corpus in _PROBES
    return _PROBES[corpus] if is_probe else results.title(corpus)


def cell_in_words(results: Results, cell: Cell, joint: str = ", ") -> str:
    """What a cell is: `cross-entropy, median answer`. `joint` stands between its parts."""
    if cell.is_baseline:
        return BASELINES[cell.method]
    if cell.model is None:
        return cell.name
    model = cell.without_encoding(cell.model)
    if cell.has_arms:
        parts = [f"trained on {ARMS[model]}", f"tested on {ARMS[cell.tested_arm]}"]
    else:
        is_own = model in results.params.prediction.own_methods
        parts = [model if is_own else METHODS.get(model, model), "median answer" * cell.is_median]
    parts += [cell.encoding and f"{cell.encoding} encoding", cell.suffix.removeprefix("__")]
    return joint.join(filter(None, parts))


def metric_in_words(metric: str) -> str:
    return _METRICS.get(metric, metric)


def encoder_in_words(results: Results, study: str, alias: str) -> str:
    name = encoder_name(results, study, alias)
    return _ENCODERS.get(name, name)

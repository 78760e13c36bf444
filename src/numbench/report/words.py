"""Corpora, methods and metrics in words, for a reader who does not know their keys.

Whatever a user named keeps that name.
"""

from collections.abc import Iterable

from numbench.config.cells import Cell
from numbench.report.captions import encoder_name
from numbench.report.results import Results
from numbench.report.table import Name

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
_TASKS = {"svamp": "SVAMP", "gsm8k": "GSM8K"}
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
    "hit@1_not_apostrophe": "exact guesses without &#39;",
    "mdae": "median error",
    "mdape": "median error in percent",
    **dict.fromkeys(("lmae", "log_error"), "log error"),
    "lmae_large": "log error on large numerals",
    "off_by_2": "gross errors",
    "exact": "exact answers",
    "exact_longer": "exact answers at twice the length",
    "answers_changed": "answers changed",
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
    if cell.is_evaluated and cell.method in results.params.prediction.models:
        return _real_name(results, cell)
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


def _real_name(results: Results, cell: Cell) -> str:
    """A published or served model by its own name, with its alias if another has that too."""
    names = {
        alias: entry.model.rstrip("/").rpartition("/")[2] + (" (served)" if entry.url else "")
        for alias, entry in results.params.prediction.models.items()
    }
    name = names[cell.method]
    ran = results.record(cell).get("model", name).rpartition("/")[2]
    if not name.startswith(ran):  # params.yaml has named another model since.
        return ran
    return f"{name} ({cell.method})" if list(names.values()).count(name) > 1 else name


def corpus_name(results: Results, study: str, corpus: str) -> Name:
    """A corpus in a table: by its short title in files, and in words on a page."""
    return Name(results.marked_title(study, corpus), corpus_in_words(results, study, corpus))


def cell_name(results: Results, cell: Cell) -> Name:
    """The same for a cell, with its marks."""
    marks = results.part_mark(cell) + results.staleness_mark(cell) + results.reader_mark(cell)
    return Name(cell.name + marks, cell_in_words(results, cell) + marks, cell.key)


def listed(names: Iterable[str]) -> str:
    """Such as `a, b and c`."""
    *others, last = names
    return f"{', '.join(others)} and {last}" if others else last


def task_in_words(task: str) -> str:
    """A published task as its authors spell it."""
    return _TASKS.get(task, task)


def metric_in_words(metric: str) -> str:
    return _METRICS.get(metric, metric)


def encoder_in_words(results: Results, study: str, alias: str) -> str:
    name = encoder_name(results, study, alias)
    return _ENCODERS.get(name, name)

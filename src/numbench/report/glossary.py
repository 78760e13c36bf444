"""What the short names in the report mean. Each is explained beside every table that has it."""

import re
from collections.abc import Iterable

from numbench.config.cells import Cell
from numbench.config.params import STUDIES
from numbench.report import decoder_words, words
from numbench.report.results import Results
from numbench.report.table import Table
from numbench.report.words import BASELINES, CORPORA, METHODS
from numbench.text.magnitudes import LARGE

Terms = dict[str, str]  # A short name, and what it means.

_METRICS = {
    "hit@1": "exact guesses: the first is the answer",
    "hit@3": "the answer is among the first 3 guesses",
    "hit@10": "the answer is among the first 10 guesses",
    **dict.fromkeys(("MdAE", "mdae"), "the median absolute error"),
    **dict.fromkeys(("MdAPE", "mdape"), "the median error in percent of the answer"),
    "lmae": "the mean log error: 1 is a factor of ten",
    "lmae_large": f"the mean log error where the answer is {LARGE:,} or more",
    "off_by_2": "guesses whose length is wrong by two digits or more",
    **dict.fromkeys(("F1", "f1"), "the harmonic mean of precision and recall"),
    **dict.fromkeys(("EM", "em"), "exact match with the answer to a question"),
    "REG": "regression",
    "QA": "answering questions on a passage",
}
_HEADINGS = {
    "paper": "what the paper prints for the column to its left",
    "twice as long": "exact answers on numbers with twice the digits of the longest in training",
    "log error": "the mean of log10(1 + the absolute error), which is about the error's digits",
    "TFLOPs": "trillions of operations in training",
}
_CORPORA = CORPORA | {
    "sms": "text messages, labelled as spam or as ham (not spam)",
    "enron": "e-mail, labelled as spam or as ham (not spam)",
    "drop": "questions on Wikipedia passages, many of which turn on numbers",
}
_METHODS = {
    "mwp": "the encoder as it comes, with no fine-tuning",
    "cel": "fine-tuned with cross-entropy, to choose from a vocabulary of numerals",
    "ln": "fine-tuned with Loss_NUM: cross-entropy that weighs a miss by its size",
    "ln_batch": "Loss_NUM with one weight for a whole batch",
    "reg": "fine-tuned by regression, to give one number",
    "ntl": "cross-entropy, plus the expected log distance from the answer",
    "dexp": "fine-tuned to give a power of ten, and then a value within it",
    "knn": "cross-entropy, mixed with the answers of the nearest training examples",
    "hybrid": "our method: it chooses from a vocabulary, copies from the text, or recalls training",
}
ARMS = {
    "num": "the original text",
    "mask": "the text with each run of digits or number word masked",
    "whole": "the text with each whole numeral masked",
    "delete": "the text with its numbers deleted",
    "shape": "the text with each digit turned into 0",
    "magnitude": "the text with each number masked but for its size",
    "shuffle": "the text with numbers from other texts",
    "words": "the text with other words masked, as a control",
    "beyond": "the text with numbers above the training range",
    "far": "the text with numbers a million times larger",
}
ENCODINGS = {
    "subwords": "a numeral enters as the tokenizer's pieces",
    "mean": "a numeral enters as the mean of its pieces",
    "digits": "a numeral enters a digit at a time",
    "scientific": "a numeral enters as its significant digits and an exponent",
    "xval": "a numeral enters as one vector times its value",
    "fone": "a numeral enters as sines and cosines of its value",
    "relative": "ours: mean, plus the numeral's rank among those of its text",
}


class Glossary:
    """Finds the terms of a text or a table."""

    def __init__(self, results: Results) -> None:
        self._in_prose = {
            results.title(corpus): {results.title(corpus): _CORPORA[corpus]}
            for corpus in filter(results.is_the_papers, CORPORA)
        }
        self._in_prose["NumerSense"] = {"NumerSense": "everyday facts, with a number word hidden"}
        self._in_prose |= {name: {name: meaning} for name, meaning in _METRICS.items()}
        self._cells = {cell.name: _terms_of(results, cell) for cell in results.cells_in(*STUDIES)}
        self._cells |= {name: _terms_of_decoder(name) for name in results.params.decoders.methods}
        self._in_prose |= {name: x for name, x in self._cells.items() if name not in BASELINES}

    def for_text(self, text: str) -> Terms:
        """The terms of a sentence, in which `median` or `copy` is an ordinary word."""
        return _known(re.findall(r"[\w@]+", text), self._in_prose)

    def for_table(self, table: Table) -> Terms:
        entries = [entry for row in table.rows for entry in row if isinstance(entry, str)]
        terms = _known(table.header, {heading: {heading: x} for heading, x in _HEADINGS.items()})
        terms |= self.for_text(" ".join([table.title, table.caption, *table.header, *entries]))
        terms |= _known((entry.partition(" (")[0] for entry in entries), self._cells)
        if table.name.startswith("encodings"):
            terms |= _known(table.header, {x: {x: ENCODINGS[x]} for x in ENCODINGS})
        return terms | self.for_text(" ".join(table.notes))


def _known(names: Iterable[str], known: dict[str, Terms]) -> Terms:
    return {term: meaning for name in names for term, meaning in known.get(name, {}).items()}


def _terms_of(results: Results, cell: Cell) -> Terms:
    """The parts of a cell's name that numbench chose."""
    if cell.is_baseline:
        return {_both(BASELINES, cell.method): "a baseline with no language model"}
    if cell.model is None:
        return {}
    model = cell.without_encoding(cell.model)
    if cell.has_arms:
        terms = {_both(words.ARMS, arm): ARMS[arm] for arm in (model, cell.tested_arm)}
    elif model in results.params.prediction.own_methods:
        terms = {}
    else:
        terms = {_both(METHODS, model): _METHODS[model]}
    if cell.is_median:
        terms["median answer"] = "the model answers with the median of what it expects"
    if cell.encoding in ENCODINGS:
        terms[cell.encoding] = ENCODINGS[cell.encoding]
    return terms


def _terms_of_decoder(method: str) -> Terms:
    names = decoder_words.LOSSES | decoder_words.ENCODINGS
    parts = filter(names.__contains__, method.split("_", 1))
    return {_both(names, part): decoder_words.MEANINGS[part] for part in parts}


def _both(in_words: dict[str, str], key: str) -> str:
    """A name in words, with its key if that is another."""
    return in_words[key] if in_words[key].lower() == key else f"{in_words[key]} ({key})"

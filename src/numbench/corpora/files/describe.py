"""The statistics that `numbench stats` prints for a user's corpus."""

from array import array
from collections import Counter
from collections.abc import Iterable, Iterator

import numpy as np
from tqdm import tqdm

from numbench.corpora.files.corpus import UserCorpus
from numbench.corpora.rows import Dropped, Row, duplicate_key
from numbench.corpora.statistics import TextStatistics, describe_texts
from numbench.io.errors import UserError, say
from numbench.text import mask_numbers


class CorpusStatistics(TextStatistics, total=False):
    """The statistics of a corpus's texts, with the counts that apply to its kind of content."""

    duplicates: int
    duplicates_once_masked: int
    questions: int
    questions_left_out: dict[str, int]  # By reason.
    without_text: int
    labels: dict[str, int]
    without_label: int


def describe_corpus(corpus: UserCorpus, name: str) -> CorpusStatistics:
    """Count a corpus's numerals, duplicates and labels, and warn of what it lacks."""
    hashes, masked_hashes = array("q"), array("q")

    def hashing(texts: Iterable[str]) -> Iterator[str]:
        for text in texts:
            hashes.append(hash(key := duplicate_key(text)))
            masked_hashes.append(hash(duplicate_key(mask_numbers(key))))
            yield text

    total = None if corpus.content == "questions" else len(corpus.rows)
    texts = hashing(tqdm(_passages(corpus), "counting", total, delay=3))
    described: CorpusStatistics = {**describe_texts(texts)}
    if not described["passages"]:
        raise UserError(f"{name} has no text. Name the column that holds it with --text.")
    described["duplicates"] = len(hashes) - len(np.unique(hashes))
    described["duplicates_once_masked"] = len(hashes) - len(np.unique(masked_hashes))
    if not described["numerals"]:
        say(f"{name} has no numeral, so there is nothing to predict or to mask.")
    labels = Counter(row.label for row in corpus.rows if isinstance(row, Row) and row.text.strip())
    if corpus.content == "questions":
        dropped = Counter(row.reason for row in corpus.rows if isinstance(row, Dropped))
        described["questions"] = labels.total()
        described["questions_left_out"] = dict(dropped)
        return described
    described["without_text"] = len(corpus.rows) - labels.total()
    if corpus.content == "labels":
        classes = {label: count for label, count in labels.items() if label}
        described["labels"] = dict(sorted(classes.items()))
        described["without_label"] = labels[None]
        if len(classes) < 2:
            say(f"{name} has fewer than two classes, so it cannot serve the masking study.")
    return described


def _passages(corpus: UserCorpus) -> Iterator[str]:
    """Yield the non-empty texts. A passage counts once, however many questions it has."""
    seen: set[int] = set()
    for row in corpus.rows:
        text = row.text if isinstance(row, Row) else row.passage
        if text.strip() and hash(text) not in seen:
            if corpus.content == "questions":
                seen.add(hash(text))
            yield text

"""What `numbench stats` says of a user's corpus."""

from collections import Counter
from typing import Any

from tqdm import tqdm

from numbench.corpora.files.corpus import UserCorpus
from numbench.corpora.rows import Dropped, Row, duplicate_key
from numbench.corpora.statistics import describe_texts
from numbench.io.errors import UserError, say
from numbench.text import mask_numbers


def describe_corpus(corpus: UserCorpus, name: str) -> dict[str, Any]:
    """Count a corpus's numerals, duplicates and labels, and warn of what it lacks."""
    rows = [row for row in corpus.rows if isinstance(row, Row) and row.text.strip()]
    texts = [row.text for row in rows]
    if corpus.content == "questions":
        passages = (row.text if isinstance(row, Row) else row.passage for row in corpus.rows)
        texts = [text for text in dict.fromkeys(passages) if text.strip()]
    if not texts:
        raise UserError(f"{name} has no text. Name the column that holds it with --text.")
    described = describe_texts(tqdm(texts, "reading", delay=3))
    distinct = set(map(duplicate_key, texts))
    described["duplicates"] = len(texts) - len(distinct)
    rewritten = {duplicate_key(mask_numbers(text)) for text in distinct}
    described["duplicates_once_masked"] = len(texts) - len(rewritten)
    if not described["numerals"]:
        say(f"{name} has no numeral, so there is nothing to predict or to mask.")
    if corpus.content == "questions":
        dropped = Counter(row.reason for row in corpus.rows if isinstance(row, Dropped))
        return described | {"questions": len(rows), "questions_left_out": dict(dropped)}
    described["without_text"] = len(corpus.rows) - len(rows)
    if corpus.content == "labels":
        counts = Counter(row.label for row in rows if row.label)
        described |= {
            "labels": dict(sorted(counts.items())),
            "without_label": len(rows) - counts.total(),
        }
        if len(counts) < 2:
            say(f"{name} has fewer than two classes, so it cannot serve the masking study.")
    return described

"""corpus.json, the record of a corpus's examples that git keeps beside the predictions."""

from typing import Any

from numbench.io import paths
from numbench.io.examples import summarise_examples
from numbench.io.files import write_json


def write_corpus_record(
    study: str, corpus: str, about: dict[str, Any], selection: dict[str, Any], arm: str = "num"
) -> None:
    """Write `about`, with the settings that selected the examples and a digest of them."""
    summary = summarise_examples(paths.examples_file(study, corpus, arm))
    settings = about.get("settings", {}) | selection
    record = about | {"settings": settings, "digest": summary["digest"]}
    write_json(paths.corpus_record(study, corpus), record)

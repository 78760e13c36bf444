"""Fetch a corpus's files."""

import sys
from pathlib import Path

from numbench.common.errors import plain_errors
from numbench.corpora.download import download_corpus


def main(corpus: str, catalogue: str) -> None:
    download_corpus(corpus, Path(catalogue))


if __name__ == "__main__":
    with plain_errors():
        main(*sys.argv[1:])

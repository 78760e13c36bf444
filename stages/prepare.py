"""Read a corpus into one table with splits."""

import sys

from numbench.common.errors import plain_errors
from numbench.corpora.prepare import prepare_corpus


def main(corpus: str) -> None:
    prepare_corpus(corpus)


if __name__ == "__main__":
    with plain_errors():
        main(*sys.argv[1:])

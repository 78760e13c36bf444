"""Build a corpus's numeric vocabulary for an encoder."""

import sys

from numbench.common.errors import plain_errors
from numbench.examples.vocabulary import build_vocabulary


def main(corpus: str, alias: str) -> None:
    build_vocabulary(corpus, alias)


if __name__ == "__main__":
    with plain_errors():
        main(*sys.argv[1:])

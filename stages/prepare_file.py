"""Read a user's file into one table with splits."""

import sys

from numbench.common.errors import plain_errors
from numbench.reading.stage import prepare_file


def main(corpus: str) -> None:
    prepare_file(corpus)


if __name__ == "__main__":
    with plain_errors():
        main(*sys.argv[1:])

"""Make a study's examples from a corpus."""

import sys

from numbench.common.errors import plain_errors
from numbench.examples.arms import mask_corpus, mask_transfer
from numbench.examples.numerals import mask_numerals


def main(study: str, corpus: str) -> None:
    if study == "prediction":
        mask_numerals(corpus)
    elif study == "transfer":
        mask_transfer(corpus)
    else:
        mask_corpus(study, corpus)


if __name__ == "__main__":
    with plain_errors():
        main(*sys.argv[1:])

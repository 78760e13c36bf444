"""Predict without a language model."""

import sys

from numbench.baselines.stage import run_baselines
from numbench.common.errors import plain_errors


def main(study: str, corpus: str, source: str | None = None) -> None:
    run_baselines(study, corpus, source)


if __name__ == "__main__":
    with plain_errors():
        main(*sys.argv[1:])

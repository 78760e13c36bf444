"""Draw the figures and gather the training curves."""

import sys

from numbench.common.errors import plain_errors
from numbench.report.plots import write_plots


def main() -> None:
    write_plots()


if __name__ == "__main__":
    with plain_errors():
        main(*sys.argv[1:])

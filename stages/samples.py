"""Pick examples of right and wrong predictions. They hold corpus text, so git ignores them."""

import sys

from numbench.common.errors import plain_errors
from numbench.report.samples import write_samples


def main() -> None:
    write_samples()


if __name__ == "__main__":
    with plain_errors():
        main(*sys.argv[1:])

"""Write the page that holds everything."""

import sys

from numbench.common.errors import plain_errors
from numbench.report.page import write_page


def main() -> None:
    write_page()


if __name__ == "__main__":
    with plain_errors():
        main(*sys.argv[1:])

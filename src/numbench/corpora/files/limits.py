"""Limits on the size of a user's file. Each lies far above real use."""

from numbench.io.errors import UserError

UNPACKED_BYTES = 2**30
RECORD_CHARACTERS = 10_000_000
NESTING = 100


def check_unpacked(name: str, size: int) -> None:
    """Refuse a file that takes more bytes than the limit."""
    if size > UNPACKED_BYTES:
        raise UserError(
            f"{name} is larger than the limit of {UNPACKED_BYTES // 2**20:,} MB, once unpacked. "
            "Use a sample of it."
        )


def record_too_long(place: str) -> UserError:
    """Return the error for a record that is longer than the limit."""
    return UserError(
        f"{place}: a record is longer than the limit of {RECORD_CHARACTERS:,} characters. "
        "Split it, or look for a quotation mark that is never closed."
    )

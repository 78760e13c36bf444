"""Mistakes that the user can mend, and how they are shown."""

import difflib
import errno
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from numbench.io.escaping import escape_controls


class UserError(ValueError):
    """A mistake that the user can mend. Its message names the file, the place and the mend."""


def suggest(name: object, valid: Iterable[str]) -> str:
    """Return the end of an error message: the nearest valid name, and then all of them."""
    names = list(valid)
    if not names:
        return "There are none."
    nearest = difflib.get_close_matches(str(name), names, n=1, cutoff=0)[0]
    return f"Did you mean '{nearest}'? Valid: {', '.join(names)}."


def say(message: str) -> None:
    """Print a note on standard error, with any escape codes in a user's words written out."""
    print(escape_controls(message, keep="\n\t"), file=sys.stderr, flush=True)


@contextmanager
def errors_as_messages() -> Iterator[None]:
    """Turn a mendable mistake into one message and exit status 2."""
    try:
        yield
    except UserError as error:
        say(f"error: {error}")
        raise SystemExit(2) from None
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            say(
                "error: the disk is full. Free some space and run again; earlier results are whole."
            )
        elif error.filename:
            say(f"error: {error.filename}: {error.strerror}. Check the path and its permissions.")
        else:
            raise
        raise SystemExit(2) from None
    except MemoryError:
        say("error: the memory ran out. Use a sample of the data, or a smaller model.")
        raise SystemExit(2) from None
    except KeyboardInterrupt:
        say("Interrupted.")
        raise SystemExit(130) from None

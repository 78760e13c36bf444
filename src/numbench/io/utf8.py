"""Make every command and stage use UTF-8, whatever the machine's locale."""

import io
import os
import sys


def use_utf8() -> None:
    """Print in UTF-8, and under an ASCII locale start this program again in Python's UTF-8 mode.

    Arguments and file names are decoded as Python starts, so only a new start lets them have
    accents. Call this before anything is read or written.
    """
    if sys.getfilesystemencoding() == "ascii":
        os.environ["PYTHONUTF8"] = "1"  # For the processes that this one starts.
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")

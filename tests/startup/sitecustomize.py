"""Collect garbage less often in each Python process that the tests and `.ci/run` start.

They start some hundreds, and each would spend a quarter of its time searching what it imports.
"""

import atexit
import gc

gc.set_threshold(50_000)
atexit.register(gc.freeze)

"""Run a stage's script without Python's full garbage collections: start.py SCRIPT [ARGUMENT...]

Over the objects that torch and transformers make on import, they take seconds and free nothing.
"""

import atexit
import gc
import runpy
import sys

if __name__ == "__main__":
    young, middle, _ = gc.get_threshold()
    gc.set_threshold(young, middle, 1000)
    atexit.register(gc.freeze)
    sys.argv.pop(0)
    runpy.run_path(sys.argv[0], run_name="__main__")

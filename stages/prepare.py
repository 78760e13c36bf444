"""Read a corpus into one table with splits, or build its numeric vocabulary.

prepare.py corpus CORPUS
prepare.py file CORPUS
prepare.py vocabulary CORPUS ENCODER
"""

from numbench.pipeline.stage import main

if __name__ == "__main__":
    main("prepare")

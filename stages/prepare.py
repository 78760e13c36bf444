"""Read a corpus into one table with splits, build its vocabulary, or set up a decoder's task.

prepare.py corpus CORPUS
prepare.py file CORPUS
prepare.py vocabulary CORPUS ENCODER
prepare.py decoders TASK
"""

from numbench.pipeline.stage import main

if __name__ == "__main__":
    main("prepare")

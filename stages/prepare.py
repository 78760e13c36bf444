"""Read a corpus into a table, build its vocabulary, set up a decoder's task, or link a base model.

prepare.py corpus CORPUS
prepare.py file CORPUS
prepare.py vocabulary CORPUS ENCODER
prepare.py decoders TASK
prepare.py base KIND NAME
"""

from numbench.pipeline.stage import main

if __name__ == "__main__":
    main("prepare")

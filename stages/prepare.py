"""Make what a later stage reads: a corpus's table, a vocabulary, a list of questions, and so on.

prepare.py corpus CORPUS
prepare.py file CORPUS
prepare.py vocabulary CORPUS ENCODER
prepare.py gaps CORPUS NAME
prepare.py tasks NAME
prepare.py decoders TASK
prepare.py pairs NAME
prepare.py base KIND NAME
"""

from numbench.pipeline.stage import main

if __name__ == "__main__":
    main("prepare")

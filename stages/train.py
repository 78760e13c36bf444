"""Train one model, or one decoder at every seed.

train.py numerals CORPUS METHOD ENCODER SEED [ENCODING]
train.py arms STUDY CORPUS ARM ENCODER SEED [ENCODING]
train.py decoder TASK METHOD
"""

from numbench.pipeline.stage import main

if __name__ == "__main__":
    main("train")

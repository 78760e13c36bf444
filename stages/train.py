"""Fine-tune one model.

train.py numerals CORPUS METHOD ENCODER SEED
train.py arms STUDY CORPUS ARM ENCODER SEED
"""

from numbench.pipeline.stage import main

if __name__ == "__main__":
    main("train")
